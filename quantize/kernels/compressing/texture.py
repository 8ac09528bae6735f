"""What each small square of a picture looks like."""

from quantize._typing import Array
from quantize.kernels.compressing.strip import CELL
from quantize.kernels.histogram import copy_pixel, packed_color
from quantize.kernels.jit.loader import kernel, uint32


@kernel
def describe_cells(pixels: Array, width: int, cells: Array, flats: Array) -> None:
    """Fill each cell's mean brightness on mid-grey, and whether any of it is visible.

    `flats` gets the packed colour of a visible cell that has only one, or else 0.
    """
    height = len(pixels) // width
    for down in range(flats.shape[0]):
        for across in range(flats.shape[1]):
            first = packed_color(pixels[down * CELL * width + across * CELL])
            brightness = alphas = differing = 0
            for y in range(CELL):
                line = pixels[min(down * CELL + y, height - 1) * width :]
                for x in range(CELL):
                    color = packed_color(line[uint32(min(across * CELL + x, width - 1))])
                    mix = 77 * (color & 255) + 150 * (color >> 8 & 255) + 29 * (color >> 16 & 255)
                    brightness += (mix - 128 * 256) * (color >> 24)
                    alphas, differing = alphas | color >> 24, differing | color ^ first
            cells[0, down, across] = brightness / (CELL * CELL * 256 * 255 * 255)
            cells[1, down, across] = alphas > 0
            flats[down, across] = first if alphas and not differing else 0


@kernel
def draw_pixels(frames: Array, odds: Array, step: float, drawn: Array) -> int:
    """Copy a pixel for each `step` of the cells' summed odds; return how many."""
    count, due = 0, step / 2
    for frame in range(odds.shape[0]):
        for down in range(odds.shape[1]):
            for across in range(odds.shape[2]):
                due -= odds[frame, down, across]
                while due < 0 and count < len(drawn):
                    # Stepping by 7 visits all the pixels of a cell that is drawn often enough.
                    turn = count * 7 % (CELL * CELL)
                    y = min(down * CELL + turn // CELL, frames.shape[1] - 1)
                    x = min(across * CELL + turn % CELL, frames.shape[2] - 1)
                    copy_pixel(frames[frame, y, x], drawn[count])
                    count, due = count + 1, due + step
    return count


@kernel
def pin_exact_pixels(
    pixels: Array, nearest: Array, palette: Array, exact: Array, pinned: Array, counts: Array
) -> None:
    """Pin clear pixels and those that have an exact colour; count the others' nearest colours."""
    for row in range(len(pixels)):
        color, index = packed_color(pixels[row]), nearest[row]
        keeps = not color >> 24 or (exact[index] and color == packed_color(palette[index]))
        pinned[row] = keeps
        counts[index] += not keeps
