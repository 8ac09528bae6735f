"""Decode each large block of a band once, though several windows and threads need it.

GDAL's cache belongs to one handle and is small, and JPEG 2000 takes far longer to decode than to
classify.
"""

import math
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import product

from quantize._typing import Array

Ranges = tuple[tuple[int, int], ...]  # the start and stop of rows, and of columns
# Windows come in reading order, so a row of blocks is held, and these for threads that lag.
SPARE_BLOCKS = 3


@dataclass
class _Block:
    unread: int  # pixels
    values: Array | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class SharedBlocks:
    """A block is let go once all its pixels have been read."""

    def __init__(self) -> None:
        self._held: dict[Hashable, dict[Ranges, _Block]] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return SharedBlocks, ()

    def clear(self) -> None:
        with self._lock:
            self._held.clear()

    def read(
        self,
        key: Hashable,
        shape: tuple[int, int],
        block: tuple[int, int],
        decode: Callable[[Ranges], Array],
        ranges: Ranges,
        out: Array,
    ) -> None:
        """Fill `out` (bands, rows, columns) from the file `key`, which has this shape and block."""
        sides = (
            [(at, min(at + step, end)) for at in range(start - start % step, stop, step)]
            for (start, stop), step, end in zip(ranges, block, shape, strict=True)
        )
        for place in product(*sides):
            shared = [(max(a, c), min(b, d)) for (a, b), (c, d) in zip(place, ranges, strict=True)]
            entry = self._taken(key, place, _size(shared), shape[1] // block[1] + 1 + SPARE_BLOCKS)
            with entry.lock:
                if entry.values is None:
                    entry.values = decode(place)
            out[:, *_within(shared, ranges)] = entry.values[:, *_within(shared, place)]

    def _taken(self, key: Hashable, place: Ranges, pixels: int, most: int) -> _Block:
        with self._lock:
            held = self._held.setdefault(key, {})
            entry = held.setdefault(place, _Block(_size(place)))
            entry.unread -= pixels
            if entry.unread <= 0:
                del held[place]
            elif len(held) > most:
                del held[next(iter(held))]
        return entry


def _size(ranges: Ranges | list[tuple[int, int]]) -> int:
    return math.prod(stop - start for start, stop in ranges)


def _within(inner: list[tuple[int, int]], outer: Ranges) -> list[slice]:
    return [slice(a - start, b - start) for (a, b), (start, _) in zip(inner, outer, strict=True)]
