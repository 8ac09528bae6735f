"""Superpixels and the regions made of them, on volumes: a picture is a volume of one page."""
