"""What Landsat and Sentinel-2 products hold, and what their values and flags mean."""
