"""Tune the allocator of a process that does only our work."""

import ctypes
from contextlib import suppress
from functools import cache

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3  # glibc's numbers for these settings
LARGEST_KEPT = 31 << 20


@cache
def keep_freed_memory() -> None:
    """Stop glibc from handing buffers back to the system, only to fault them in for the next strip.

    Dask starts its workers set to hand back everything. Other allocators are left alone.
    """
    with suppress(OSError, AttributeError, TypeError):
        set_option = ctypes.CDLL(None).mallopt
        set_option(MMAP_THRESHOLD, LARGEST_KEPT)
        set_option(TRIM_THRESHOLD, 2 * LARGEST_KEPT)
