"""The metrics. Each maps points to a space that the kernels search, and has its centre rule."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import BATCH_VALUES, EUCLIDEAN, Assignment, PointSet
from quantize.cluster.validate import checked_points
from quantize.kernels.jit.loader import Fixed
from quantize.kernels.medians import find_medians
from quantize.kernels.nearest import ABSOLUTE, Distance
from quantize.running.parallel import for_each, spans

# Directions with less than this share of the largest variance hold only rounding.
RANK_TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class Metric:
    """Squared Euclidean distance, with means as centres. Subclasses change what differs."""

    name: ClassVar[str] = "euclidean"
    error_scale: ClassVar[float] = 1
    # Whether the space is Euclidean, so that the searches which move means can work in it.
    has_means: ClassVar[bool] = True

    @property
    def distance(self) -> Distance:
        return EUCLIDEAN

    def rows(self, points: Any, name: str = "points") -> Array:
        """The caller's points as checked numbers."""
        return checked_points(points, name)

    def embed(self, rows: Array) -> Array:
        return rows

    def update(self, points: PointSet, assignment: Assignment, centers: Array) -> Array:
        """The centres that minimise the error of this assignment."""
        return assignment.means(centers)

    def admit(self, centers: Array) -> Array:
        """The nearest proper centres to some means."""
        return centers

    def restore(self, centers: Array) -> Array:
        """Centres in the caller's own terms."""
        return centers


class Manhattan(Metric):
    """The sum of absolute differences, with medians as centres: k-medians."""

    name = "manhattan"
    has_means = False

    @property
    def distance(self) -> Distance:
        return Distance(Fixed(ABSOLUTE))

    def update(self, points: PointSet, assignment: Assignment, centers: Array) -> Array:
        values, orders = points.sorted_columns
        weights = points.weights if points.is_weighted else np.empty(0)
        labels = assignment.labels.astype(np.uint16 if len(centers) <= 1 << 16 else np.uint32)
        medians = centers.T.copy()
        halves = np.tile(assignment.masses / 2, (len(medians), 1))
        for_each(
            lambda at: find_medians(
                values[at], orders[at], weights, labels, halves[at], medians[at]
            ),
            spans(len(medians), max(1, BATCH_VALUES // len(points))),
        )
        return medians.T.copy()


class Cosine(Metric):
    """One minus the cosine of the angle, with unit vectors as centres."""

    name = "cosine"
    error_scale = 0.5  # Between unit vectors, the squared distance is twice 1 - cos.

    def embed(self, rows: Array) -> Array:
        return _unit(rows)

    def update(self, points: PointSet, assignment: Assignment, centers: Array) -> Array:
        return np.where(assignment.sums.any(axis=1, keepdims=True), _unit(assignment.sums), centers)

    def admit(self, centers: Array) -> Array:
        return _unit(centers)


class Correlation(Cosine):
    """One minus Pearson's correlation between two rows."""

    name = "correlation"

    def embed(self, rows: Array) -> Array:
        # Subtracting the first column makes a constant row exactly zero.
        shifted = rows - rows[:, :1].astype(np.float64)
        return _unit(shifted - reduce(np.add, shifted.T)[:, None] / rows.shape[1])


@dataclass(frozen=True, eq=False)
class Mahalanobis(Metric):
    """Squared distance after undoing the covariance of all the points."""

    name = "mahalanobis"
    mean: Array
    whitening: Array  # (columns, rank)
    coloring: Array  # its inverse

    @classmethod
    def fitted(cls, rows: Array, weights: Array | None) -> "Mahalanobis":
        mean = np.average(rows.astype(np.float64), axis=0, weights=weights)
        covariance = np.atleast_2d(np.cov(rows.T, aweights=weights, ddof=0))
        # Working on correlations keeps a column with small units from passing for rounding.
        spreads = np.sqrt(covariance.diagonal())
        spreads[spreads == 0] = 1
        roots, axes = principal_axes(covariance / np.outer(spreads, spreads))
        return cls(mean, axes / roots / spreads[:, None], (axes * roots).T * spreads)

    def embed(self, rows: Array) -> Array:
        # einsum, unlike BLAS, rounds a row the same way whichever rows are beside it.
        return np.einsum("ij,jk->ik", rows - self.mean, self.whitening, order="C")

    def restore(self, centers: Array) -> Array:
        return centers @ self.coloring + self.mean


def principal_axes(covariance: Array) -> tuple[Array, Array]:
    """The spreads above rounding, largest first, and their axes as columns; at least one."""
    variances, axes = np.linalg.eigh(covariance)
    variances, axes = variances[::-1], axes[:, ::-1]
    rank = max(1, np.count_nonzero(variances > RANK_TOLERANCE * variances[0]))
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), range(len(axes))])
    spreads = np.sqrt(variances[:rank]) if variances[0] > 0 else np.ones(1)
    return spreads, np.ascontiguousarray((axes * signs)[:, :rank])


def _unit(rows: Array) -> Array:
    """Rows of length 1. A row of zeros has no direction, and stays as it is."""
    lengths = np.sqrt(sum(np.square(column, dtype=np.float64) for column in rows.T))
    return rows / np.where(lengths > 0, lengths, 1)[:, None]
