"""Points laid out for the kernels, and the one pass over them that every method uses."""

from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from quantize.kernels.native import Array
from quantize.kernels.nearest import (
    BLOCK,
    Blocks,
    Search,
    add_up_clusters,
    assign_blocks,
    pack_blocks,
)
from quantize.kernels.simd import LANES
from quantize.parallel import for_each, ordered_map, spans

# Numbers in a batch: enough to hide the cost of a call, few enough to stay in the cache.
BATCH_VALUES = 1 << 18
MIN_BATCH_BLOCKS = 32


@dataclass(frozen=True)
class Assignment:
    """Each point's nearest centre, and each cluster's totals."""

    labels: Array
    distances: Array  # squared
    sums: Array  # (k, dimensions), weighted
    masses: Array
    errors: Array

    @property
    def sse(self) -> float:
        return float(self.errors.sum())

    def means(self, centers: Array) -> Array:
        """Each cluster's mean; an empty cluster keeps its row of `centers`."""
        masses = self.masses[:, None]
        return np.divide(self.sums, masses, out=centers.copy(), where=masses > 0)


class PointSet:
    """Weighted points, processed in batches whose size does not depend on the thread count.

    Any order gives the same labels. Neighbours stored together give them sooner, because
    centres far from a whole block of points are skipped.
    """

    def __init__(self, rows: Array, weights: Array | None = None) -> None:
        self.rows = rows
        self._precision = np.dtype(np.float64)
        self._blocks = _empty_blocks(rows, rows.dtype)
        self._weights = np.zeros(len(self._blocks.values) * BLOCK)
        self.weights = self._weights[: len(rows)]
        self.weights[:] = 1 if weights is None else weights
        self._batches = spans(len(self._blocks.values), _batch_blocks(rows))
        for_each(lambda at: pack_blocks(rows[_points(at)], self._batch(at)), self._batches)

    def __len__(self) -> int:
        return len(self.rows)

    def in_own_precision(self) -> "PointSet":
        """The same points, compared in their own type: float32 is twice as fast as float64."""
        twin = copy(self)
        twin._precision = self.rows.dtype
        return twin

    def assign(self, centers: Array) -> Assignment:
        """Give every point to its nearest centre."""
        labels, distances = np.empty(len(self._weights), np.int32), np.empty(len(self._weights))
        centers = centers.astype(self._precision, copy=False)

        def assign_batch(at: slice) -> Array:
            blocks, points = self._batch(at), _points(at)
            found = labels[points], distances[points]
            totals = np.zeros((len(centers), centers.shape[1] + 2))
            assign_blocks(blocks, _search(centers), *found)
            add_up_clusters(blocks.values, self._weights[points], *found, totals)
            return totals

        totals: Array = sum(ordered_map(assign_batch, self._batches))  # type: ignore[assignment]
        count = len(self)
        return Assignment(
            labels[:count], distances[:count], totals[:, :-2], totals[:, -2], totals[:, -1]
        )

    def distances_to(self, centers: Array) -> Array:
        """Each point's squared distance to the nearest of `centers`."""
        labels, distances = np.empty(len(self._weights), np.int32), np.empty(len(self._weights))
        centers = centers.astype(self._precision, copy=False)
        for_each(
            lambda at: assign_blocks(
                self._batch(at), _search(centers), labels[_points(at)], distances[_points(at)]
            ),
            self._batches,
        )
        return distances[: len(self)]

    def error_of(self, labels: Array, centers: Array) -> float:
        """The weighted squared error of any labelling, nearest or not."""
        return self.weighted_sum(np.square(self.rows - centers[labels]).sum(axis=1))

    def weighted_sum(self, values: Array) -> float:
        # Not a dot product: BLAS rounds differently for each number of threads.
        return float((self.weights * values).sum())

    def _batch(self, at: slice) -> Blocks:
        return Blocks(self._blocks.values[at], self._blocks.boxes[at])


def nearest_centers(rows: Array, centers: Array) -> Array:
    """Each row's nearest centre, worked out in the centres' type, one batch at a time."""
    labels = np.empty(_whole(len(rows), BLOCK), np.int32)

    def label_batch(at: slice) -> None:
        batch, found = rows[_points(at)], labels[_points(at)]
        blocks = _empty_blocks(batch, np.result_type(batch.dtype, np.float32))
        pack_blocks(batch, blocks)
        assign_blocks(blocks, _search(centers), found, np.empty(len(found)))

    for_each(label_batch, spans(len(labels) // BLOCK, _batch_blocks(rows)))
    return labels[: len(rows)]


def padded(values: Array, fill: float) -> Array:
    """A copy whose last axis is filled up to whole lanes."""
    *leading, length = values.shape
    result = np.full((*leading, _whole(length, LANES)), fill, values.dtype)
    result[..., :length] = values
    return result


def _search(centers: Array) -> Search:
    columns = padded(centers.T, np.inf)
    width = columns.shape[1]
    scratch = np.empty(width, centers.dtype), np.empty(width, np.int32)
    return Search(np.ascontiguousarray(centers), columns, *scratch)


def _empty_blocks(rows: Array, dtype: DTypeLike) -> Blocks:
    shape = _whole(len(rows), BLOCK) // BLOCK, rows.shape[1]
    return Blocks(np.empty((*shape, BLOCK), dtype), np.empty((*shape, 2), dtype))


def _batch_blocks(rows: Array) -> int:
    return int(max(MIN_BATCH_BLOCKS, BATCH_VALUES // (BLOCK * rows.shape[1])))


def _points(blocks: slice) -> slice:
    return slice(blocks.start * BLOCK, blocks.stop * BLOCK)


def _whole(length: int, unit: int) -> int:
    return -(-length // unit) * unit
