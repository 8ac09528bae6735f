"""The two ways to rank centres roughly: in float32, and for wide points in 16 bits."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import Assignment, PointSet, padded, point_span
from quantize.kernels.jit.loader import aligned_empty
from quantize.kernels.nearest import BLOCK
from quantize.kernels.screen import CENTERS_AT_ONCE, Batch, Screen, screen_blocks
from quantize.kernels.screen_wide import (
    LARGEST,
    LEAST_STEP,
    LONGEST,
    Codes,
    WideBatch,
    WideScreen,
    add_up_rows,
    encode_rows,
    screen_codes,
)
from quantize.kernels.simd import LANES
from quantize.running.parallel import for_each, ordered_map, spans

# Screening a batch is so quick that one call takes several.
BATCHES_AT_ONCE, WIDE_BATCHES_AT_ONCE = 3, 6
# The origin and the typical size of a value are medians over this many blocks, or rows.
SAMPLED = 64
# With fewer, a careful search is as quick as screening and then measuring.
FEWEST_CENTERS = 9
EPSILON = float(np.finfo(np.float32).eps)

# For each batch: the changes to the totals, and how many of its points were in doubt.
Changes = Iterator[tuple[Array, int]]


class NarrowScreener:
    """Ranks the points' own blocks by dot products in float32.

    In both screeners, `extent` and `typical` are about the most and the usual by which a value
    differs from `origin`.
    """

    # With more points in doubt than this share, careful passes are quicker.
    most_doubts = 0.1

    def __init__(self, points: PointSet) -> None:
        boxes = points.blocks.boxes
        some = boxes[:: max(1, len(boxes) // SAMPLED)].astype(np.float64)
        origin = np.median(some.mean(axis=2), axis=0)
        self.origin = origin.astype(points.rows.dtype)
        self.extent = np.abs(
            np.array([boxes.min(axis=0), boxes.max(axis=0)]) - origin[:, None]
        ).max()
        self.typical = np.median(np.abs(some - origin[:, None]).max(axis=(1, 2)))
        self._batches = spans(len(boxes), BATCHES_AT_ONCE * points.batches[0].stop)

    def speeds_up_measuring(self, points: PointSet, k: int) -> bool:
        return k >= FEWEST_CENTERS and points.precision == np.float64

    def measure(self, points: PointSet, centers: Array, labels: Array) -> Assignment:
        return points.assign(centers, labels)

    def relabel(self, points: PointSet, centers: Array, before: Array, labels: Array) -> Changes:
        (k, columns), steps = centers.shape, self.origin - centers
        halves = np.square(steps).sum(axis=1) / 2
        # Each of two scores has a rounding for each dimension, and a few from the conversions.
        rounding = EPSILON * (columns + 6)
        screen = Screen(
            columns=padded(centers.T, np.inf),
            origin=self.origin,
            directions=_grouped(steps.astype(np.float32), 0),
            offsets=_grouped(halves.astype(np.float32), np.inf),
            error_per_length=rounding * float(np.sqrt(2 * halves.max())),
            error=rounding * float(halves.max()) + 1e-35,
        )

        def screen_batch(at: slice) -> tuple[Array, int]:
            span, changes = point_span(at), np.zeros((k, columns + 2))
            scratch = aligned_empty((2, columns, LANES), np.float32)
            row = aligned_empty((columns,), float)
            weights = points.weights[span if points.is_weighted else slice(0)]
            inputs = points.blocks.values[at], len(points.weights[span]), weights, before[span]
            batch = Batch(*inputs, labels[span], changes, scratch, row)
            return changes, screen_blocks(batch, screen)

        return ordered_map(screen_batch, self._batches)


class WideScreener:
    """Ranks a copy of the points in 16-bit whole numbers, and needs no blocks."""

    most_doubts = 0.3

    def __init__(self, points: PointSet) -> None:
        rows, (count, columns) = points.rows, points.rows.shape
        self.origin = np.median(rows[:: max(1, count // SAMPLED)], axis=0)
        size = points.batches[-1].stop * BLOCK
        pairs = aligned_empty((size // LANES, (columns + 1) // 2, LANES), np.int32)
        units, errors = np.empty((2, size), np.float32)
        self._batches = [
            (at, Codes(pairs[at.start // LANES : at.stop // LANES], units[at], errors[at]))
            for at in spans(size, WIDE_BATCHES_AT_ONCE * points.batches[0].stop * BLOCK)
        ]

        def encode(batch: tuple[slice, Codes]) -> None:
            steps = padded(np.zeros(columns, np.float32), 0)
            whole = np.empty(len(steps), np.int16)
            encode_rows(rows[batch[0]], self.origin, steps, whole, whole.view(np.int32), batch[1])

        for_each(encode, self._batches)
        sizes = units[:: max(1, count // SAMPLED)]
        self.extent, self.typical = LARGEST * float(units.max()), LARGEST * float(np.median(sizes))

    def speeds_up_measuring(self, points: PointSet, k: int) -> bool:
        return True

    def measure(self, points: PointSet, centers: Array, labels: Array) -> Assignment:
        distances, centers = np.empty(len(points)), np.ascontiguousarray(centers, np.float64)

        def add_up(at: slice) -> Array:
            totals = np.zeros((len(centers), centers.shape[1] + 2))
            add_up_rows(
                points.rows[at], points.weights[at], labels[at], centers, distances[at], totals
            )
            return totals

        totals = reduce(np.add, ordered_map(add_up, (at for at, _ in self._batches)))
        return Assignment.of(labels[: len(points)], distances, totals)

    def relabel(self, points: PointSet, centers: Array, before: Array, labels: Array) -> Changes:
        screen = _wide_screen(centers, self.origin - centers)

        def screen_batch(part: tuple[slice, Codes]) -> tuple[Array, int]:
            (at, codes), changes = part, np.zeros((len(centers), centers.shape[1] + 2))
            batch = WideBatch(
                points.rows[at], codes, points.weights[at], before[at], labels[at], changes
            )
            return changes, screen_codes(batch, screen)

        return ordered_map(screen_batch, self._batches)


Screener = NarrowScreener | WideScreener


def _wide_screen(centers: Array, steps: Array) -> WideScreen:
    halves = np.square(steps).sum(axis=1) / 2
    length = float(np.sqrt(2 * halves.max()))
    unit = max(length / LONGEST, float(np.abs(steps).max()) / LARGEST, LEAST_STEP)
    rounded = np.rint(steps / unit)
    lost = float(np.sqrt(np.square(steps - rounded * unit).sum(axis=1).max()))
    whole = np.zeros((len(steps), steps.shape[1] + steps.shape[1] % 2), np.int16)
    whole[:, : steps.shape[1]] = rounded
    # By Cauchy and Schwarz, a score is off by at most each side's rounding times the other's
    # length. Two scores are compared, and float32 adds a little to each.
    twice = 2.02 + EPSILON * steps.shape[1]
    return WideScreen(
        columns=padded(centers.T, np.inf),
        pairs=_grouped(whole.view(np.int32), 0),
        unit=unit,
        offsets=_grouped(halves.astype(np.float32), np.inf),
        per_error=twice * (length + lost),
        per_unit=twice * LONGEST * (lost + 8 * EPSILON * length),
        error=8 * EPSILON * float(halves.max()) + 1e-35,
    )


def _grouped(by_center: Array, fill: float) -> Array:
    """Groups of centres along the first axis, and their members along the last."""
    k, *rest = by_center.shape
    full = np.full((k + -k % CENTERS_AT_ONCE, *rest), fill, by_center.dtype)
    full[:k] = by_center
    return np.ascontiguousarray(full.reshape(-1, CENTERS_AT_ONCE, *rest).swapaxes(1, -1))
