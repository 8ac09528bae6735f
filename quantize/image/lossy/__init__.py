"""The lossy part of `compress`: look at a picture, fit a palette, and choose cheap indices."""
