"""The nearest-centre search, and the sums that give each cluster its next centre.

Distances are sums of squared differences, taken in the centres' type and never by dot product,
so they stay accurate far from the origin and round alike on every processor.
"""

from typing import NamedTuple

import numpy as np

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.arguments import Fixed
from quantize.kernels.jit.loader import helper, kernel, uint32
from quantize.kernels.simd import LANES, Lanes

BLOCK = 4 * LANES
# From so many points of a block in one cluster, adding them in lanes is quicker than one by one.
MANY_MEMBERS = 6
# After so many clusters with fewer, the rest of a block is taken to be scattered too.
MOST_SCATTERED = 3


class Blocks(NamedTuple):
    """Points in blocks, each stored column by column and padded with its last point."""

    values: Array  # (blocks, dimensions, BLOCK)
    boxes: Array  # (blocks, dimensions, 2): the lowest and highest value


SQUARED, ABSOLUTE, CAPPED = range(3)


class Distance(NamedTuple):
    """What each column adds: its squared step, its absolute step, or a squared step up to a cap."""

    term: Fixed = Fixed(SQUARED)
    caps: Array = np.empty(0)


class Search(NamedTuple):
    """Centres laid out for searching, and one thread's scratch space."""

    distance: Distance
    centers: Array  # (k, dimensions)
    columns: Array  # (dimensions, k rounded up to whole lanes), padded with infinity
    gaps: Array  # scratch, one for each padded centre
    candidates: Array  # scratch, int32, likewise


@kernel
def pack_blocks(points: Array, blocks: Blocks) -> None:
    """Fill `blocks` from rows of points."""
    values, boxes = blocks
    count, dimensions = points.shape
    for block in range(len(values)):
        rows = points[block * BLOCK :]
        filled = min(BLOCK, count - block * BLOCK)
        for axis in range(dimensions):
            column = values[block, axis]
            for row in range(filled):
                column[row] = rows[row, axis]
            for row in range(filled, BLOCK):
                column[row] = column[filled - 1]
            _fill_box(column, boxes[block, axis])


@kernel
def pack_planes(planes: Array, start: int, blocks: Blocks) -> None:
    """Fill `blocks` from a plane for each dimension, whose length is a multiple of BLOCK."""
    for block in range(len(blocks.values)):
        for axis in range(len(planes)):
            column, first = blocks.values[block, axis], start + block * BLOCK
            for offset in range(0, BLOCK, LANES):
                simd.store(column, offset, simd.load(planes[axis], first + offset))
            _fill_box(column, blocks.boxes[block, axis])


@helper
def _fill_box(column: Array, box: Array) -> None:
    low = high = simd.load(column, 0)
    for offset in range(LANES, BLOCK, LANES):
        lanes = simd.load(column, offset)
        low, high = simd.minimum(low, lanes), simd.maximum(high, lanes)
    box[0], box[1] = simd.smallest(low), simd.largest(high)


@helper
def squared_distances(columns: Array, first: int, point: Array) -> Lanes:
    """From one point to the lanes of others that start at `first`, held a row for each axis."""
    total = simd.splat(0, columns)
    for axis in range(len(point)):
        step = simd.load(columns, axis * columns.shape[1] + first) - point[axis]
        total = total + step * step
    return total


@helper
def _term(step: Lanes, distance: Distance, axis: int) -> Lanes:
    if distance.term == ABSOLUTE:
        return simd.maximum(step, 0 - step)
    return (
        simd.minimum(step * step, distance.caps[axis]) if distance.term == CAPPED else step * step
    )


@helper
def _low_bits(count: int) -> int:
    """From 1 to 64 set bits. The usual `(1 << count) - 1` would overflow."""
    return ~(-2 << count - 1)


@helper
def _without_lowest(bits: int) -> int:
    """Clear the lowest set bit. `bits & bits - 1` would overflow on a lone sign bit."""
    return bits ^ 1 << simd.lowest_bit(bits)


@helper
def _list_candidates(box: Array, search: Search) -> int:
    """List, in order, the centres that could be nearest to some point in the box."""
    distance, _, columns, gaps, candidates = search
    width = columns.shape[1]
    reach = simd.splat(np.inf, columns)
    for first in range(0, width, LANES):
        nearest = furthest = simd.splat(0, columns)
        for axis in range(len(box)):
            centers = simd.load(columns, axis * width + first)
            below, above = box[axis, 0] - centers, centers - box[axis, 1]
            near, far = simd.maximum(simd.maximum(below, above), 0), simd.minimum(below, above)
            nearest = nearest + _term(near, distance, axis)
            furthest = furthest + _term(far, distance, axis)
        simd.store(gaps, first, nearest)
        reach = simd.minimum(reach, furthest)
    # One centre is within this reach of the whole box, so none beyond it can win.
    limit = simd.smallest(reach)
    count = 0
    # Sixty-four at a time, since each loop over bits ends at a place that cannot be predicted.
    for first in range(0, len(search.centers), 64):
        found, rest = 0, min(64, len(search.centers) - first)
        for at in range(0, rest, LANES):
            found |= simd.bits(simd.load(gaps, first + at) <= limit) << at
        found &= _low_bits(rest)
        while found:
            candidates[uint32(count)] = first + simd.lowest_bit(found)
            count += 1
            found = _without_lowest(found)
    return count


@helper
def _term_of(column: Array, part: int, center: Array, axis: int, distance: Distance) -> Lanes:
    step = simd.convert(simd.load(column, part * LANES), center) - center[axis]
    return _term(step, distance, axis)


@helper
def _keep_nearer(best: tuple[Lanes, Lanes], distance: Lanes, label: int) -> tuple[Lanes, Lanes]:
    return simd.minimum(distance, best[0]), simd.where(distance < best[0], label, best[1])


@kernel
def assign_blocks(blocks: Blocks, search: Search, labels: Array, distances: Array) -> None:
    """Write each point's nearest centre, the lowest on a tie, and its distance."""
    for block in range(len(blocks.values)):
        values = blocks.values[block]
        zero = simd.splat(0, search.centers)
        # Four independent sets of lanes keep the processor's pipelines full.
        a = b = c = d = zero + np.inf, simd.splat(0, labels)
        for position in range(_list_candidates(blocks.boxes[block], search)):
            label = search.candidates[position]
            center = search.centers[uint32(label)]
            to_a = to_b = to_c = to_d = zero
            for axis in range(len(values)):
                column = values[axis]
                to_a = to_a + _term_of(column, 0, center, axis, search.distance)
                to_b = to_b + _term_of(column, 1, center, axis, search.distance)
                to_c = to_c + _term_of(column, 2, center, axis, search.distance)
                to_d = to_d + _term_of(column, 3, center, axis, search.distance)
            a, b = _keep_nearer(a, to_a, label), _keep_nearer(b, to_b, label)
            c, d = _keep_nearer(c, to_c, label), _keep_nearer(d, to_d, label)
        for part, best in enumerate((a, b, c, d)):
            simd.store(distances, block * BLOCK + part * LANES, best[0])
            simd.store(labels, block * BLOCK + part * LANES, best[1])


@kernel
def measure_to_own(values: Array, centers: Array, labels: Array, distances: Array) -> None:
    """Write each point's squared distance to the centre that it is labelled with."""
    for block in range(len(values)):
        columns = values[block]
        # Four sums at a time keep the pipelines full, and each is added up as in a search.
        for row in range(0, BLOCK, 4):
            own, out = labels[block * BLOCK + row :], distances[block * BLOCK + row :]
            a, b = centers[uint32(own[0])], centers[uint32(own[1])]
            c, d = centers[uint32(own[2])], centers[uint32(own[3])]
            to_a = to_b = to_c = to_d = 0.0
            for axis in range(len(columns)):
                four = columns[axis, row:]
                to_a, to_b = to_a + (four[0] - a[axis]) ** 2, to_b + (four[1] - b[axis]) ** 2
                to_c, to_d = to_c + (four[2] - c[axis]) ** 2, to_d + (four[3] - d[axis]) ** 2
            out[0], out[1], out[2], out[3] = to_a, to_b, to_c, to_d


@kernel
def measure_pairs(values: Array, distance: Distance, others: Array, out: Array) -> None:
    """Fill a row of `out` for each of `others` with its distances to the points in the blocks."""
    for block in range(len(values)):
        for row in range(len(others)):
            for part in range(BLOCK // LANES):
                total = simd.splat(0, others)
                for axis in range(others.shape[1]):
                    total = total + _term_of(values[block, axis], part, others[row], axis, distance)
                simd.store(out[row], block * BLOCK + part * LANES, total)


@kernel
def add_up_clusters(
    values: Array, weights: Array, labels: Array, distances: Array, totals: Array
) -> None:
    """Add each point to its cluster's row of `totals`: weighted sums, then weight, then error."""
    dimensions = values.shape[1]
    for block in range(len(values)):
        columns, first = values[block], block * BLOCK
        own, masses, errors = labels[first:], weights[first:], distances[first:]
        # `unseen` and `single` have a bit for each point: still to sort, and to add one by one.
        unseen, single, scattered = _low_bits(BLOCK), 0, 0
        while unseen and scattered < MOST_SCATTERED:
            label, members = own[simd.lowest_bit(unseen)], 0
            for at in range(0, BLOCK, LANES):
                members |= simd.bits(simd.load(own, at) == label) << at
            unseen &= ~members
            if simd.count_bits(members) < MANY_MEMBERS:
                single, scattered = single | members, scattered + 1
                continue
            cluster, zero = totals[uint32(label)], simd.splat(0, totals)
            a = simd.where(simd.load(own, 0) == label, simd.load(masses, 0), zero)
            b = simd.where(simd.load(own, LANES) == label, simd.load(masses, LANES), zero)
            c = simd.where(simd.load(own, 2 * LANES) == label, simd.load(masses, 2 * LANES), zero)
            d = simd.where(simd.load(own, 3 * LANES) == label, simd.load(masses, 3 * LANES), zero)
            for axis in range(dimensions):
                cluster[axis] += _weighted_total(columns[axis], a, b, c, d)
            cluster[dimensions] += simd.total(a + b + (c + d))
            cluster[dimensions + 1] += _weighted_total(errors, a, b, c, d)
        single |= unseen
        while single:
            row, single = uint32(simd.lowest_bit(single)), _without_lowest(single)
            weight, cluster = masses[row], totals[uint32(own[row])]
            for axis in range(dimensions):
                cluster[axis] += weight * columns[axis, row]
            cluster[dimensions] += weight
            cluster[dimensions + 1] += weight * errors[row]


@helper
def _weighted_total(column: Array, a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> float:
    low = a * simd.load(column, 0) + b * simd.load(column, LANES)
    return simd.total(low + (c * simd.load(column, 2 * LANES) + d * simd.load(column, 3 * LANES)))
