"""What a choice of colours costs the eye, in bits.

The eye averages over a few pixels, so errors that cancel matter less than errors that add up. As in
error diffusion, each pixel is judged together with a share of the errors above it and to its left.
The parse pays for the square of that sum, and so dithers wherever dithering is worth its bits.

Copies and runs lie along rows, which would draw level lines. So a slow average of the error in
lightness along the row, the streak, is paid for too.
"""

import numpy as np

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.compressing.strip import (
    ALPHA_GATE,
    ALPHA_WEIGHT,
    CELL,
    GATE,
    LIGHTNESS,
    STREAK_WEIGHT,
    WEIGHT,
    Codebook,
    Row,
    Settings,
    Strip,
)
from quantize.kernels.jit.loader import float32, helper, uint32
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
def color_at(planes: Array, place: int) -> Color:
    at = uint32(place)
    return planes[0, at], planes[1, at], planes[2, at], planes[3, at]


@helper
def colors_from(planes: Array, at: int) -> Color:
    step = planes.shape[1]
    first, second = simd.load(planes, at), simd.load(planes, at + step)
    return first, second, simd.load(planes, at + 2 * step), simd.load(planes, at + 3 * step)


@helper
def errors_at(row: Row, x: int, colors: Color, trail: Trail) -> Color:
    """The error of showing each of the colours at x, with what the pixel before handed on."""
    aim, gate = color_at(row.aims, x), row.aims[GATE, uint32(x)]
    return (
        colors[0] - aim[0] + trail[0] * gate,
        colors[1] - aim[1] + trail[1] * gate,
        colors[2] - aim[2] + trail[2] * gate,
        colors[3] - aim[3] + trail[3] * row.aims[ALPHA_GATE, uint32(x)],
    )


@helper
def squared(strip: Strip, errors: Color, weight: Lanes, alpha_weight: Lanes) -> Lanes:
    a, b, c, alpha = errors
    total = (a * a + b * b + c * c) * weight
    if strip.points.shape[1] == 4:
        total = total + alpha * alpha * alpha_weight
    return total


@helper
def cost_at(
    strip: Strip, row: Row, x: int, colors: Color, trail: Trail, settings: Settings
) -> tuple[Lanes, Trail]:
    """The cost of showing each of the colours at x, and the trail that each would leave."""
    at, across = uint32(x), float32(settings.across)
    a, b, c, alpha = errors = errors_at(row, x, colors, trail)
    streak = colors[0] - row.aims[LIGHTNESS, at] + trail[4]
    cost = squared(strip, errors, row.aims[WEIGHT, at], row.aims[ALPHA_WEIGHT, at])
    cost = cost + streak * streak * row.aims[STREAK_WEIGHT, at]
    after = a * across, b * across, c * across, alpha * across, streak * STREAK_FADE
    return cost + cost * cost * STEEPNESS, after


@helper
def _after(row: Row, handed_on: float, errors: Lanes) -> Lanes:
    """The errors, with what was handed on added to the first."""
    return simd.where(simd.load(row.lanes, 0) == 0, errors + handed_on, errors)


@helper
def costs_along(
    strip: Strip, row: Row, x: int, colors: Color, trail: Trail, settings: Settings
) -> tuple[Lanes, Trail]:
    """As `cost_at`, for showing the colours one after another from x on."""
    aims, across = colors_from(row.aims, x), float32(settings.across)
    own = colors[0] - aims[0], colors[1] - aims[1], colors[2] - aims[2], colors[3] - aims[3]
    a = simd.recent_total(_after(row, trail[0], own[0]), across)
    b = simd.recent_total(_after(row, trail[1], own[1]), across)
    c = simd.recent_total(_after(row, trail[2], own[2]), across)
    alpha = simd.recent_total(_after(row, trail[3], own[3]), across)
    is_exact, is_opaque = simd.load(row.aims[GATE], x) == 0, simd.load(row.aims[ALPHA_GATE], x) == 0
    errors = (
        simd.where(is_exact, own[0], a),
        simd.where(is_exact, own[1], b),
        simd.where(is_exact, own[2], c),
        simd.where(is_opaque, own[3], alpha),
    )
    lightness = colors[0] - simd.load(row.aims[LIGHTNESS], x)
    streak = simd.fading_total(_after(row, trail[4], lightness), STREAK_FADE)
    weights = simd.load(row.aims[WEIGHT], x), simd.load(row.aims[ALPHA_WEIGHT], x)
    cost = squared(strip, errors, *weights)
    cost = cost + streak * streak * simd.load(row.aims[STREAK_WEIGHT], x)
    after = (
        simd.last(a) * across,
        simd.last(b) * across,
        simd.last(c) * across,
        simd.last(alpha) * across,
        simd.last(streak) * STREAK_FADE,
    )
    return cost + cost * cost * STEEPNESS, after


@helper
def aim_row(strip: Strip, book: Codebook, row: Row, y: int, settings: Settings) -> None:
    """Set each pixel's aim: its own colour, moved to make up for the errors above it."""
    width, channels = strip.indices.shape[1], strip.points.shape[1]
    aims, points, weights = row.aims, strip.points[y * width :], strip.weights[y // CELL]
    streak = float32(settings.streak * (1 - STREAK_FADE) ** 2)
    for x in range(width):
        weight = weights[uint32(x // CELL)]
        for axis in range(3):
            aims[axis, x] = points[x, axis] + row.carried[axis, x]
        aims[WEIGHT, x], aims[GATE, x] = weight, 1
        aims[LIGHTNESS, x], aims[STREAK_WEIGHT, x] = points[x, 0], weight * streak
        if channels == 4:
            is_soft = points[x, 3] < settings.opaque
            aims[3, x] = points[x, 3] + row.carried[3, x] * is_soft
            aims[ALPHA_WEIGHT, x], aims[ALPHA_GATE, x] = weight if is_soft else FORBIDDING, is_soft
        if strip.pinned[y, x]:
            for axis in range(4):
                aims[axis, x] = book.colors[axis, strip.nearest[y, x]]
            aims[WEIGHT, x] = aims[ALPHA_WEIGHT, x] = FORBIDDING
            aims[GATE, x] = aims[ALPHA_GATE, x] = aims[STREAK_WEIGHT, x] = 0


@helper
def settle(
    strip: Strip, book: Codebook, row: Row, x: int, index: int, trail: Trail, settings: Settings
) -> Trail:
    """Note the errors of the colour that x has been given, and return its trail."""
    color, at = color_at(book.colors, index), uint32(x)
    errors, weight = errors_at(row, x, color, trail), row.aims[WEIGHT, at] * row.aims[GATE, at]
    after = cost_at(strip, row, x, color, trail, settings)[1]
    residuals = strip.residuals[uint32(index)]
    for axis in range(strip.points.shape[1]):
        row.errors[axis, uint32(x + 1)] = errors[axis]
        residuals[axis] += errors[axis] * weight
    residuals[4] += weight
    return after


@helper
def carry_down(strip: Strip, row: Row, settings: Settings) -> None:
    """Spread what the row got wrong over the pixels below."""
    width, limit = strip.indices.shape[1], settings.most_carried
    for axis in range(strip.points.shape[1]):
        errors = row.errors[axis]
        errors[0], errors[width + 1], errors[width + 2] = errors[1], errors[width], errors[width]
        for x in range(0, width, LANES):
            spread = simd.splat(0, errors)
            for shift in range(len(FROM_ABOVE)):
                error = simd.minimum(simd.maximum(simd.load(errors, x + shift), -limit), limit)
                spread = spread + error * FROM_ABOVE[shift]
            simd.store(row.carried[axis], x, spread * -settings.down)
