"""A picture's visible colours with their counts, exact or binned."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import overload

import numpy as np

from quantize._typing import Array
from quantize.kernels.histogram import WORD, ColorTable, count_colors, mean_colors, merge_bins

# The channels that lose a bit at each coarsening, in turn: blue and red, then green and alpha.
COARSENING = (0x00010001, 0x01000100)
FEW_COLORS_SHARE = 1 / 8
FIRST_EXACT_CAPACITY = 1 << 16


@dataclass(frozen=True)
class Histogram:
    """Colours in order of first appearance. Fully transparent pixels are left out."""

    colors: Array  # uint8 (n, 4): each bin's mean
    counts: Array
    exact: bool


@overload
def exact_histogram(pixels: Array) -> Histogram: ...
@overload
def exact_histogram(pixels: Array, limit: int) -> Histogram | None: ...
def exact_histogram(pixels: Array, limit: int | None = None) -> Histogram | None:
    """Every distinct colour in rows of pixels, or None as soon as there are more than `limit`."""
    table = _new_table(limit or FIRST_EXACT_CAPACITY)
    done = 0
    while (done := count_colors(pixels, done, 1, WORD, table)) < len(pixels):
        if limit:
            return None
        table = _rebinned(table, 4 * (len(table.sums) - 1), WORD)
    return _histogram(table, exact=True)


def sampled_histogram(pixels: Array, bins: int, samples: int) -> Histogram:
    """The finest histogram with at most `bins` bins, of at least `samples` visible pixels.

    A picture with few colours has all of its pixels counted, so that no colour is missed.
    """
    visible = np.count_nonzero(pixels[:, 3]) if pixels.shape[1] == 4 else len(pixels)
    stride = max(1, int(visible) // samples)
    table = _new_table(bins)
    done = 0
    mask = WORD
    masks = _coarser_masks()
    while (done := count_colors(pixels, done, stride, mask, table)) < len(pixels):
        mask = next(masks)
        table = _rebinned(table, bins, mask)
    sample = _histogram(table, exact=stride == 1 and mask == WORD)
    if stride > 1 and len(sample.colors) <= bins * FEW_COLORS_SHARE:
        return exact_histogram(pixels, bins) or sample
    return sample


def histogram_for(pixels: Array, k: int) -> Histogram:
    """Fine enough that fitting k colours to it is as good as fitting them to every pixel."""
    bins = min(max(4096, 128 * k), 1 << 17)
    return sampled_histogram(pixels, bins, samples=max(32768, 384 * k, len(pixels) // 64))


def table_of(colors: Array) -> ColorTable:
    """A table in which to look up these colours' positions."""
    table = _new_table(len(colors))
    count_colors(colors, 0, 1, WORD, table)
    return table


def _coarser_masks() -> Iterator[int]:
    mask = WORD
    for bit in range(8):
        for channels in COARSENING:
            mask &= ~(channels << bit)
            yield mask


def _new_table(bins: int) -> ColorTable:
    slots = 1 << (4 * bins - 1).bit_length()  # A sparse table seldom needs a second probe.
    return ColorTable(np.zeros((slots, 2), np.uint32), np.zeros((bins + 1, 5), np.int64))


def _rebinned(table: ColorTable, bins: int, mask: int) -> ColorTable:
    new = _new_table(bins)
    merge_bins(_used_bins(table), _histogram(table, exact=False).colors, mask, new)
    return new


def _used_bins(table: ColorTable) -> Array:
    return table.sums[1 : table.sums[0, 0] + 1]


def _histogram(table: ColorTable, exact: bool) -> Histogram:
    sums = _used_bins(table)
    colors = np.empty((len(sums), 4), np.uint8)
    mean_colors(sums, colors)
    return Histogram(colors, sums[:, 4].copy(), exact)
