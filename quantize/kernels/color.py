"""Colour arithmetic on many pixels."""

from typing import NamedTuple

import numpy as np

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.loader import helper, int64, kernel
from quantize.kernels.simd import LANES, Lanes

# The most colours whose index fits into a float32 beside a squared distance between bytes.
SCORED_COLORS = 64
TALLIES = 4  # rows of counts, at which the pixels take turns


class CubeRootSpace(NamedTuple):
    """A space of the Lab family: mix linear light, take cube roots, and mix again."""

    light: Array  # float32 (256,): the linear light of each byte
    before: Array  # (3, 4): a matrix, with an offset in the last column
    after: Array  # likewise
    toe: Array  # below toe[0], the line toe[1] * x + toe[2] stands in for the root


@helper
def _mix(row: Array, a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return a * row[0] + b * row[1] + c * row[2] + row[3]


@helper
def _cube_root(x: Lanes, toe: Array) -> Lanes:
    # x ** (5 / 16) is close enough for two of Halley's steps to reach float32's precision.
    root = simd.sqrt(simd.sqrt(x * simd.sqrt(simd.sqrt(x))))
    for _ in range(2):
        cube = root * root * root
        root = root * (cube + x + x) / (cube + cube + x)
    return simd.where(x <= toe[0], x * toe[1] + toe[2], root)


@kernel
def convert_colors(pixels: Array, space: CubeRootSpace, scratch: Array, out: Array) -> None:
    """Fill the first three columns of `out`. `scratch` is (3, a multiple of the lane count)."""
    light, before, after, toe = space
    width = scratch.shape[1]
    reds, greens, blues = scratch[0], scratch[1], scratch[2]
    for first in range(0, len(pixels), width):
        source, target = pixels[first : first + width], out[first : first + width]
        for row in range(len(source)):
            reds[row], greens[row] = light[source[row, 0]], light[source[row, 1]]
            blues[row] = light[source[row, 2]]
        for at in range(0, len(source), LANES):
            red, green, blue = simd.load(reds, at), simd.load(greens, at), simd.load(blues, at)
            a = _cube_root(_mix(before[0], red, green, blue), toe)
            b = _cube_root(_mix(before[1], red, green, blue), toe)
            c = _cube_root(_mix(before[2], red, green, blue), toe)
            for axis in range(3):
                simd.store(scratch, axis * width + at, _mix(after[axis], a, b, c))
        for row in range(len(source)):
            target[row, 0], target[row, 1], target[row, 2] = reds[row], greens[row], blues[row]


@kernel
def index_nearest(pixels: Array, scores: Array, whole: Array, indices: Array) -> None:
    """Write the index of each RGB pixel's nearest colour. There are at least LANES pixels.

    A row of `scores` holds -2 times a colour, then its squared length, all times `SCORED_COLORS`,
    with its index added to the last. Every sum is then a whole number that float32 holds exactly,
    and the lowest of them ends in the bits of the index. `whole` only names the type int32.
    """
    for start in range(0, len(pixels), LANES):
        first = min(start, len(pixels) - LANES)
        colors = simd.load_colors(pixels, first)
        red = simd.convert(simd.convert(colors & 255, whole), scores)
        green = simd.convert(simd.convert(colors >> 8 & 255, whole), scores)
        blue = simd.convert(simd.convert(colors >> 16, whole), scores)
        best = simd.splat(np.inf, scores)
        for index in range(len(scores)):
            row = scores[index]
            score = simd.add_product(simd.splat(row[3], scores), red, row[0])
            score = simd.add_product(simd.add_product(score, green, row[1]), blue, row[2])
            best = simd.minimum(best, score)
        simd.store(indices, first, simd.convert(best, whole) & SCORED_COLORS - 1)


@kernel
def tally_opaque(pixels: Array, packed: Array, indices: Array, shown: Array, counts: Array) -> int:
    """Count each index, and return the summed squared error of RGB pixels.

    `packed` is the palette as uint32, and `shown` is scratch space of that type for whole lanes.
    The pixels take turns at the rows of `counts`, so that none waits for the one before.
    """
    error = 0
    for start in range(0, len(pixels), len(shown)):
        own = indices[start : start + len(shown)]
        for at in range(len(own)):
            shown[at] = packed[own[at]]
            counts[at & TALLIES - 1, own[at]] += 1
        squares, whole = simd.splat(0, shown), len(own) // LANES * LANES
        for at in range(0, whole, LANES):
            was, now = simd.load_colors(pixels, start + at), simd.load(shown, at)
            for shift in range(0, 24, 8):
                step = (was >> shift & 255) - (now >> shift & 255)
                squares = squares + step * step
        error += simd.total(squares)
        for at in range(whole, len(own)):
            for channel in range(3):
                error += (
                    int64(pixels[start + at, channel]) - (shown[at] >> 8 * channel & 255)
                ) ** 2
    return error


@kernel
def tally_translucent(pixels: Array, palette: Array, indices: Array, counts: Array) -> int:
    """The same for RGBA pixels, whose error is the mean of that on black and that on white."""
    error = 0
    for row in range(len(pixels)):
        pixel, color = pixels[row], palette[indices[row]]
        counts[row & TALLIES - 1, indices[row]] += 1
        was, now = int64(pixel[3]), int64(color[3])
        for channel in range(3):
            on_black = int64(pixel[channel]) * was - int64(color[channel]) * now
            on_white = on_black - 255 * (was - now)
            error += on_black * on_black + on_white * on_white
    return (error + 255**2) // (2 * 255**2)
