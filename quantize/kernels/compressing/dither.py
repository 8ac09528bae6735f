"""Set the colour that each pixel aims at, so that it makes up for its neighbours' errors."""

import numpy as np

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.compressing.strip import (
    ALPHA_WEIGHT,
    CELL,
    WEIGHT,
    Codebook,
    Row,
    Settings,
    Stream,
    Strip,
)
from quantize.kernels.jit.loader import float32, helper, uint32
from quantize.kernels.simd import LANES

FORBIDDING = np.float32(1e14)
# In even areas such as skies, making up for the row above would draw level lines. There, only this
# share of it is done, and a chequerboard of this strength mixes the colours, which deflates well.
EVEN_CARRY, CHEQUER = np.float32(0.35), np.float32(3.6)
# Errors show more there, by this many times the dithering.
EVEN_EMPHASIS = np.float32(2)


@helper
def _is_even(nearest: Array, x: int) -> bool:
    """Whether two of four pixels around x have the same nearest colour as it."""
    own, alike = nearest[uint32(x)], 0
    for other in (x - 3, x - 1, x + 1, x + 3):
        alike += nearest[uint32(min(max(other, 0), len(nearest) - 1))] == own
    return alike >= 2


@helper
def _aim_at_chequer(
    strip: Strip, book: Codebook, row: Row, y: int, x: int, settings: Settings
) -> None:
    """Move every other target towards its nearest colour, and the rest away from it."""
    at, limit = uint32(x), float32(settings.most_carried)
    point, color = strip.points[uint32(y * strip.indices.shape[1] + x)], strip.nearest[y, at]
    dither = strip.dither[y // CELL, at // uint32(CELL)]
    carry = dither * EVEN_CARRY
    # The lighter squares keep their places where the nearest colour changes.
    is_lighter = point[0] + carry * row.carried[0, at] > book.colors[0, color]
    push = min(dither * CHEQUER, float32(2)) * float32(((x + y + is_lighter) & 1) - 0.5)
    for axis in range(3):
        aim = point[axis] + carry * row.carried[axis, at]
        row.wanted[axis, at] = aim + push * min(max(aim - book.colors[axis, color], -limit), limit)
    row.wanted[WEIGHT, at] *= float32(1) + EVEN_EMPHASIS * dither


@helper
def aim_row(strip: Strip, book: Codebook, row: Row, y: int, settings: Settings) -> None:
    """Set each pixel's target: its own colour, moved to make up for the error above it."""
    width, channels = strip.indices.shape[1], strip.points.shape[1]
    wanted, points = row.wanted, strip.points[y * width :]
    weights, dithers = strip.weights[y // CELL], strip.dither[y // CELL]
    for x in range(width):
        weight, dither = weights[uint32(x // CELL)], dithers[uint32(x // CELL)]
        for axis in range(3):
            wanted[axis, x] = points[x, axis] + dither * row.carried[axis, x]
        wanted[WEIGHT, x] = weight
        if not settings.across and _is_even(strip.nearest[y], x):
            _aim_at_chequer(strip, book, row, y, x, settings)
        if channels == 4:
            wanted[3, x] = points[x, 3]
            wanted[ALPHA_WEIGHT, x] = FORBIDDING if points[x, 3] >= settings.opaque else weight
        if strip.pinned[y, x]:
            for axis in range(4):
                wanted[axis, x] = book.colors[axis, strip.nearest[y, x]]
            wanted[WEIGHT, x] = wanted[ALPHA_WEIGHT, x] = FORBIDDING


@helper
def carry_across(
    strip: Strip, book: Codebook, row: Row, y: int, x: int, index: int, settings: Settings
) -> None:
    """Hand x a share of the error of its left neighbour, which got the colour `index`."""
    share = settings.across * strip.dither[y // CELL, x // CELL]
    for axis in range(3):
        error = row.wanted[axis, x - 1] - book.colors[axis, index]
        row.wanted[axis, x] += share * error


@helper
def carry_down(row: Row, stream: Stream, start: int, width: int, settings: Settings) -> None:
    """Spread what the row got wrong over the three pixels below each."""
    errors, limit = row.errors, settings.most_carried
    for axis in range(3):
        wanted, shown = row.wanted[axis], stream.shown[axis]
        for x in range(0, width, LANES):
            error = simd.load(wanted, x) - simd.load(shown, start + x)
            simd.store(errors, x + 1, simd.minimum(simd.maximum(error, -limit), limit))
        errors[0], errors[width + 1] = errors[1], errors[width]
        for x in range(0, width, LANES):
            beside = simd.load(errors, x) + simd.load(errors, x + 2)
            spread = simd.load(errors, x + 1) * 0.4 + beside * 0.3
            simd.store(row.carried[axis], x, spread * (1 - settings.across))
