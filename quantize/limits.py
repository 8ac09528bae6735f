"""Stated limits. They live apart so that the command's help can show them without numpy."""

MAX_PIXELS = 400_000_000
MAX_COLORS = 4096
