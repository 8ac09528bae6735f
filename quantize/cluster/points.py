"""Points laid out for the kernels, and the one pass over them that every method uses."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from quantize._typing import Array
from quantize.kernels.jit.loader import aligned_empty
from quantize.kernels.nearest import (
    ABSOLUTE,
    BLOCK,
    CAPPED,
    Blocks,
    Distance,
    Search,
    add_up_clusters,
    assign_blocks,
    measure_pairs,
    measure_to_own,
    pack_blocks,
    pack_planes,
)
from quantize.kernels.simd import LANES
from quantize.running.parallel import for_each, ordered_map, spans

# Numbers in a batch: enough to hide the cost of a call, few enough to stay in the cache.
BATCH_VALUES = 1 << 18
# Each batch has a table of totals to clear and add, so wide points need a floor.
MIN_BATCH_BLOCKS = 32
EUCLIDEAN = Distance()

Layout = TypeVar("Layout")


@dataclass(frozen=True)
class Assignment:
    """Each point's nearest centre, and each cluster's totals."""

    labels: Array
    distances: Array  # squared, unless the distance has another term
    sums: Array  # (k, dimensions), weighted
    masses: Array
    errors: Array

    @classmethod
    def of(cls, labels: Array, distances: Array, totals: Array) -> "Assignment":
        """From the kernels' table, with a row of sums, weight and error for each cluster."""
        return cls(labels, distances, totals[:, :-2], totals[:, -2], totals[:, -1])

    @property
    def sse(self) -> float:
        return float(self.errors.sum())

    def means(self, centers: Array) -> Array:
        """Each cluster's mean; an empty cluster keeps its row of `centers`."""
        masses = self.masses[:, None]
        if masses.all():
            return self.sums / masses
        return np.divide(self.sums, masses, out=centers.copy(), where=masses > 0)


class PointSet:
    """Weighted points, processed in batches whose size does not depend on the thread count.

    Any order gives the same labels. Neighbours stored together give them sooner, because
    centres far from a whole block of points are skipped.
    """

    def __init__(
        self,
        rows: Array,
        weights: Array | None = None,
        distance: Distance = EUCLIDEAN,
        is_ordered: bool = False,
    ) -> None:
        self.rows, self.distance, self.is_ordered = rows, distance, is_ordered
        self.is_weighted = weights is not None
        self.precision = np.dtype(np.float64)
        self._weights = np.zeros(_whole(len(rows), BLOCK))
        self.weights = self._weights[: len(rows)]
        self.weights[:] = 1 if weights is None else weights
        self.batches = spans(len(self._weights) // BLOCK, _batch_blocks(rows))
        self._layouts: dict[Callable[..., Any], Any] = {}  # shared with `in_own_precision`

    def laid_out(self, lay_out: Callable[["PointSet"], Layout]) -> Layout:
        """A copy of the points in a layout that some kernels need, made on first use."""
        if lay_out not in self._layouts:
            self._layouts[lay_out] = lay_out(self)
        return cast(Layout, self._layouts[lay_out])

    @property
    def blocks(self) -> Blocks:
        return self.laid_out(_packed)

    def __len__(self) -> int:
        return len(self.rows)

    def in_own_precision(self) -> "PointSet":
        """The same points, compared in their own type: float32 is twice as fast as float64."""
        if self.precision == self.rows.dtype:
            return self
        twin = copy(self)
        twin.precision = self.rows.dtype
        return twin

    def assign(self, centers: Array, known: Array | None = None) -> Assignment:
        """Give every point to its nearest centre. `known` labels, padded, save the search."""
        labels = np.empty(len(self._weights), np.int32) if known is None else known
        distances = np.empty(len(self._weights))
        centers, every = centers.astype(self.precision, copy=False), self.blocks

        def assign_batch(at: slice) -> Array:
            blocks, points = _batch(every, at), point_span(at)
            found = labels[points], distances[points]
            totals = np.zeros((len(centers), centers.shape[1] + 2))
            if known is None:
                assign_blocks(blocks, _search(centers, self.distance), *found)
            else:
                measure_to_own(blocks.values, np.ascontiguousarray(centers), *found)
            add_up_clusters(blocks.values, self._weights[points], *found, totals)
            return totals

        totals = reduce(np.add, ordered_map(assign_batch, self.batches))
        return Assignment.of(labels[: len(self)], distances[: len(self)], totals)

    def distances_to(self, centers: Array) -> Array:
        """Each point's distance to the nearest of `centers`."""
        labels = np.empty(len(self._weights), np.int32)
        distances = np.empty(len(self._weights))
        centers, every = centers.astype(self.precision, copy=False), self.blocks

        def measure_batch(at: slice) -> None:
            found = labels[point_span(at)], distances[point_span(at)]
            assign_blocks(_batch(every, at), _search(centers, self.distance), *found)

        for_each(measure_batch, self.batches)
        return distances[: len(self)]

    def distances_from(self, others: Array) -> Array:
        """A row for each of `others`, with its distance to every point."""
        distances = np.empty((len(others), len(self._weights)))
        measure_pairs(self.blocks.values, self.distance, others.astype(float, order="C"), distances)
        return distances[:, : len(self)]

    def errors_with(self, others: Array, distances: Array) -> Array:
        """The error with each of `others` as one more centre, given the present distances."""
        values = self.blocks.values

        def add_up(at: slice) -> Array:
            span, found = point_span(at), np.empty((len(others), (at.stop - at.start) * BLOCK))
            measure_pairs(values[at], self.distance, others, found)
            found = found[:, : len(distances[span])]
            np.minimum(found, distances[span], out=found)
            return np.multiply(found, self.weights[span], out=found).sum(axis=1)

        return reduce(np.add, ordered_map(add_up, self.batches))

    def refill(self, centers: Array, empty: Array) -> None:
        """Move each empty cluster's centre to the point that is then served worst."""
        distances = np.where(self.weights > 0, self.distances_to(centers[~empty]), -1)
        for cluster in np.flatnonzero(empty):
            centers[cluster] = self.rows[distances.argmax()]
            distances = np.minimum(distances, self.distances_to(centers[cluster][None]))

    def error_of(self, labels: Array, centers: Array) -> float:
        """The weighted error of any labelling, nearest or not."""
        steps, (term, caps) = self.rows - centers[labels], self.distance
        terms = np.abs(steps) if term == ABSOLUTE else np.square(steps)
        return self.weighted_sum((np.minimum(terms, caps) if term == CAPPED else terms).sum(axis=1))

    def subset(self, chosen: Array) -> "PointSet":
        """The points at these positions."""
        weights = self.weights[chosen] if self.is_weighted else None
        return PointSet(self.rows.take(chosen, axis=0), weights, self.distance)

    @cached_property
    def sorted_columns(self) -> tuple[Array, Array]:
        """A row for each column: its values in order, and their positions."""
        values = self.rows.T.copy()
        orders = np.empty(values.shape, np.uint32)

        def sort(axis: int) -> None:
            orders[axis] = values[axis].argsort()
            values[axis] = values[axis].take(orders[axis])

        for_each(sort, range(len(values)))
        return values, orders

    def weighted_sum(self, values: Array) -> float:
        # Not a dot product: BLAS rounds differently for each number of threads.
        return float((self.weights * values).sum())


def _packed(points: PointSet) -> Blocks:
    rows, blocks = points.rows, _empty_blocks(points.rows, points.rows.dtype)
    for_each(lambda at: pack_blocks(rows[point_span(at)], _batch(blocks, at)), points.batches)
    return blocks


def _batch(blocks: Blocks, at: slice) -> Blocks:
    is_whole = at.stop - at.start == len(blocks.values)
    return blocks if is_whole else Blocks(blocks.values[at], blocks.boxes[at])


def nearest_centers(rows: Array, centers: Array, distance: Distance = EUCLIDEAN) -> Array:
    """Each row's nearest centre, worked out in the centres' type, one batch at a time."""
    labels = np.empty(_whole(len(rows), BLOCK), np.int32)
    is_planar = not rows.flags.c_contiguous and rows.T.flags.c_contiguous and len(rows) % BLOCK == 0

    def label_batch(at: slice) -> None:
        batch, found = rows[point_span(at)], labels[point_span(at)]
        blocks = _empty_blocks(batch, np.result_type(batch.dtype, np.float32))
        if is_planar:
            pack_planes(rows.T, at.start * BLOCK, blocks)
        else:
            pack_blocks(np.ascontiguousarray(batch), blocks)
        assign_blocks(blocks, _search(centers, distance), found, np.empty(len(found)))

    for_each(label_batch, spans(len(labels) // BLOCK, _batch_blocks(rows)))
    return labels[: len(rows)]


def member_means(rows: Array, weights: Array | None, labels: Array, k: int) -> Array:
    """Each cluster's mean in any columns; an empty cluster gets the mean of all."""
    weights = np.ones(len(rows)) if weights is None else weights
    masses = np.bincount(labels, weights, k)[:, None]
    sums = np.column_stack([np.bincount(labels, weights * column, k) for column in rows.T])
    overall = np.tile(sums.sum(axis=0) / masses.sum(), (k, 1))
    return np.divide(sums, masses, out=overall, where=masses > 0)


def padded(values: Array, fill: float) -> Array:
    """A copy whose last axis is filled up to whole lanes."""
    *leading, length = values.shape
    if length % LANES == 0:
        return values.copy()
    result = np.empty((*leading, _whole(length, LANES)), values.dtype)
    result[..., :length], result[..., length:] = values, fill
    return result


def _search(centers: Array, distance: Distance) -> Search:
    columns = padded(centers.T, np.inf)
    width = columns.shape[1]
    scratch = np.empty(width, centers.dtype), np.empty(width, np.int32)
    return Search(distance, np.ascontiguousarray(centers), columns, *scratch)


def _empty_blocks(rows: Array, dtype: DTypeLike) -> Blocks:
    shape = _whole(len(rows), BLOCK) // BLOCK, rows.shape[1]
    return Blocks(aligned_empty((*shape, BLOCK), dtype), np.empty((*shape, 2), dtype))


def _batch_blocks(rows: Array) -> int:
    return int(max(MIN_BATCH_BLOCKS, BATCH_VALUES // (BLOCK * rows.shape[1])))


def point_span(blocks: slice) -> slice:
    return slice(blocks.start * BLOCK, blocks.stop * BLOCK)


def _whole(length: int, unit: int) -> int:
    return -(-length // unit) * unit
