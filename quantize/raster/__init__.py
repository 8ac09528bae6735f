"""Georeferenced scenes, read and written a window at a time."""
