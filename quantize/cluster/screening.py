"""Successive passes over many points, each starting from what the last one found."""

from collections.abc import Callable

import numpy as np

from quantize.cluster.points import Assignment, PointSet, padded, point_span
from quantize.kernels.native import Array
from quantize.kernels.nearest import BLOCK, SQUARED
from quantize.kernels.screen import CENTERS_AT_ONCE, Batch, Screen, screen_blocks
from quantize.kernels.simd import LANES
from quantize.parallel import ordered_map, spans

# Below this many numbers, a careful pass is as quick.
SCREENED_VALUES = 1 << 16
# Running sums lose digits when a huge term leaves them, so terms must be this close in size.
WIDEST_RANGE = 1e5
FLOAT32_SIZES = 1e-9, 1e15
# With more points in doubt than this share, careful passes are quicker.
MOST_DOUBTS = 0.1
BATCHES_AT_ONCE = 3
SAMPLED_BOXES = 64


def passes_over(points: PointSet) -> Callable[[Array], Assignment]:
    """A function like `points.assign`, for one run. Its results may lack distances."""
    if points.rows.size < SCREENED_VALUES or points.is_ordered or points.distance.term != SQUARED:
        return points.assign
    boxes, weights = points.blocks.boxes, points.weights
    some = boxes[:: max(1, len(boxes) // SAMPLED_BOXES)].astype(np.float64)
    origin = np.median(some.mean(axis=2), axis=0)
    extents = np.abs(np.array([boxes.min(axis=0), boxes.max(axis=0)]) - origin[:, None])
    typical = np.median(np.abs(some - origin[:, None]).max(axis=(1, 2)))
    is_even = not points.is_weighted or weights.max() <= WIDEST_RANGE * weights[weights > 0].min()
    if not (
        is_even
        and FLOAT32_SIZES[0] < extents.max() <= min(WIDEST_RANGE * typical, FLOAT32_SIZES[1])
    ):
        return points.assign
    return _Screening(points, origin.astype(points.rows.dtype)).assign


class _Screening:
    def __init__(self, points: PointSet, origin: Array) -> None:
        self._points, self._origin = points, origin
        self._labels: Array | None = None
        self._is_worthwhile = True
        self._totals: Array = np.empty(0)
        self._scatter = 0.0
        self._batches = spans(len(points.blocks.values), BATCHES_AT_ONCE * points.batches[0].stop)

    def assign(self, centers: Array) -> Assignment:
        points = self._points
        if not self._is_worthwhile:
            return points.assign(centers)
        if self._labels is None or np.abs(centers - self._origin).max() > FLOAT32_SIZES[1]:
            return self._restart(centers)
        before = self._labels
        labels = np.empty_like(self._labels)
        screen = self._screen(centers)

        def screen_batch(at: slice) -> tuple[Array, int]:
            span = point_span(at)
            changes = np.zeros_like(self._totals)
            scratch = np.empty((centers.shape[1], 2 * LANES), np.float32)
            weights = points.weights[span if points.is_weighted else slice(0)]
            inputs = points.blocks.values[at], len(points.weights[span]), weights, before[span]
            batch = Batch(*inputs, labels[span], changes, scratch, np.empty(centers.shape[1]))
            return changes, screen_blocks(batch, screen)

        doubts = 0
        for changes, count in ordered_map(screen_batch, self._batches):
            self._totals, doubts = self._totals + changes, doubts + count
        self._totals[self._totals[:, -1] == 0] = 0
        self._labels = labels
        self._is_worthwhile = doubts <= MOST_DOUBTS * len(points)
        sums, masses = self._totals[:, :-2], self._totals[:, -2]
        error = self._scatter - self._explained(centers, sums, masses)
        return Assignment(labels[: len(points)], np.empty(0), sums, masses, np.array([error]))

    def _restart(self, centers: Array) -> Assignment:
        found = self._points.assign(centers)
        points = self._points
        counts = found.masses
        if points.is_weighted:
            counts = np.bincount(found.labels, points.weights > 0, len(centers))
        self._labels = np.pad(found.labels, (0, -len(points) % BLOCK))
        self._totals = np.column_stack([found.sums, found.masses, counts])
        self._scatter = found.sse + self._explained(centers, found.sums, found.masses)
        return found

    def _explained(self, centers: Array, sums: Array, masses: Array) -> float:
        """How much less the error is than the scatter around the origin."""
        steps = centers - self._origin
        return float((steps * (2 * sums - masses[:, None] * (centers + self._origin))).sum())

    def _screen(self, centers: Array) -> Screen:
        k, dimensions = centers.shape
        spare, steps = -k % CENTERS_AT_ONCE, self._origin - centers
        halves = np.square(steps).sum(axis=1) / 2
        grouped = np.pad(steps, [(0, spare), (0, 0)]).reshape(-1, CENTERS_AT_ONCE, dimensions)
        offsets = np.pad(halves, (0, spare), constant_values=np.inf).reshape(-1, CENTERS_AT_ONCE)
        # Each of two scores has a rounding for each dimension, and a few from the conversions.
        rounding = float(np.finfo(np.float32).eps) * (dimensions + 6)
        return Screen(
            columns=padded(centers.T, np.inf),
            origin=self._origin,
            directions=grouped.swapaxes(1, 2).astype(np.float32, order="C"),
            offsets=offsets.astype(np.float32),
            error_per_length=rounding * float(np.sqrt(2 * halves.max())),
            error=rounding * float(halves.max()) + 1e-35,
        )
