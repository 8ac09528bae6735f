"""Models that can be saved and applied to other data."""
