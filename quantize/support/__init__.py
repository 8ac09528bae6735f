"""What knows nothing of k-means: files, text, units, limits and phrases."""
