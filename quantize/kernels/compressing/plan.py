"""The backward pass of the parse: estimate the cost of finishing a row from each of its pixels.

Sixteen copies or runs are followed at once. Each either goes on or starts afresh, whichever is
cheaper. Errors are handed on from right to left here, which adds up to nearly the same.
"""

from typing import NamedTuple

import numpy as np

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.compressing.dither import Color, color_at, colors_from, squared
from quantize.kernels.compressing.strip import (
    ALPHA_GATE,
    ALPHA_WEIGHT,
    GATE,
    WEIGHT,
    Codebook,
    Row,
    Settings,
    Stream,
    Strip,
)
from quantize.kernels.jit.loader import float32, helper, int64, uint32
from quantize.kernels.simd import LANES, Lanes

RUN_SEGMENT = 8  # pixels that share one set of run colours
CLOSE_NEIGHBORS = 4  # The set stays while the pixels' own colour is among its first so many.
# Deep inside a stretch of one pinned colour there is nothing to choose, so the search skips it.
FLAT_MARGIN = 8
LITERAL, RUNS = -1, 0
# A copy's length is priced at so much, and so much more for each pixel. If long copies looked
# cheaper here than in the forward pass, that would put them off for ever, a literal at a time.
COPY_BITS, BITS_PER_COPIED = np.float32(4), np.float32(0.08)
# The estimate is overstated, which favours long steps.
PESSIMISM = 1.15


@helper
def measure_flats(strip: Strip, row: Row, y: int) -> None:
    length = after = 0
    for x in range(strip.indices.shape[1] - 1, -1, -1):
        index = int64(strip.nearest[y, uint32(x)])
        length, after = (length * (index == after) + 1) * strip.pinned[y, uint32(x)], index
        row.flat[uint32(x)] = length


@helper
def _change_run_colors(book: Codebook, row: Row, old: int, new: int) -> None:
    """Move the runs under way to their lanes among another colour's neighbours."""
    runs = row.states[RUNS]
    for lane in range(LANES):
        row.run_states[uint32(book.neighbor_indices[old, lane])] = runs[0, lane]
    for lane in range(LANES):
        runs[0, lane] = row.run_states[uint32(book.neighbor_indices[new, lane])]
    for lane in range(LANES):
        row.run_states[uint32(book.neighbor_indices[old, lane])] = np.inf
    for axis in range(4):
        simd.store(runs, (1 + axis) * LANES, simd.splat(0, runs))


class Pixel(NamedTuple):
    """What all the groups need of one pixel, read once."""

    aim: Color
    weights: tuple[float, float]
    shares: tuple[float, float]  # of the errors beside it that it makes up for: colour and alpha


@helper
def _extended(strip: Strip, state: Array, pixel: Pixel, colors: Color, slip: float) -> Lanes:
    """Extend a group's copies to a pixel. `slip` is how much less they cost than at the last."""
    cost, (aim, weights, shares) = simd.load(state, 0) - slip, pixel
    goes_on, zero = cost < COPY_BITS, simd.splat(0, state)
    share, alpha_share = simd.where(goes_on, shares[0], zero), simd.where(goes_on, shares[1], zero)
    errors = (
        colors[0] - aim[0] + simd.load(state, LANES) * share,
        colors[1] - aim[1] + simd.load(state, 2 * LANES) * share,
        colors[2] - aim[2] + simd.load(state, 3 * LANES) * share,
        colors[3] - aim[3] + simd.load(state, 4 * LANES) * alpha_share,
    )
    cost = simd.minimum(cost, COPY_BITS) + squared(strip, errors, *weights)
    simd.store(state, 0, cost)
    for axis in range(strip.points.shape[1]):
        simd.store(state, (1 + axis) * LANES, errors[axis])
    return cost


@helper
def plan_row(
    strip: Strip, book: Codebook, row: Row, stream: Stream, y: int, start: int, settings: Settings
) -> None:
    """Fill `to_go` and `hints` from right to left. States are relative to the latest `to_go`."""
    width, across = strip.indices.shape[1], float32(settings.across)
    for group in range(1 + settings.planned_reaches):
        simd.store(row.states[group], 0, simd.splat(np.inf, row.states))
    step, anchor = float32(0), int64(strip.nearest[y, width - 1])
    for x in range(width - 1, -1, -1):
        if x >= FLAT_MARGIN and row.flat[uint32(x - FLAT_MARGIN)] > 3 * FLAT_MARGIN:
            row.hints[uint32(x)], row.to_go[uint32(x)] = LITERAL, row.to_go[uint32(x + 1)]
            continue
        if x % RUN_SEGMENT == RUN_SEGMENT - 1:
            middle = int64(strip.nearest[y, x - RUN_SEGMENT // 2])
            likes = simd.bits(simd.load(book.neighbor_indices, anchor * LANES) == middle)
            if not likes & (1 << CLOSE_NEIGHBORS) - 1:
                _change_run_colors(book, row, anchor, middle)
                anchor = middle
        near = book.neighbors[strip.nearest[y, uint32(x)]]
        aims, at, slip = row.aims, uint32(x), step - BITS_PER_COPIED
        aim, weights = color_at(aims, x), (aims[WEIGHT, at], aims[ALPHA_WEIGHT, at])
        pixel = Pixel(aim, weights, (across * aims[GATE, at], across * aims[ALPHA_GATE, at]))
        a, b, c, alpha = colors_from(near, 0)
        best = squared(strip, (a - aim[0], b - aim[1], c - aim[2], alpha - aim[3]), *weights)
        best = best + simd.load(near, 4 * LANES)
        hints = simd.splat(LITERAL, row.hints)

        near = book.neighbors[uint32(anchor)]
        total = _extended(strip, row.states[RUNS], pixel, colors_from(near, 0), slip)
        total = total + (simd.load(near, 4 * LANES) + book.distance_bits[1])
        hints = simd.where(total < best, simd.load(book.neighbor_indices, anchor * LANES), hints)
        best = simd.minimum(total, best)

        for group in range(settings.planned_reaches):
            above = colors_from(stream.shown, start + x - book.reaches[group])
            total = _extended(strip, row.states[group + 1], pixel, above, slip)
            total = total + simd.load(book.reach_bits, group * LANES)
            hints = simd.where(total < best, simd.load(row.lanes, 0) + (group + 1) * 256, hints)
            best = simd.minimum(total, best)

        step = simd.smallest(best)
        simd.store(row.lanes, LANES, hints)
        row.hints[uint32(x)] = row.lanes[LANES + simd.lowest_bit(simd.bits(best <= step) | 1 << 15)]
        row.to_go[uint32(x)] = row.to_go[uint32(x + 1)] + step * PESSIMISM
