"""The loops of `compress`: texture, dithering and the search for cheap indices."""
