"""Choose palette indices for error and deflated size together.

Deflate spends bits on literals and on copies of earlier bytes. A copy that shows nearly the right
colours is often far cheaper than the right literals, so each row is parsed for the least
`bits + error`, where error is already measured in bits. `dither` has that measure, and `ways` the
search.
"""

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.compressing.dither import aim_row, carry_down, settle
from quantize.kernels.compressing.repeats import mark_flats, mark_repeats
from quantize.kernels.compressing.strip import (
    FLAT,
    REPEAT,
    Codebook,
    Row,
    Settings,
    Stream,
    Stretch,
    Strip,
    Ways,
)
from quantize.kernels.compressing.ways import search, trace_back
from quantize.kernels.jit.loader import helper, kernel, uint64
from quantize.kernels.simd import LANES

LONGEST_STRETCH = 1 << 20  # so that a way's origin fits in 31 bits
UNCHOSEN = 1e6  # a coordinate so far from every colour that no copy takes it


@kernel
def choose_indices(
    strip: Strip, book: Codebook, row: Row, ways: Ways, stream: Stream, settings: Settings
) -> None:
    """Fill `strip.indices`, and add to `strip.residuals`."""
    height, width = strip.indices.shape
    for y in range(height):
        mark_repeats(strip, y, stream.heads, row.repeats)
        if aim_row(strip, book, row, y, settings):
            mark_flats(strip.nearest[y], strip.pinned[y], row.repeats)
        _choose_row(strip, book, row, ways, stream, y)
        settle(strip, book, row, y)
        carry_down(row, width, settings)


@helper
def _choose_row(strip: Strip, book: Codebook, row: Row, ways: Ways, stream: Stream, y: int) -> None:
    width = strip.indices.shape[1]
    start = stream.margin + y * (width + 1) + 1
    for axis in range(4):
        for place in range(start - 1 if y else 0, start + width + LANES, LANES):
            simd.store(stream.shown[axis], place, simd.splat(UNCHOSEN, stream.shown))
    first = leader = 0
    while first < width:
        end = _stretch_end(row.repeats, first, width)
        if row.repeats[first] == FLAT:
            for x in range(first, end):
                stream.indices[uint64(start + x)] = strip.nearest[y, first]
        else:
            ways.distances[REPEAT], stretch = row.repeats[first], Stretch(y, start, first, end)
            leader = search(strip, book, row, ways, stream, stretch, leader)
            trace_back(strip, book, row, ways, stream, stretch)
        for x in range(first, end):
            index = strip.indices[y, uint64(x)] = stream.indices[uint64(start + x)]
            for axis in range(strip.points.shape[1]):
                stream.shown[axis, uint64(start + x)] = book.colors[index, axis]
        first = end


@helper
def _stretch_end(repeats: Array, first: int, width: int) -> int:
    """A stretch is flat, or has one repeat, whose source must be chosen before it is searched."""
    distance = repeats[first]
    last = min(width, first + (distance if distance > 0 else LONGEST_STRETCH))
    for x in range(first, last, LANES):
        differing = simd.bits(simd.load(repeats, x) != distance)
        if differing:
            return min(last, x + simd.lowest_bit(differing))
    return last
