"""Pixels as points to cluster: a sample of them, and their features."""
