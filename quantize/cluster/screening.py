"""Successive passes over many points, each starting from what the last one found."""

from collections.abc import Callable
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import Assignment, PointSet
from quantize.cluster.screeners import NarrowScreener, Screener, WideScreener
from quantize.cluster.validate import FLOAT32_RANGE
from quantize.kernels.nearest import BLOCK, SQUARED
from quantize.kernels.screen_wide import MOST_COLUMNS

# Below this many numbers, a careful pass is as quick.
SCREENED_VALUES = 1 << 16
# Running sums lose digits when a huge term leaves them, so terms must be this close in size.
WIDEST_RANGE = 1e5
# From so many columns, a copy in 16 bits repays the time that it takes to make.
FEWEST_WIDE_COLUMNS = 32

Assign = Callable[[Array], Assignment]


def passes_over(points: Any) -> tuple[Assign, Assign]:
    """Two functions like `points.assign`, for one run. Results of the first may lack distances."""
    screener = _screener(points) if isinstance(points, PointSet) else None
    if screener is None:
        return points.assign, points.assign
    screening = _Screening(points, screener)
    return screening.assign, screening.assign_fully


def _screener(points: PointSet) -> Screener | None:
    """What screens these points, if that is safe and worth it."""
    if points.rows.size < SCREENED_VALUES or points.is_ordered or points.distance.term != SQUARED:
        return None
    weights = points.weights
    if points.is_weighted and weights.max() > WIDEST_RANGE * weights[weights > 0].min():
        return None
    is_wide = FEWEST_WIDE_COLUMNS <= points.rows.shape[1] <= MOST_COLUMNS
    screener = points.laid_out(WideScreener) if is_wide else points.laid_out(NarrowScreener)
    fits = (
        FLOAT32_RANGE[0] < screener.extent <= min(WIDEST_RANGE * screener.typical, FLOAT32_RANGE[1])
    )
    return screener if fits else None


class _Screening:
    def __init__(self, points: PointSet, screener: Screener) -> None:
        self._points, self._screener, self._origin = points, screener, screener.origin
        self._labels: Array | None = None
        self._is_worthwhile = True
        self._totals: Array = np.empty(0)
        self._scatter = 0.0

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
        """With distances, and with no rounding left from earlier passes."""
        points, screener = self._points, self._screener
        is_quicker = self._is_worthwhile and screener.speeds_up_measuring(points, len(centers))
        if not is_quicker or self._are_far(centers):
            return points.assign(centers)
        labels = np.empty(len(points) + -len(points) % BLOCK, np.int32)
        # Compared with themselves, no labels seem to change, so no sums are touched.
        self._relabel(centers, labels, labels, np.zeros((len(centers), centers.shape[1] + 2)))
        return screener.measure(points, centers, labels)

    def _are_far(self, centers: Array) -> bool:
        return bool(np.abs(centers - self._origin).max() > FLOAT32_RANGE[1])

    def _relabel(self, centers: Array, before: Array, labels: Array, totals: Array) -> Array:
        """Fill `labels`, and return the totals as they are after the changes."""
        doubts = 0
        for changes, count in self._screener.relabel(self._points, centers, before, labels):
            totals, doubts = totals + changes, doubts + count
        self._is_worthwhile = doubts <= self._screener.most_doubts * len(self._points)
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
