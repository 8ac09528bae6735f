"""Colour spaces, profiles and names."""
