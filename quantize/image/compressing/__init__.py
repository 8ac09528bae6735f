"""`compress`: look at a picture, fit a palette, choose cheap indices and pack them."""
