"""What a choice of colours costs the eye, in bits.

The eye averages over a few pixels, so errors that cancel matter less than errors that add up. As in
error diffusion, each pixel is judged together with a share of the errors above it and to its left.
The parse pays for the square of that sum, and so dithers wherever dithering is worth its bits.

Copies and runs lie along rows, which would draw level lines. So a slow average of the error in
lightness along the row, the streak, is paid for too.
"""

from typing import NamedTuple

import numpy as np

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.compressing.strip import (
    ALPHA_WEIGHT,
    CELL,
    LIGHTNESS,
    SHARES,
    STREAK_WEIGHT,
    WEIGHT,
    Codebook,
    Row,
    Settings,
    Strip,
)
from quantize.kernels.jit.loader import float32, helper, uint32, uint64
from quantize.kernels.simd import LANES, Lanes

FORBIDDING = np.float32(1e14)  # the weight of a pixel that must be exact
STREAK_FADE = float32(0.85)
# An error e costs e + STEEPNESS * e * e, which keeps edges from going ragged.
STEEPNESS = np.float32(0.003)
# The shares of the errors from above left, above, above right and beyond. They lean to the right,
# since the errors to the left also come along the row.
FROM_ABOVE = float32(0.09), float32(0.35), float32(0.44), float32(0.12)

Color = tuple[Lanes, ...]  # four coordinates, as numbers or as lanes
Trail = tuple[Lanes, ...]  # what a pixel hands to the next: four shares of error, then the streak


@helper
def colors_from(planes: Array, at: int, step: int) -> Color:
    first, second = simd.load(planes, at), simd.load(planes, at + step)
    return first, second, simd.load(planes, at + 2 * step), simd.load(planes, at + 3 * step)


class Target(NamedTuple):
    """What a pixel is judged by."""

    aim: Color
    weight: float
    alpha_weight: float
    lightness: float
    streak_weight: float
    share: float  # of its error that the next pixel makes up for
    alpha_share: float


@helper
def target_at(aims: Array, x: int) -> Target:
    at = x * LANES
    return Target(
        (aims[uint64(at)], aims[uint64(at + 1)], aims[uint64(at + 2)], aims[uint64(at + 3)]),
        aims[uint64(at + WEIGHT)],
        aims[uint64(at + ALPHA_WEIGHT)],
        aims[uint64(at + LIGHTNESS)],
        aims[uint64(at + STREAK_WEIGHT)],
        aims[uint64(at + LANES + SHARES)],
        aims[uint64(at + LANES + SHARES + 3)],
    )


@helper
def cost_of(
    strip: Strip, target: Target, colors: Color, trail: Trail, spent: Lanes
) -> tuple[Lanes, Trail]:
    """`spent` with the cost of showing each of the colours, and the trail that each would leave."""
    aim, share = target.aim, target.share
    a, b = colors[0] - aim[0] + trail[0], colors[1] - aim[1] + trail[1]
    c, alpha = colors[2] - aim[2] + trail[2], colors[3] - aim[3] + trail[3]
    streak = colors[0] - target.lightness + trail[4]
    cost = (a * a + b * b + c * c) * target.weight + streak * streak * target.streak_weight
    if strip.points.shape[1] == 4:
        cost = cost + alpha * alpha * target.alpha_weight
    after = a * share, b * share, c * share, alpha * target.alpha_share, streak * STREAK_FADE
    return spent + cost + cost * STEEPNESS * cost, after


@helper
def aim_row(strip: Strip, book: Codebook, row: Row, y: int, settings: Settings) -> int:
    """Set each pixel's aim: its own colour, moved to make up for the errors above it.

    Return how many pixels are pinned.
    """
    width, channels = strip.indices.shape[1], strip.points.shape[1]
    points, weights, pinned = strip.points[y * width :], strip.weights[y // CELL], strip.pinned[y]
    streak, across = float32(settings.streak * (1 - STREAK_FADE) ** 2), float32(settings.across)
    aims, count = row.aims, 0
    for x in range(width):
        at, weight = x * LANES, weights[uint32(x) // CELL]
        for axis in range(3):
            aims[at + axis] = points[x, axis] + row.carried[4 * x + axis]
            aims[at + SHARES + axis] = across
        aims[at + WEIGHT], aims[at + STREAK_WEIGHT] = weight, weight * streak
        aims[at + LIGHTNESS] = points[x, 0]
        if channels == 4:
            is_soft = points[x, 3] < settings.opaque
            aims[at + 3] = points[x, 3] + row.carried[4 * x + 3] * is_soft
            aims[at + SHARES + 3] = across * is_soft
            aims[at + ALPHA_WEIGHT] = weight if is_soft else FORBIDDING
        if pinned[x]:
            for axis in range(4):
                aims[at + axis], aims[at + SHARES + axis] = (
                    book.colors[strip.nearest[y, x], axis],
                    0,
                )
            aims[at + WEIGHT] = aims[at + ALPHA_WEIGHT] = FORBIDDING
            aims[at + STREAK_WEIGHT], count = 0, count + 1
    return count


@helper
def settle(strip: Strip, book: Codebook, row: Row, y: int) -> None:
    """Note the errors of the colours that a row has been given, a pixel's in the first lanes."""
    indices, pinned = strip.indices[y], strip.pinned[y]
    errors, is_coordinate = simd.splat(0, row.aims), simd.load(book.coordinates, 0)
    for x in range(len(indices)):
        aim, color = x * LANES, indices[x] * LANES
        shares = simd.load(row.aims, aim + SHARES) * is_coordinate
        errors = simd.load(book.colors, color) - simd.load(row.aims, aim) + errors * shares
        simd.store(row.errors, 4 * (x + 1), errors)
        weight = row.aims[uint64(aim + WEIGHT)] * float32(1 - pinned[x])
        simd.store(strip.residuals, color, simd.load(strip.residuals, color) + errors * weight)


@helper
def carry_down(row: Row, width: int, settings: Settings) -> None:
    """Spread what the row got wrong over the pixels below."""
    errors, limit = row.errors, settings.most_carried
    for axis in range(4):
        errors[axis] = errors[4 + axis]
        errors[4 * width + 4 + axis] = errors[4 * width + 8 + axis] = errors[4 * width + axis]
    for at in range(0, 4 * width, LANES):
        spread = simd.splat(0, errors)
        for shift in range(len(FROM_ABOVE)):
            error = simd.minimum(simd.maximum(simd.load(errors, at + 4 * shift), -limit), limit)
            spread = spread + error * FROM_ABOVE[shift]
        simd.store(row.carried, at, spread * -settings.down)
