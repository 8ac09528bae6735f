"""Arrays on a grid, for pictures and scenes alike. Label 0 means no data."""
