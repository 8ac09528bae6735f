"""Count colours in a hash table."""

from typing import NamedTuple

from quantize._typing import Array
from quantize.kernels.jit.loader import helper, int64, kernel, uint32, uint64

OPAQUE = 255
# 2**32 over the golden ratio: its multiples spread evenly, as a hash or as a jitter.
GOLDEN = 0x9E3779B1
WORD = 0xFFFFFFFF


class ColorTable(NamedTuple):
    """Bins of colours, numbered from 1 in order of appearance."""

    slots: Array  # uint32 (a power of two, 2): a bin's key and number, or zeros
    sums: Array  # int64 (bins + 1, 5): red, green, blue, alpha, count; [0, 0] counts the bins


@helper
def packed_color(pixel: Array) -> int:
    """An RGB or RGBA pixel as one number, red lowest."""
    alpha = int64(pixel[3]) if len(pixel) == 4 else int64(OPAQUE)
    return int64(pixel[0]) | int64(pixel[1]) << 8 | int64(pixel[2]) << 16 | alpha << 24


@helper
def _scatter(number: int, size: int) -> int:
    """A hash below `size`."""
    return int64(uint64(number) * uint64(GOLDEN) & uint64(WORD)) * size >> 32


@helper
def _bin_number(table: ColorTable, color: int, mask: int) -> int:
    """The bin for the masked colour, opened if need be; 0 if the table is full."""
    slots, sums = table
    key = color & (mask | OPAQUE << 24 if color >> 24 == OPAQUE else mask)
    slot = _scatter(key, len(slots))
    while slots[slot, 1] and slots[slot, 0] != key:
        slot = (slot + 1) & (len(slots) - 1)
    if not slots[slot, 1] and sums[0, 0] < len(sums) - 1:
        sums[0, 0] += 1
        slots[slot, 0], slots[slot, 1] = key, sums[0, 0]
    return int64(slots[slot, 1])


@kernel
def count_colors(pixels: Array, start: int, stride: int, mask: int, table: ColorTable) -> int:
    """Bin one visible pixel from each `stride`; return how far it got before the table filled."""
    for first in range(start, len(pixels), stride):
        # The jitter keeps a sample from falling in step with the picture's width or patterns.
        jitter = _scatter((first & 0xFFFFFFF) ** 2, stride)
        color = packed_color(pixels[min(first + jitter, len(pixels) - 1)])
        if color >> 24:
            number = _bin_number(table, color, mask)
            if not number:
                return first
            sums = table.sums[number]
            for channel in range(4):
                sums[channel] += color >> 8 * channel & 255
            sums[4] += 1
    return len(pixels)


@kernel
def mean_colors(sums: Array, colors: Array) -> None:
    for row in range(len(sums)):
        share = 1 / sums[row, 4]
        for channel in range(4):
            colors[row, channel] = int(sums[row, channel] * share + 0.5)


@kernel
def merge_bins(sums: Array, colors: Array, mask: int, table: ColorTable) -> None:
    """Add another table's bins to a table that is coarser, or larger."""
    for row in range(len(sums)):
        merged = table.sums[_bin_number(table, packed_color(colors[row]), mask)]
        for column in range(5):
            merged[column] += sums[row, column]


@helper
def _cell(pixel: Array, spread: Array) -> int:
    return uint32(spread[pixel[0]] << 1 | spread[pixel[1]] << 2 | spread[pixel[2]])


@kernel
def sort_by_cell(pixels: Array, spread: Array, starts: Array, places: Array, out: Array) -> int:
    """Copy pixels to `out` with like colours together, noting where each went in `places`.

    A pixel that repeats the one before shares its place; the number of places is returned.
    `spread` spaces a byte's top bits three apart, so cells follow a Z-order curve. `starts`
    holds a zero for each cell.
    """
    before = -1
    for row in range(len(pixels)):
        color, cell = packed_color(pixels[row]), _cell(pixels[row], spread)
        starts[cell] += color != before
        places[row], before = starts[cell] - 1, color
    filled = 0
    for cell in range(len(starts)):
        starts[cell], filled = filled, filled + starts[cell]
    for row in range(len(pixels)):
        pixel = pixels[row]
        places[row] += starts[_cell(pixel, spread)]
        copy_pixel(pixel, out[uint32(places[row])])
    return filled


@helper
def copy_pixel(source: Array, target: Array) -> None:
    target[0], target[1], target[2] = source[0], source[1], source[2]
    if len(source) == 4:
        target[3] = source[3]


@kernel
def look_up_colors(pixels: Array, table: ColorTable, by_bin: Array, indices: Array) -> None:
    """Write the index of each pixel's bin, where bin 0 is transparent. No colour may be new."""
    for row in range(len(pixels)):
        color = packed_color(pixels[row])
        indices[row] = by_bin[_bin_number(table, color, WORD) if color >> 24 else 0]
