"""k-means on weighted points. Nothing here knows about pictures, scenes or tables."""
