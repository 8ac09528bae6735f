"""A picture's visible colours with their counts, exact or binned."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import overload

import numpy as np

from quantize._typing import Array
from quantize.cluster.sample import sample_positions
from quantize.kernels.histogram import (
    OPAQUE,
    WORD,
    ColorTable,
    count_colors,
    mean_colors,
    merge_bins,
)

# The channels that lose a bit at each coarsening, in turn: blue and red, then green and alpha.
COARSENING = (0x00010001, 0x01000100)
# A sample that fills so little of the table promises that all of the picture's colours fit in it.
FEW_COLORS_SHARE = 1 / 8
FIRST_EXACT_CAPACITY = 1 << 16  # It grows fourfold when full, so this affects only the speed.
# What a palette is fitted to. These trade time against error; a test holds the error within 2% of
# that of textbook passes on every pixel.
FEWEST_BINS, BINS_PER_COLOR, MOST_BINS = 4096, 128, 1 << 17
FEWEST_SAMPLES, SAMPLES_PER_COLOR, LONGEST_STRIDE = 32768, 384, 64


@dataclass(frozen=True)
class Histogram:
    """Colours in order of first appearance. Fully transparent pixels are left out."""

    colors: Array  # (n, 4), of the pixels' type: each bin's mean
    counts: Array
    exact: bool


@overload
def exact_histogram(pixels: Array) -> Histogram: ...
@overload
def exact_histogram(pixels: Array, limit: int) -> Histogram | None: ...
def exact_histogram(pixels: Array, limit: int | None = None) -> Histogram | None:
    """Every distinct colour in rows of pixels, or None as soon as there are more than `limit`."""
    if pixels.dtype != np.uint8:
        histogram = _deep_histogram(pixels, exact=True)
        return None if limit and len(histogram.colors) > limit else histogram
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
    bins = min(max(FEWEST_BINS, BINS_PER_COLOR * k), MOST_BINS)
    samples = max(FEWEST_SAMPLES, SAMPLES_PER_COLOR * k, len(pixels) // LONGEST_STRIDE)
    if pixels.dtype == np.uint8:
        return sampled_histogram(pixels, bins, samples)
    visible = _visible(pixels)
    sample = visible[sample_positions(np.arange(len(visible)), samples, seed=0)]
    histogram = _deep_histogram(sample, exact=len(sample) == len(visible))
    return histogram if histogram.exact or len(histogram.colors) > k else exact_histogram(visible)


def deep_keys(colors: Array) -> Array:
    """One number for each row of 16-bit RGB or RGBA."""
    rgba = np.full((len(colors), 4), OPAQUE, np.uint16)
    rgba[:, : colors.shape[1]] = colors
    return rgba.view(np.uint64)[:, 0]


def _deep_histogram(pixels: Array, exact: bool) -> Histogram:
    """The kernels' table holds 32 bits a colour, so deeper ones are counted by sorting."""
    keys, first, counts = np.unique(deep_keys(_visible(pixels)), True, return_counts=True)
    order = first.argsort()
    return Histogram(keys[order].view(np.uint16).reshape(-1, 4), counts[order], exact)


def _visible(pixels: Array) -> Array:
    return pixels[pixels[:, 3] > 0] if pixels.shape[1] == 4 else pixels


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
