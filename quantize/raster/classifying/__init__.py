"""Fit classes to scenes, and map them."""
