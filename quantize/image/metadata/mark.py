"""A few bytes near the end of a file that say at which quality `compress` made it.

Without them, each further run at a low quality would take a little more from the picture.
"""

import re

from quantize.support.limits import DEFAULT_QUALITY

NAME = b"QUANTIZE"
CHUNK = b"quAL"  # In PNG's spelling: optional, private, and dropped by editors.
MARK = re.compile(NAME + rb"(\d{3})")
TAIL_BYTES = 32


def quality_mark(quality: float) -> bytes:
    """Eleven bytes, as the name of a GIF's extension must be. The default quality needs none."""
    return NAME + b"%03d" % quality if quality < DEFAULT_QUALITY else b""


def marked_quality(tail: bytes) -> float:
    """From the last `TAIL_BYTES` of a file; 100 if it has no mark."""
    return int(found[1]) if (found := MARK.search(tail)) else 100
