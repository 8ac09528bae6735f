"""A quick pass with exactly the labels of a careful one.

Centres are ranked by float32 dot products, with a bound on their rounding error. Only a point
whose two best lie within that bound is measured carefully, and only one that changes cluster
touches the sums.
"""

from typing import NamedTuple

import numpy as np

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.loader import float32, helper, kernel, uint32
from quantize.kernels.jit.processor import MANY_REGISTERS
from quantize.kernels.nearest import BLOCK, squared_distances
from quantize.kernels.simd import LANES, Lanes

CENTERS_AT_ONCE = 4
Ranking = tuple[Lanes, Lanes, Lanes]  # the best score, the second best, and the best's label


class Screen(NamedTuple):
    columns: Array  # (dimensions, k padded with infinity): the centres, for careful distances
    origin: Array  # near the middle of the points, in their type
    directions: Array  # float32 (groups, dimensions, CENTERS_AT_ONCE): origin less each centre
    offsets: Array  # float32 (groups, CENTERS_AT_ONCE): half its squared length; padded with inf
    error_per_length: float  # scores are right to this times a point's distance from the origin,
    error: float  # plus this


class Batch(NamedTuple):
    values: Array  # blocks
    size: int  # the points, without padding
    weights: Array  # empty if all are 1
    before: Array  # the labels of the last pass
    labels: Array
    changes: Array  # (k, dimensions + 2): to the weighted sums, the weight and the count
    scratch: Array  # float32 (2, dimensions, LANES)
    row: Array  # scratch for one point


@helper
def ranked(ranking: Ranking, score: Lanes, label: int) -> Ranking:
    best, second, labels = ranking
    second = simd.minimum(second, simd.maximum(best, score))
    return simd.minimum(best, score), second, simd.where(score < best, label, labels)


@helper
def _rank(screen: Screen, batch: Batch, upcoming: int, step: int) -> tuple[Ranking, Ranking]:
    """Rank the points in the scratch space, while fetching those at the offset `upcoming`."""
    points, others, labels = batch.scratch[0], batch.scratch[1], batch.labels
    zero = simd.splat(0, points)
    left = right = zero + np.inf, zero + np.inf, simd.splat(0, labels)
    for group in range(len(screen.offsets)):
        offsets, directions = screen.offsets[group], screen.directions[group]
        a0 = b0 = zero + offsets[0]
        a1 = b1 = zero + offsets[1]
        a2 = b2 = zero + offsets[2]
        a3 = b3 = zero + offsets[3]
        for axis in range(len(points)):
            a, b = simd.load(points, axis * LANES), simd.load(others, axis * LANES)
            four = directions[axis]
            simd.prefetch(batch.values, upcoming + (group * len(points) + axis) * step)
            a0, b0 = simd.add_product(a0, a, four[0]), simd.add_product(b0, b, four[0])
            a1, b1 = simd.add_product(a1, a, four[1]), simd.add_product(b1, b, four[1])
            a2, b2 = simd.add_product(a2, a, four[2]), simd.add_product(b2, b, four[2])
            a3, b3 = simd.add_product(a3, a, four[3]), simd.add_product(b3, b, four[3])
        first = group * CENTERS_AT_ONCE
        left, right = ranked(left, a0, first), ranked(right, b0, first)
        left, right = ranked(left, a1, first + 1), ranked(right, b1, first + 1)
        left, right = ranked(left, a2, first + 2), ranked(right, b2, first + 2)
        left, right = ranked(left, a3, first + 3), ranked(right, b3, first + 3)
    return left, right


@helper
def careful_label(point: Array, columns: Array) -> int:
    label, least = 0, np.inf
    for first in range(0, columns.shape[1], LANES):
        distances = squared_distances(columns, first, point)
        nearest = simd.smallest(distances)
        if nearest < least:
            label, least = first + simd.lowest_bit(simd.bits(distances == nearest)), nearest
    return label


@helper
def _store_labels(batch: Batch, screen: Screen, first: int, ranking: Ranking, length: Lanes) -> int:
    """Store one set of lanes' labels and update the sums; return how many were in doubt."""
    best, second, labels = ranking
    simd.store(batch.labels, first, labels)
    margin = simd.sqrt(length) * float32(screen.error_per_length) + float32(screen.error)
    doubtful = simd.bits(second - best <= margin)
    pending, doubts = doubtful | simd.bits(labels != simd.load(batch.before, first)), 0
    while pending:
        lane, pending = simd.lowest_bit(pending), pending & pending - 1
        point = first + lane
        if point >= batch.size:
            break
        row, values = batch.row, batch.values[first // BLOCK]
        weight = batch.weights[point] if len(batch.weights) else 1.0
        for axis in range(len(row)):
            row[axis] = values[axis, uint32(point % BLOCK)]
        if doubtful >> lane & 1:
            batch.labels[point], doubts = careful_label(row, screen.columns), doubts + 1
        if batch.labels[point] != batch.before[point]:
            _add(batch.changes[batch.labels[point]], row, weight)
            _add(batch.changes[batch.before[point]], row, -weight)
    return doubts


@helper
def _add(totals: Array, row: Array, weight: float) -> None:
    for axis in range(len(row)):
        totals[axis] += weight * row[axis]
    totals[len(row)] += weight
    totals[len(row) + 1] += (weight > 0) - (weight < 0)


@kernel
def screen_blocks(batch: Batch, screen: Screen) -> int:
    """Label a batch and note the changes to the sums; return how many points were in doubt."""
    doubts, points, others = 0, batch.scratch[0], batch.scratch[1]
    # Fetching is spread over the whole ranking, because a burst of it stalls the processor.
    step = -(-(1 + MANY_REGISTERS) * LANES // len(screen.offsets))
    for first in range(0, len(batch.values) * BLOCK, 2 * LANES):
        values = batch.values[first // BLOCK]
        left = right = simd.splat(0, points)
        for axis in range(len(points)):
            at, origin = axis * BLOCK + first % BLOCK, screen.origin[axis]
            a = simd.convert(simd.load(values, at) - origin, points)
            b = simd.convert(simd.load(values, at + LANES) - origin, points)
            simd.store(points, axis * LANES, a)
            simd.store(others, axis * LANES, b)
            left, right = simd.add_product(left, a, a), simd.add_product(right, b, b)
        upcoming = (first + BLOCK) * len(points)
        if MANY_REGISTERS:
            rankings = _rank(screen, batch, upcoming, step)
        else:  # Each call is compiled for just the half that is used.
            later = upcoming + len(points) * LANES
            rankings = _rank(screen, batch, upcoming, step)[0], _rank(screen, batch, later, step)[1]
        doubts += _store_labels(batch, screen, first, rankings[0], left)
        doubts += _store_labels(batch, screen, first + LANES, rankings[1], right)
    return doubts
