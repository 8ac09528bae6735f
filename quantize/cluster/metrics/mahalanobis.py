"""k-means on whitened points."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from quantize._typing import Array
from quantize.cluster.axes import principal_axes
from quantize.cluster.metrics.base import Metric
from quantize.cluster.validate import working_weights
from quantize.errors import InputError

# Whitened, a point further out could not be squared.
MOST_DEVIATIONS = 1e130


@dataclass(frozen=True, eq=False)
class Mahalanobis(Metric):
    """Squared distance after undoing the covariance of all the points."""

    name = scipy_name = "mahalanobis"
    overshoots = True

    mean: Array
    whitening: Array  # (columns, rank)
    coloring: Array  # its inverse

    @classmethod
    def fitted(cls, rows: Array, weights: Array | None) -> Self:
        weights = working_weights(weights)[0]
        mean = np.average(rows.astype(np.float64), axis=0, weights=weights)
        covariance = np.atleast_2d(np.cov(rows.T, aweights=weights, ddof=0))
        # Working on correlations keeps a column with small units from passing for rounding.
        spreads = np.sqrt(covariance.diagonal())
        spreads[spreads == 0] = 1
        # Only a point of little or no weight can lie so many deviations out.
        if weights is not None and (np.ptp(rows, axis=0) > MOST_DEVIATIONS * spreads).any():
            raise InputError("a point lies too far from those that carry the weight to be measured")
        roots, axes = principal_axes(covariance / np.outer(spreads, spreads))
        return cls(mean, axes / roots / spreads[:, None], (axes * roots).T * spreads)

    def embed(self, rows: Array) -> Array:
        # einsum, unlike BLAS, rounds a row the same way whichever rows are beside it.
        return np.einsum("ij,jk->ik", rows - self.mean, self.whitening, order="C")

    def restore(self, centers: Array) -> Array:
        return centers @ self.coloring + self.mean


METRIC = Mahalanobis
