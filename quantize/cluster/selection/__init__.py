"""Choosing k."""
