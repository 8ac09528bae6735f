"""The automatic start: cut the points into many cells, then merge the cells into k clusters."""

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import PointSet, padded
from quantize.kernels.tree import Cells, Merging, merge_cheapest, split_cells

# More cells give a better start, but merging them takes time that grows as their square.
CELLS_PER_CLUSTER = 2
MIN_CELLS = 256


def cut_into_cells(rows: Array, weights: Array | None, k: int) -> tuple[Array, Array]:
    """An order of the rows that keeps neighbours together, and the cells' means."""
    weights = np.ones(len(rows)) if weights is None else weights
    order, cells = _cut(rows, weights, max(MIN_CELLS, CELLS_PER_CLUSTER * k))
    return np.concatenate([order, np.flatnonzero(weights == 0)]), cells.means


def boxes(rows: Array, weights: Array, count: int) -> tuple[Array, Array]:
    """The means and weights of at most so many cells, with neighbours together."""
    cells = _cut(rows, weights, count)[1]
    order = cells.bounds[:, 0].argsort()
    return cells.means[order], cells.masses[order]


def _cut(rows: Array, weights: Array, most: int) -> tuple[Array, Cells]:
    order = np.flatnonzero(weights).astype(np.uint32)
    count = min(len(order), most)
    cells = Cells(
        bounds=np.zeros((count, 2), np.int64),
        masses=np.zeros(count),
        means=np.zeros((count, rows.shape[1])),
        spreads=np.zeros((count, rows.shape[1])),
        errors=padded(np.zeros(count), 0),
    )
    made = split_cells(rows, weights, order, cells)
    return order, Cells(*(part[:made] for part in cells))


def start_from_cells(points: PointSet, means: Array, k: int) -> Array:
    """k centres from the means of many cells."""
    return merged(*_rounded(points, means), k)


def pooled(points: PointSet, k: int) -> tuple[Array, Array]:
    """The means and weights of many cells, which stand in for the points."""
    means = cut_into_cells(points.rows, points.weights, k)[1]
    rough = points.in_own_precision()
    return _rounded(rough, _rounded(rough, means)[0])


def _rounded(points: PointSet, means: Array) -> tuple[Array, Array]:
    """One pass turns boxes into round cells, which merge into better clusters."""
    assignment = points.assign(means)
    used = assignment.masses > 0
    return assignment.means(means)[used], assignment.masses[used]


def merged(means: Array, masses: Array, k: int) -> Array:
    """The means left after the cheapest merges; repeated if there are fewer than k."""
    nothing = np.zeros(len(means))
    merging = Merging(
        columns=padded(means.T, np.inf),
        masses=padded(masses, 1),
        partners=padded(nothing.astype(np.int64), 0),
        costs=padded(nothing, np.inf),
        scratch=padded(nothing, 0),
    )
    merge_cheapest(merging, max(0, len(means) - k))
    return np.resize(merging.columns.T[np.isfinite(merging.costs)], (k, means.shape[1]))
