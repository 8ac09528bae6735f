"""Stated limits and defaults. They live apart so that --help can show them without numpy."""

MAX_PIXELS = 400_000_000
MAX_COLORS = 4096
DEFAULT_QUALITY = 80
MAX_PALETTE_FILE_BYTES = 1_000_000
