"""Classes of pixels by their own likelihood, and a prior from the pixels around them.

A window is worked through row by row, so only the rows of one neighbourhood are ever held. Each
pixel's sums are taken in one order, which makes its class the same in any window.
"""

from typing import NamedTuple

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.gaussians import BLOCK, Densities, score_block
from quantize.kernels.jit.arguments import Fixed
from quantize.kernels.jit.loader import helper, kernel
from quantize.kernels.simd import LANES, Lanes

# The prior is a class's support among the neighbours, to this power.
SUPPORT_POWER = 4
# exp(x) is taken as (1 + x / 32) ** 32, which rounds alike on every processor. The least base
# keeps that above the subnormal numbers, which are slow.
SQUARINGS, LEAST_BASE = 5, 0.4


class Neighborhood(NamedTuple):
    """The settings of the prior, and one thread's scratch space. Rows have a margin of LANES."""

    radius: Fixed
    dimensions: Fixed
    temper: float  # multiplies the scores
    floor: float  # the support that every class has
    block: Array  # (dimensions, BLOCK)
    scores: Array  # (classes, BLOCK)
    chances: Array  # (2 radius + 1, classes, row), zeros at first: the latest rows, in a ring
    sums: Array  # (classes, row), zeros at first: the chances added up down the columns


@kernel
def label_pixels(
    planes: Array, valid: Array, densities: Densities, near: Neighborhood, labels: Array
) -> None:
    """Write the most probable class of each pixel, from 0.

    `planes` is (dimensions, height, width). `valid` and `labels` have rows of whole blocks.
    """
    for y in range(-near.radius, len(valid)):
        _take_in_row(planes, valid, densities, near, y + near.radius)
        for x in range(0, planes.shape[2] if y >= 0 else 0, LANES):
            best, winner = _posterior(near, 0, y, x), simd.splat(0, labels)
            for label in range(1, len(near.scores)):
                odds = _posterior(near, label, y, x)
                best, winner = simd.maximum(best, odds), simd.where(best < odds, label, winner)
            simd.store(labels, y * labels.shape[1] + x, winner)


@kernel
def weigh_labels(
    planes: Array,
    valid: Array,
    densities: Densities,
    near: Neighborhood,
    names: Array,
    shown: Array,
    out: Array,
) -> None:
    """Write the probability that each pixel is of a class whose name is the one in `shown`."""
    for y in range(-near.radius, len(valid)):
        _take_in_row(planes, valid, densities, near, y + near.radius)
        for x in range(0, planes.shape[2] if y >= 0 else 0, LANES):
            own = total = zero = simd.splat(0, out)
            name = simd.load(shown, y * shown.shape[1] + x)
            for label in range(len(near.scores)):
                odds = _posterior(near, label, y, x)
                own, total = own + simd.where(name == names[label], odds, zero), total + odds
            simd.store(out, y * out.shape[1] + x, own / simd.maximum(total, 1e-30))


@helper
def _take_in_row(
    planes: Array, valid: Array, densities: Densities, near: Neighborhood, y: int
) -> None:
    """Put a row's chances into the ring, and add up the ring from its oldest row on."""
    side, (classes, length) = 2 * near.radius + 1, near.sums.shape
    chances = near.chances[y % side]
    if y < len(valid):
        for first in range(0, valid.shape[1], BLOCK):
            _standardize(planes, densities, near.block, y * planes.shape[2] + first)
            score_block(near.block, near.dimensions, densities, near.scores, 0)
            _store_chances(near, valid[y, first:], chances, LANES + first)
    else:
        for at in range(0, chances.size, LANES):
            simd.store(chances, at, simd.splat(0, chances))
    for at in range(0, classes * length, LANES):
        total = simd.load(near.chances, (y + 1) % side * classes * length + at)
        for row in range(2, side + 1):
            total = total + simd.load(near.chances, (y + row) % side * classes * length + at)
        simd.store(near.sums, at, total)


@helper
def _standardize(planes: Array, densities: Densities, block: Array, first: int) -> None:
    """A block may run on into the next row, but not past the last."""
    _, height, width = planes.shape
    for axis in range(len(planes)):
        origin, scale = densities.origin[axis], densities.scales[axis]
        if first + BLOCK <= height * width:
            for at in range(0, BLOCK, LANES):
                values = simd.load(planes, axis * height * width + first + at)
                steps = simd.convert(values, densities.origin) - origin
                simd.store(block, axis * BLOCK + at, steps * scale)
        else:
            for at in range(first, height * width):
                block[axis, at - first] = (planes[axis, at // width, at % width] - origin) * scale


@helper
def _store_chances(near: Neighborhood, valid: Array, chances: Array, first: int) -> None:
    """A block's scores as probabilities, and 0 where there is no data."""
    scores = near.scores
    for at in range(0, BLOCK, LANES):
        best, total = simd.load(scores, at), simd.splat(0, scores)
        for label in range(1, len(scores)):
            best = simd.maximum(best, simd.load(scores, label * BLOCK + at))
        for label in range(len(scores)):
            gap = (simd.load(scores, label * BLOCK + at) - best) * (near.temper / 2**SQUARINGS)
            odds = simd.maximum(1 + gap, LEAST_BASE)
            for _ in range(SQUARINGS):
                odds = odds * odds
            simd.store(scores, label * BLOCK + at, odds)
            total = total + odds
        share = simd.convert(simd.load(valid, at), scores) / total
        for label in range(len(scores)):
            odds = simd.load(scores, label * BLOCK + at)
            simd.store(chances, label * chances.shape[1] + first + at, odds * share)


@helper
def _posterior(near: Neighborhood, label: int, y: int, x: int) -> Lanes:
    """Up to a factor for each pixel."""
    at = label * near.sums.shape[1] + LANES + x
    support = simd.splat(near.floor, near.sums)
    for step in range(-near.radius, near.radius + 1):
        support = support + simd.load(near.sums, at + step)
    odds = simd.load(near.chances, y % (2 * near.radius + 1) * near.sums.size + at)
    for _ in range(SUPPORT_POWER):
        odds = odds * support
    return odds
