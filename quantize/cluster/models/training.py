"""Classes learnt from labelled examples: each gets the few clusters that it needs."""

from dataclasses import replace

import numpy as np

from quantize._typing import Array
from quantize.cluster.axes import principal_axes
from quantize.cluster.fit import kmeans
from quantize.cluster.models.gaussians import Gaussians, fit_gaussians
from quantize.cluster.sample import sample_positions
from quantize.cluster.validate import checked_points
from quantize.errors import InputError
from quantize.support.limits import DEFAULT_SEED

# Less than for clusters that were found: given classes cannot drift, and their shapes tell much.
SHRINKAGE = 0.1
MOST_CLUSTERS = 5
# A smaller cluster is more likely a few stray examples than a kind of its own.
FEWEST_POINTS = 8
# More examples of one class change its Gaussians very little.
MOST_POINTS = 10_000
# Clusters are sought along a class's longest axes, where even 30 examples can show a gap.
SPLIT_AXES = 3


def train_classes(
    points: Array,
    labels: Array,
    *,
    priors: Array | None = None,
    shrinkage: float = SHRINKAGE,
    noise: float = 0,
    seed: int = DEFAULT_SEED,
) -> Gaussians:
    """Describe each class by a Gaussian for each of its k-means clusters.

    Parameters
    ----------
    points : ndarray, shape (n, columns)
        The examples, in any units.
    labels : ndarray, shape (n,)
        Their classes, from 0. A class below the highest may be missing; it never wins.
    priors : ndarray, shape (classes,), optional
        How common each class is. By default all are alike, however many examples they have.
    shrinkage, noise : float
        As for `fit_gaussians`.
    seed : int
        For sampling large classes, and for k-means.
    """
    points = checked_points(points, "the examples")
    if labels.shape != (len(points),) or labels.min() < 0:
        raise InputError(f"{len(points)} examples need as many classes, numbered from 0")
    spreads = points.std(axis=0, dtype=float)
    spreads[spreads == 0] = 1
    chosen, clusters = [], []
    owners: list[int] = []
    shares: list[float] = []
    for label in np.unique(labels):
        members = sample_positions(np.flatnonzero(labels == label), MOST_POINTS, seed, True)
        own = _clusters(points[members] / spreads, seed)
        sizes = np.bincount(own)
        chosen.append(members)
        clusters.append(own + len(owners))
        owners.extend([int(label)] * len(sizes))
        shares.extend(sizes / len(members) * (1 if priors is None else priors[label]))
    examples, memberships = points[np.concatenate(chosen)], np.concatenate(clusters)
    gaussians = fit_gaussians(examples, memberships, shrinkage=shrinkage, noise=noise)
    return replace(gaussians, priors=np.array(shares) / sum(shares), owners=np.array(owners))


def _clusters(points: Array, seed: int) -> Array:
    """The labels of the k-means clustering with the best Bayesian information criterion."""
    candidates = [np.zeros(len(points), np.int32)]
    points = _along_longest_axes(points - points.mean(axis=0))
    for k in range(2, min(MOST_CLUSTERS, len(points) // FEWEST_POINTS) + 1):
        result = kmeans(points, k, algorithm="fast", seed=seed)
        if len(result.sizes) == k and result.sizes.min() >= FEWEST_POINTS:
            candidates.append(result.labels)
    return max(candidates, key=lambda labels: _evidence(points, labels))


def _evidence(points: Array, labels: Array) -> float:
    """The log likelihood, less a price for each parameter."""
    gaussians = fit_gaussians(points, labels)
    k, columns = gaussians.means.shape
    # Scores are densities on rescaled columns, and each fit has scales of its own.
    scores = gaussians.scores(points).max(axis=0).sum(dtype=float)
    likelihood = scores + len(points) * np.log(gaussians.densities.scales).sum()
    return float(likelihood - k * (columns + 1) * (columns + 2) / 4 * np.log(len(points)))


def _along_longest_axes(centered: Array) -> Array:
    axes = principal_axes(np.einsum("ni,nj->ij", centered, centered))[1]
    return np.einsum("ni,ia->na", centered, axes[:, :SPLIT_AXES])
