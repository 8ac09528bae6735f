"""Reading pictures, and the tags that come with them."""
