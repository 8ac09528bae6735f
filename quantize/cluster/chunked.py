"""Points that are too many for memory: each pass adds up the chunks' totals, in order."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from quantize._typing import Array
from quantize.cluster.metrics.base import Metric
from quantize.cluster.points import Assignment, PointSet


@dataclass(frozen=True, eq=False)
class Totals:
    """What one chunk adds to a pass."""

    table: Array  # for each cluster: weighted sums, then weight, then error
    worst_distance: float
    worst_row: Array


def totals_of(metric: Metric, centers: Array, rows: Array, weights: Array | None = None) -> Totals:
    """The work on one chunk of checked rows, wherever it is held."""
    if not len(rows):
        return Totals(np.zeros((len(centers), centers.shape[1] + 2)), -1, centers[0])
    points = PointSet(np.ascontiguousarray(metric.embed(rows)), weights, metric.distance)
    found = points.assign(centers)
    distances = (
        np.where(points.weights > 0, found.distances, -1) if points.is_weighted else found.distances
    )
    worst = distances.argmax()
    table = np.column_stack([found.sums, found.masses, found.errors])
    return Totals(table, distances[worst], points.rows[worst].copy())


# Applies a function to the rows of each chunk, and gives the results in order.
OverChunks = Callable[[Callable[..., Totals]], Iterable[Totals]]


@dataclass(frozen=True, eq=False)
class ChunkedPoints:
    """Stands in for a `PointSet` in `lloyd`. Its assignments have no labels."""

    over_chunks: OverChunks
    metric: Metric

    def assign(self, centers: Array) -> Assignment:
        table = np.zeros((len(centers), centers.shape[1] + 2))
        for totals in self.over_chunks(partial(totals_of, self.metric, centers)):
            table += totals.table
        return Assignment(
            np.empty(0, np.int32), np.zeros(1), table[:, :-2], table[:, -2], table[:, -1]
        )

    def refill(self, centers: Array, empty: Array) -> None:
        placed = ~empty
        for cluster in np.flatnonzero(empty):
            chunks = self.over_chunks(partial(totals_of, self.metric, centers[placed]))
            centers[cluster] = max(chunks, key=lambda t: t.worst_distance).worst_row
            placed[cluster] = True
