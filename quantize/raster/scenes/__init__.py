"""From what the user names to bands on one grid, read a window at a time."""
