"""k-means on points that come in batches or chunks."""
