"""Successive passes over many points, each starting from what the last one found."""

from collections.abc import Callable
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import Assignment, PointSet, padded, point_span
from quantize.cluster.validate import FLOAT32_RANGE
from quantize.kernels.jit.loader import aligned_empty
from quantize.kernels.nearest import BLOCK, SQUARED
from quantize.kernels.screen import CENTERS_AT_ONCE, Batch, Screen, screen_blocks
from quantize.kernels.simd import LANES
from quantize.running.parallel import ordered_map, spans

# Below this many numbers, a careful pass is as quick.
SCREENED_VALUES = 1 << 16
# Running sums lose digits when a huge term leaves them, so terms must be this close in size.
WIDEST_RANGE = 1e5
# With more points in doubt than this share, careful passes are quicker.
MOST_DOUBTS = 0.1
# Screening a batch is so quick that one call takes several.
BATCHES_AT_ONCE = 3
# The origin and the typical size of a value are medians over this many blocks.
SAMPLED_BOXES = 64
# With fewer, a careful search is as quick as screening and then measuring.
FEWEST_CENTERS = 9

Assign = Callable[[Array], Assignment]


def passes_over(points: Any) -> tuple[Assign, Assign]:
    """Two functions like `points.assign`, for one run. Results of the first may lack distances."""
    origin = _origin(points) if isinstance(points, PointSet) else None
    if origin is None:
        return points.assign, points.assign
    screening = _Screening(points, origin)
    return screening.assign, screening.assign_fully


def _origin(points: PointSet) -> Array | None:
    """A central point to measure from, if screening them is safe and worth it."""
    if points.rows.size < SCREENED_VALUES or points.is_ordered or points.distance.term != SQUARED:
        return None
    boxes, weights = points.blocks.boxes, points.weights
    some = boxes[:: max(1, len(boxes) // SAMPLED_BOXES)].astype(np.float64)
    origin = np.median(some.mean(axis=2), axis=0)
    extents = np.abs(np.array([boxes.min(axis=0), boxes.max(axis=0)]) - origin[:, None])
    typical = np.median(np.abs(some - origin[:, None]).max(axis=(1, 2)))
    is_even = not points.is_weighted or weights.max() <= WIDEST_RANGE * weights[weights > 0].min()
    fits = FLOAT32_RANGE[0] < extents.max() <= min(WIDEST_RANGE * typical, FLOAT32_RANGE[1])
    return origin.astype(points.rows.dtype) if is_even and fits else None


class _Screening:
    def __init__(self, points: PointSet, origin: Array) -> None:
        self._points, self._origin = points, origin
        self._labels: Array | None = None
        self._is_worthwhile = True
        self._totals: Array = np.empty(0)
        self._scatter = 0.0
        self._batches = spans(len(points.blocks.values), BATCHES_AT_ONCE * points.batches[0].stop)

    def assign(self, centers: Array) -> Assignment:
        if not self._is_worthwhile:
            return self._points.assign(centers)
        if self._labels is None or self._are_far(centers):
            return self._restart(centers)
        before, self._labels = self._labels, np.empty_like(self._labels)
        self._totals = self._relabel(centers, before, self._labels, self._totals)
        self._totals[self._totals[:, -1] == 0] = 0
        sums, masses = self._totals[:, :-2], self._totals[:, -2]
        error = self._scatter - self._explained(centers, sums, masses)
        labels = self._labels[: len(self._points)]
        return Assignment(labels, np.empty(0), sums, masses, np.array([error]))

    def assign_fully(self, centers: Array) -> Assignment:
        """The same numbers as a careful pass, with no rounding left from earlier ones."""
        points = self._points
        saves_time = len(centers) >= FEWEST_CENTERS and points.precision == np.float64
        if not (saves_time and self._is_worthwhile) or self._are_far(centers):
            return points.assign(centers)
        labels = np.empty(len(points.blocks.values) * BLOCK, np.int32)
        # Compared with themselves, no labels seem to change, so no sums are touched.
        self._relabel(centers, labels, labels, np.zeros((len(centers), centers.shape[1] + 2)))
        return points.assign(centers, labels)

    def _are_far(self, centers: Array) -> bool:
        return bool(np.abs(centers - self._origin).max() > FLOAT32_RANGE[1])

    def _relabel(self, centers: Array, before: Array, labels: Array, totals: Array) -> Array:
        """Fill `labels`, and return the totals as they are after the changes."""
        points, screen, shape = self._points, self._screen(centers), totals.shape

        def screen_batch(at: slice) -> tuple[Array, int]:
            span, changes = point_span(at), np.zeros(shape)
            scratch = aligned_empty((2, centers.shape[1], LANES), np.float32)
            row = aligned_empty(centers.shape[1:], float)
            weights = points.weights[span if points.is_weighted else slice(0)]
            inputs = points.blocks.values[at], len(points.weights[span]), weights, before[span]
            batch = Batch(*inputs, labels[span], changes, scratch, row)
            return changes, screen_blocks(batch, screen)

        doubts = 0
        for changes, count in ordered_map(screen_batch, self._batches):
            totals, doubts = totals + changes, doubts + count
        self._is_worthwhile = doubts <= MOST_DOUBTS * len(points)
        return totals

    def _restart(self, centers: Array) -> Assignment:
        found = self.assign_fully(centers)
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
