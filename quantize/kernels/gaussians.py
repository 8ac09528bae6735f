"""Fitting Gaussians to points, and scoring points under them.

No product is fused and nothing goes through BLAS, whose rounding varies with the thread count.
Points come as planes: a row for each dimension, with a length that is a multiple of BLOCK.
"""

import math
from typing import NamedTuple

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.loader import helper, kernel
from quantize.kernels.simd import LANES, Lanes

BLOCK = 4 * LANES
# The score of a point too far away to measure. It is finite, so scores can be subtracted.
LOWEST_SCORE = -1e30


class Densities(NamedTuple):
    """Gaussians laid out for scoring, in float32 on standardised columns."""

    origin: Array  # (dimensions,), float64
    scales: Array  # (dimensions,), float64
    whitening: Array  # (k, dimensions, dimensions), lower triangles
    offsets: Array  # (k, dimensions): minus the whitened means
    peaks: Array  # (k,): the score at each mean
    owners: Array  # (k,): the class of each Gaussian


@kernel
def add_up_scatter(planes: Array, weights: Array, mean: Array, steps: Array, sums: Array) -> None:
    """Add the weighted products of the steps from `mean` to the lower triangle of `sums`.

    `steps` is scratch of the shape (dimensions, BLOCK).
    """
    for first in range(0, planes.shape[1], BLOCK):
        u, v = simd.load(weights, first), simd.load(weights, first + LANES)
        w, x = simd.load(weights, first + 2 * LANES), simd.load(weights, first + 3 * LANES)
        if simd.largest(u + v + w + x) == 0:
            continue
        for row in range(len(planes)):
            own = steps[row]
            for offset in range(0, BLOCK, LANES):
                values = simd.convert(simd.load(planes[row], first + offset), steps)
                simd.store(own, offset, values - mean[row])
            a, b = u * simd.load(own, 0), v * simd.load(own, LANES)
            c, d = w * simd.load(own, 2 * LANES), x * simd.load(own, 3 * LANES)
            for column in range(row + 1):
                other = steps[column]
                low = a * simd.load(other, 0) + b * simd.load(other, LANES)
                high = c * simd.load(other, 2 * LANES) + d * simd.load(other, 3 * LANES)
                sums[row, column] += simd.total(low + high)


@kernel
def invert_cholesky(covariance: Array, factor: Array, inverse: Array) -> int:
    """Write the lower triangles of Cholesky's factor and its inverse; 0 if there is none."""
    for row in range(len(covariance)):
        for column in range(row + 1):
            rest = covariance[row, column]
            for earlier in range(column):
                rest -= factor[row, earlier] * factor[column, earlier]
            if column < row:
                factor[row, column] = rest / factor[column, column]
            elif rest > 0:
                factor[row, row] = math.sqrt(rest)
            else:
                return 0
        for column in range(row + 1):
            rest = 1.0 if column == row else 0.0
            for between in range(column, row):
                rest -= factor[row, between] * inverse[between, column]
            inverse[row, column] = rest / factor[row, row]
    return 1


@helper
def score_block(
    block: Array, dimensions: int, densities: Densities, scores: Array, first: int
) -> None:
    """From `first` on, write each class's score for a block of standardised points."""
    _, _, whitening, offsets, peaks, owners = densities
    zero, length = simd.splat(0, block), scores.shape[1]
    for label in range(len(scores)):
        for offset in range(0, BLOCK, LANES):
            simd.store(scores, label * length + first + offset, zero + LOWEST_SCORE)
    for gaussian in range(len(peaks)):
        to_a = to_b = to_c = to_d = zero
        for row in range(dimensions):
            # Four independent sets of lanes keep the processor's pipelines full.
            a = b = c = d = zero + offsets[gaussian, row]
            for axis in range(row + 1):
                at, factor = axis * BLOCK, whitening[gaussian, row, axis]
                a = a + simd.load(block, at) * factor
                b = b + simd.load(block, at + LANES) * factor
                c = c + simd.load(block, at + 2 * LANES) * factor
                d = d + simd.load(block, at + 3 * LANES) * factor
            to_a, to_b, to_c, to_d = to_a + a * a, to_b + b * b, to_c + c * c, to_d + d * d
        own, peak = owners[gaussian] * length + first, peaks[gaussian]
        _keep_higher(scores, own, peak, to_a)
        _keep_higher(scores, own + LANES, peak, to_b)
        _keep_higher(scores, own + 2 * LANES, peak, to_c)
        _keep_higher(scores, own + 3 * LANES, peak, to_d)


@helper
def _keep_higher(scores: Array, at: int, peak: float, distance: Lanes) -> None:
    score = peak - 0.5 * simd.minimum(distance, -2 * LOWEST_SCORE)
    simd.store(scores, at, simd.maximum(score, simd.load(scores, at)))


@kernel
def score_planes(
    planes: Array, densities: Densities, block: Array, scores: Array, labels: Array
) -> None:
    """Write each class's score, that of its best Gaussian, and the first class with the highest.

    `block` is float32 scratch of the shape (dimensions, BLOCK).
    """
    origin, scales = densities.origin, densities.scales
    for first in range(0, planes.shape[1], BLOCK):
        for offset in range(0, BLOCK, LANES):
            for axis in range(len(planes)):
                values = simd.convert(simd.load(planes[axis], first + offset), origin)
                simd.store(block[axis], offset, (values - origin[axis]) * scales[axis])
        score_block(block, len(planes), densities, scores, first)
        for at in range(first, first + BLOCK, LANES):
            best, winner = simd.load(scores[0], at), simd.splat(0, labels)
            for label in range(1, len(scores)):
                score = simd.load(scores[label], at)
                best, winner = simd.maximum(best, score), simd.where(best < score, label, winner)
            simd.store(labels, at, winner)
