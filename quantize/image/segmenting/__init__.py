"""`segment`: clusters of colour, superpixels and regions."""
