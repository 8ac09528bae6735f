"""Writing a palette and indices as a file, with one module for each format."""
