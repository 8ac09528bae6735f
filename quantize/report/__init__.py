"""Figures and pages made from finished results. Nothing here computes a result."""
