"""Counting colours, fitting a palette, applying it, and palette files."""
