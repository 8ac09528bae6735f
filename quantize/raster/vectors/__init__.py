"""Read polygons and points from the files that hold field data, and write them."""
