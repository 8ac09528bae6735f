"""Screening for points of many columns, whose passes are limited by memory.

It ranks a copy in 16-bit whole numbers, which is half as large as float32 and multiplies twice as
fast. Each point has a unit of its own and a known rounding error. As in `screen`, a point whose
two best centres lie within the bound on that error is measured carefully.
"""

import math
from typing import NamedTuple

import numpy as np

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.loader import float32, helper, kernel, uint32
from quantize.kernels.jit.processor import MANY_REGISTERS
from quantize.kernels.screen import CENTERS_AT_ONCE, Ranking, careful_label, ranked
from quantize.kernels.simd import LANES, Lanes

# In units, the most that a vector's length and any of its values may be. With room for rounding,
# a dot product then fits into 32 bits, and a value into 16.
LONGEST, LARGEST = 45_000, 32_000
# More columns could lengthen a vector by more than that room, when each is rounded.
MOST_COLUMNS = 1 << 20
# More than any step whose square vanishes in float32.
LEAST_STEP = 1e-18

Flags = tuple[int, int]  # each with a bit for each lane


class Codes(NamedTuple):
    """Points less an origin, in whole units. They are padded to twice the lanes."""

    pairs: Array  # int32 (points / LANES, pairs of columns, LANES)
    units: Array  # float32
    errors: Array  # float32: the length of what rounding took away


class WideScreen(NamedTuple):
    columns: Array  # (dimensions, k padded with infinity): the centres, for careful distances
    pairs: Array  # int32 (groups, pairs of columns, CENTERS_AT_ONCE): origin less each centre
    unit: float  # of those pairs
    offsets: Array  # float32 (groups, CENTERS_AT_ONCE): half its squared length; padded with inf
    per_error: float  # two scores differ by what they should, to this times a point's error,
    per_unit: float  # plus this times its unit,
    error: float  # plus this


class WideBatch(NamedTuple):
    rows: Array
    codes: Codes
    weights: Array
    before: Array  # the labels of the last pass
    labels: Array
    changes: Array  # (k, dimensions + 2): to the weighted sums, the weight and the count


@kernel
def encode_rows(
    rows: Array, origin: Array, steps: Array, whole: Array, words: Array, codes: Codes
) -> None:
    """Fill `codes` from rows of at least LANES columns.

    `steps` (float32 zeros) and `whole` (int16) are scratch space for a row in whole lanes, and
    `words` is `whole` seen as int32.
    """
    columns, zero = rows.shape[1], simd.splat(0, steps)
    for point in range(len(codes.units)):
        row = rows[min(point, len(rows) - 1)]
        for start in range(0, columns, LANES):
            at = min(start, columns - LANES)
            simd.store(steps, at, simd.load(row, at) - simd.load(origin, at))
        squares = sizes = lost = zero
        for at in range(0, columns, LANES):
            step = simd.load(steps, at)
            squares, sizes = squares + step * step, simd.maximum(sizes, step * step)
        unit = max(simd.total(squares) / LONGEST**2, simd.largest(sizes) / LARGEST**2)
        codes.units[point] = math.sqrt(unit) + LEAST_STEP
        scale = float32(1) / codes.units[point]
        for at in range(0, columns, LANES):
            exact = simd.load(steps, at) * scale
            # Converting drops the fraction, so it rounds only what has been made positive.
            rounded = simd.convert(exact + (LARGEST + 1.5), words) - (LARGEST + 1)
            simd.store(whole, at, rounded)
            rest = exact - simd.convert(rounded, steps)
            lost = lost + rest * rest
        codes.errors[point] = math.sqrt(simd.total(lost)) * codes.units[point]
        pairs, lane = codes.pairs[uint32(point // LANES)], uint32(point % LANES)
        for pair in range(len(pairs)):
            pairs[pair, lane] = words[pair]


@helper
def _rank(screen: WideScreen, batch: WideBatch, first: int, ahead: int) -> tuple[Ranking, Ranking]:
    """Rank two sets of lanes, while fetching the set or sets that lie so many points ahead."""
    pairs, units, _ = batch.codes
    points, others = pairs[first // LANES], pairs[first // LANES + 1]
    scale = simd.load(units, first) * screen.unit
    other_scale = simd.load(units, first + LANES) * screen.unit
    zero, never = simd.splat(0, pairs), simd.splat(np.inf, units)
    left = right = never, never, simd.splat(0, batch.labels)
    upcoming = (first + ahead) * len(points)
    # Fetching is spread over the whole ranking, because a burst of it stalls the processor.
    step = -(-(1 + MANY_REGISTERS) * LANES // len(screen.offsets))
    for group in range(len(screen.offsets)):
        offsets, directions = screen.offsets[group], screen.pairs[group]
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = zero
        for pair in range(len(points)):
            a, b = simd.load(points, pair * LANES), simd.load(others, pair * LANES)
            four = directions[pair]
            simd.prefetch(pairs, upcoming + (group * len(points) + pair) * step)
            a0, b0 = simd.add_pairs(a0, a, four[0]), simd.add_pairs(b0, b, four[0])
            a1, b1 = simd.add_pairs(a1, a, four[1]), simd.add_pairs(b1, b, four[1])
            a2, b2 = simd.add_pairs(a2, a, four[2]), simd.add_pairs(b2, b, four[2])
            a3, b3 = simd.add_pairs(a3, a, four[3]), simd.add_pairs(b3, b, four[3])
        left = _ranked_four(left, (a0, a1, a2, a3), scale, offsets, group)
        right = _ranked_four(right, (b0, b1, b2, b3), other_scale, offsets, group)
    return left, right


@helper
def _ranked_four(
    ranking: Ranking, products: tuple[Lanes, ...], scale: Lanes, offsets: Array, group: int
) -> Ranking:
    for at in range(CENTERS_AT_ONCE):
        score = simd.convert(products[at], offsets) * scale + offsets[at]
        ranking = ranked(ranking, score, group * CENTERS_AT_ONCE + at)
    return ranking


@helper
def _store_labels(batch: WideBatch, screen: WideScreen, first: int, ranking: Ranking) -> Flags:
    """Store one set of lanes' labels, and tell which are in doubt and which seem to be new."""
    best, second, labels = ranking
    simd.store(batch.labels, first, labels)
    margin = simd.load(batch.codes.errors, first) * screen.per_error + screen.error
    margin = margin + simd.load(batch.codes.units, first) * screen.per_unit
    return simd.bits(second - best <= margin), simd.bits(labels != simd.load(batch.before, first))


@helper
def _fetch_rows(rows: Array, first: int, wanted: int) -> None:
    while wanted:
        start, wanted = (first + simd.lowest_bit(wanted)) * rows.shape[1], wanted & wanted - 1
        for at in range(0, rows.shape[1], LANES):
            simd.prefetch(rows, start + at)


@helper
def _settle(batch: WideBatch, screen: WideScreen, first: int, doubtful: int, pending: int) -> None:
    """Measure the points that are in doubt, and update the sums for those that moved."""
    while pending:
        lane, pending = simd.lowest_bit(pending), pending & pending - 1
        point = first + lane
        if point >= len(batch.rows):
            break
        row, weight = batch.rows[point], batch.weights[point]
        if doubtful >> lane & 1:
            batch.labels[point] = careful_label(row, screen.columns)
        if batch.labels[point] != batch.before[point]:
            for label, share in ((batch.labels[point], weight), (batch.before[point], -weight)):
                _add_row(batch.changes[label], row, share)
                batch.changes[label, -1] += (share > 0) - (share < 0)


@helper
def _add_row(totals: Array, row: Array, weight: float) -> None:
    whole = len(row) // LANES * LANES
    for at in range(0, whole, LANES):
        simd.store(
            totals, at, simd.load(totals, at) + simd.convert(simd.load(row, at), totals) * weight
        )
    for axis in range(whole, len(row)):
        totals[uint32(axis)] += weight * row[uint32(axis)]
    totals[len(row)] += weight


@kernel
def screen_codes(batch: WideBatch, screen: WideScreen) -> int:
    """Label a batch and note the changes to the sums; return how many points were in doubt."""
    doubts = doubtful = pending = 0
    for first in range(0, len(batch.codes.units) + 1, 2 * LANES):
        # The rows that a turn needs are read in the next, by when they have arrived.
        earlier = doubtful, pending
        if first < len(batch.codes.units):
            if MANY_REGISTERS:
                left, right = _rank(screen, batch, first, 4 * LANES)
            else:  # Each call is compiled for just the half that is used.
                left = _rank(screen, batch, first, 4 * LANES)[0]
                right = _rank(screen, batch, first, 5 * LANES)[1]
            low = _store_labels(batch, screen, first, left)
            high = _store_labels(batch, screen, first + LANES, right)
            doubtful = low[0] | high[0] << LANES
            pending = doubtful | low[1] | high[1] << LANES
            doubts += simd.count_bits(doubtful)
            _fetch_rows(batch.rows, first, pending)
        _settle(batch, screen, first - 2 * LANES, earlier[0], earlier[1])
    return doubts


@kernel
def add_up_rows(
    rows: Array, weights: Array, labels: Array, centers: Array, distances: Array, totals: Array
) -> None:
    """Measure each row against its own centre, and add it to `totals` as `add_up_clusters` does."""
    whole = rows.shape[1] // LANES * LANES
    for point in range(len(rows)):
        row, center, squares = rows[point], centers[labels[point]], simd.splat(0, centers)
        for at in range(0, whole, LANES):
            simd.prefetch(rows, (point + 4) * len(row) + at)
            step = simd.convert(simd.load(row, at), centers) - simd.load(center, at)
            squares = squares + step * step
        distance = simd.total(squares)
        for axis in range(whole, len(row)):
            distance += (row[uint32(axis)] - center[uint32(axis)]) ** 2
        distances[point] = distance
        _add_row(totals[labels[point]], row, weights[point])
        totals[labels[point], -1] += weights[point] * distance
