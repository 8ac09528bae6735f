"""Copy a picture's file with only the tags that may stay: one module for each format."""
