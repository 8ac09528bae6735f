"""Blur volumes, and carry labels from a smaller copy to the whole picture."""

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.loader import helper, int64, kernel, uint32
from quantize.kernels.simd import LANES


@kernel
def blur_across_rows(values: Array, taps: Array, out: Array) -> None:
    """Filter (sheets, rows, length) along its middle axis, repeating the first and last row."""
    sheets, rows, length = values.shape
    radius = len(taps) // 2
    for sheet in range(sheets):
        for row in range(rows):
            line = out[sheet, row]
            line[:] = 0
            for tap in range(len(taps)):
                source, weight = values[sheet, min(max(row + tap - radius, 0), rows - 1)], taps[tap]
                for at in range(0, length - LANES + 1, LANES):
                    simd.store(line, at, simd.load(line, at) + simd.load(source, at) * weight)
                for at in range(length - length % LANES, length):
                    line[at] += source[at] * weight


@kernel
def blur_along_rows(values: Array, taps: Array, padded: Array, line: Array, out: Array) -> None:
    """Filter each row, repeating its ends. `line` fits a row in lanes; `padded` the taps too."""
    length, radius = values.shape[1], len(taps) // 2
    for row in range(len(values)):
        source, target, middle = values[row], out[row], padded[radius:]
        padded[:radius] = source[0]
        padded[radius + length :] = source[length - 1]
        for at in range(length):
            middle[at] = source[at]
        for at in range(0, length, LANES):
            total = simd.splat(0, values)
            for tap in range(len(taps)):
                total = total + simd.load(padded, at + tap) * taps[tap]
            simd.store(line, at, total)
        for at in range(length):
            target[at] = line[at]


@helper
def _squared_gap(pixel: Array, color: Array) -> int:
    gap = 0
    for channel in range(3):
        gap += (int64(pixel[channel]) - int64(color[channel])) ** 2
    return gap


@kernel
def enlarge_page(
    pixels: Array, cells: Array, colors: Array, rows: Array, columns: Array, out: Array
) -> None:
    """Give each pixel the label of the most like colour among the cells around it, if any has one.

    `cells` holds the nearest pages of the smaller map. `rows` and `columns` hold the two nearest
    cells for each row and column of pixels, its own first.
    """
    for y in range(len(out)):
        up, down = rows[y, 0], rows[y, 1]
        for x in range(out.shape[1]):
            left, right = uint32(columns[x, 0]), uint32(columns[x, 1])
            best, least = cells[0, up, left], -1
            for page in range(len(cells)):
                near, far = cells[page, up], cells[page, down]
                for label in (near[left], near[right], far[left], far[right]):
                    if label != best and label:
                        least = _squared_gap(pixels[y, x], colors[best]) if least < 0 else least
                        gap = _squared_gap(pixels[y, x], colors[label])
                        if gap < least or not best:
                            best, least = label, gap
            out[y, x] = best
