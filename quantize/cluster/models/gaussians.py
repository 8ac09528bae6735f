"""Classes as Gaussians: fit them to weighted labels, and score points under them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.kernels.gaussians import (
    BLOCK,
    Densities,
    add_up_scatter,
    invert_cholesky,
    score_planes,
)
from quantize.kernels.jit.loader import aligned_empty
from quantize.running.parallel import for_each, ordered_map, spans

# How far every covariance moves towards the pooled one, however many points it has.
SHRINKAGE = 0.3
# The pooled covariance also counts as this many points for each of its entries. With 30 points,
# a class then keeps its own shape in 6 columns, and takes the pooled one in 200.
POOLED_POINTS_PER_ENTRY = 0.05
# Of a column's whole variance: keeps flat classes and repeated columns invertible in float32.
VARIANCE_FLOOR = 1e-6
# Numbers in a batch: enough to hide the cost of a call, few enough to stay in the cache.
BATCH_VALUES = 1 << 17


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Classes of one or more Gaussians each. A class scores as the best of its Gaussians.

    Points are finite rows of any real type. The transpose of planes is read fastest.
    """

    means: Array  # (k, columns)
    covariances: Array  # (k, columns, columns)
    priors: Array  # (k,); one of 0 never wins
    owners: Array  # (k,): the class of each, from 0

    @property
    def classes(self) -> int:
        return int(self.owners.max()) + 1

    def label(self, points: Array) -> Array:
        """Each point's most likely class, the lowest on a tie."""
        labels = np.empty(len(points), np.int32)

        def label_batch(at: slice) -> None:
            labels[at] = self._score_batch(points[at])[1]

        for_each(label_batch, _batches(points))
        return labels

    def scores(self, points: Array) -> Array:
        """log(prior x density), up to one constant, as finite float32 of shape (classes, n)."""
        scores = np.empty((self.classes, len(points)), np.float32)

        def score_batch(at: slice) -> None:
            scores[:, at] = self._score_batch(points[at])[0]

        for_each(score_batch, _batches(points))
        return scores

    def _score_batch(self, points: Array) -> tuple[Array, Array]:
        if points.shape[1] != self.means.shape[1]:
            raise InputError(
                f"points has {points.shape[1]} columns, but the classes have {self.means.shape[1]}"
            )
        planes = _planes(points)
        scores = np.empty((self.classes, planes.shape[1]), np.float32)
        labels = np.empty(planes.shape[1], np.int32)
        block = aligned_empty((len(planes), BLOCK), np.float32)
        score_planes(planes, self.densities, block, scores, labels)
        return scores[:, : len(points)], labels[: len(points)]

    @cached_property
    def densities(self) -> Densities:
        """The form that the kernel reads. Raises InputError if a covariance has no inverse."""
        alive = self.priors > 0
        means, covariances = self.means[alive], self.covariances[alive]
        origin = means.mean(axis=0)
        spreads = np.sqrt(np.abs(np.einsum("kii->ki", covariances)).max(axis=0))
        scales = 1 / np.where(spreads > 0, spreads, 1)
        whitening = np.array([_whitening(each * scales * scales[:, None]) for each in covariances])
        offsets = np.einsum("kij,kj->ki", whitening, (origin - means) * scales)
        peaks = np.log(self.priors[alive]) + np.log(np.einsum("kii->ki", whitening)).sum(axis=1)
        whitening, offsets, peaks = (a.astype(np.float32) for a in (whitening, offsets, peaks))
        return Densities(origin, scales, whitening, offsets, peaks, self.owners[alive])


def posteriors(scores: Array) -> Array:
    """Scores with classes along the first axis, as probabilities that add up to 1."""
    odds = np.exp(scores - scores.max(axis=0))
    return np.divide(odds, odds.sum(axis=0), out=odds)


def fit_gaussians(
    points: Array,
    memberships: Array,
    weights: Array | None = None,
    *,
    shrinkage: float = SHRINKAGE,
    noise: float = 0,
) -> Gaussians:
    """One Gaussian for each class, with its share of the points as its prior.

    Covariances are shrunk towards the pooled one [1]_, and that towards its diagonal, each as far
    as the points are too few for the columns. An empty class keeps its number and never wins.

    Parameters
    ----------
    points : ndarray, shape (n, columns)
        Finite rows.
    memberships : ndarray, shape (n,) or (classes, n)
        Labels from 0, or each class's share of each point, as `posteriors` gives for a pass of EM.
    weights : ndarray, shape (n,), optional
        A point of weight 2 counts as two points.
    shrinkage : float
        The least share of the pooled covariance in each class's.
    noise : float
        A standard deviation added to every column, for points that are cleaner than later ones.

    References
    ----------
    .. [1] J. Friedman, "Regularized discriminant analysis", 1989.
    """
    columns = points.shape[1]
    planes = _planes(points)
    moments = list(
        ordered_map(lambda own: _moments(planes, own), _class_weights(memberships, weights))
    )
    masses, means, scatters = (np.array(each) for each in zip(*moments, strict=True))
    priors = masses / masses.sum()
    center = np.einsum("k,ki->i", priors, means)
    means[masses == 0] = center
    pooled = _steadied(scatters.sum(axis=0) / masses.sum(), masses.sum() - np.count_nonzero(masses))
    variances = pooled.diagonal() + np.einsum("k,ki->i", priors, np.square(means - center))
    # A constant column has a variance of rounding errors, which must not decide anything.
    is_constant = variances <= np.maximum(np.square(1e-13 * center), np.finfo(float).tiny * 1e20)
    floor = np.where(is_constant, np.square(center) + 1, VARIANCE_FLOOR * variances) + noise**2
    own = ((1 - shrinkage) / (masses + POOLED_POINTS_PER_ENTRY * columns**2))[:, None, None]
    covariances = own * scatters + (1 - own * masses[:, None, None]) * pooled + np.diag(floor)
    return Gaussians(means, covariances, priors, np.arange(len(means)))


def _class_weights(memberships: Array, weights: Array | None) -> Iterator[Array]:
    labelled = memberships.ndim == 1
    for label in range(int(memberships.max()) + 1 if labelled else len(memberships)):
        own = memberships == label if labelled else memberships[label]
        yield own if weights is None else own * weights


def _moments(planes: Array, weights: Array) -> tuple[float, Array, Array]:
    """The total weight, the mean, and the weighted sum of the products of the steps from it."""
    padded = np.zeros(planes.shape[1])
    padded[: len(weights)] = weights
    mass = float(padded.sum())
    mean = np.einsum("in,n->i", planes, padded) / (mass or 1)
    sums = np.zeros((len(planes), len(planes)))
    add_up_scatter(planes, padded, mean, aligned_empty((len(planes), BLOCK), float), sums)
    return mass, mean, sums + np.tril(sums, -1).T


def _steadied(covariance: Array, points: float) -> Array:
    """Correlations shrunk by the share of them that chance alone would give to so few points.

    This is the rule of Schäfer and Strimmer (2005), faded out as the points outnumber the columns:
    it would otherwise drown the thin directions that tell classes apart in correlated bands.
    """
    spreads = np.sqrt(covariance.diagonal())
    varying = np.flatnonzero(spreads > 0)
    rows, columns = (varying[each] for each in np.triu_indices(len(varying), 1))
    squares = np.square(covariance[rows, columns] / spreads[rows] / spreads[columns])
    points = max(points, 1)
    chance = (1 + squares).sum() / points * min(1, len(covariance) / points)
    share = min(1, chance / squares.sum()) if squares.any() else 0
    return (1 - share) * covariance + share * np.diag(covariance.diagonal())


def _whitening(covariance: Array) -> Array:
    factor, inverse = np.zeros((2, *covariance.shape))
    if not invert_cholesky(np.ascontiguousarray(covariance), factor, inverse):
        raise InputError("a class's covariance is not positive definite")
    return inverse


def _planes(points: Array) -> Array:
    """A row for each column, filled up with zeros to whole blocks."""
    dtype = np.result_type(points.dtype, np.float32)
    planes = np.empty((points.shape[1], -(-len(points) // BLOCK) * BLOCK), dtype)
    planes[:, : len(points)], planes[:, len(points) :] = points.T, 0
    return planes


def _batches(points: Array) -> list[slice]:
    return spans(len(points), BLOCK * max(1, BATCH_VALUES // (BLOCK * points.shape[1])))
