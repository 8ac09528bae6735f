"""Turn k-means clusters of pixels into Gaussian classes that hold together on the ground."""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.cluster.axes import principal_axes
from quantize.cluster.models.gaussians import Gaussians, fit_gaussians, posteriors

# These were tuned on the labelled scenes of docs/classifying.md.
# Run for longer, EM spends its classes on mixed pixels and on outliers.
PASSES, SHRINKAGE = 2, 0.25
# At 1, merging would follow the likelihood alone. A little more favours whole fields.
MINGLING_WEIGHT = 1.2
# The share of a patch that a class counts as having, even if none of it is of that class.
LEAST_SHARE = 0.02
# Smaller memberships are dropped, so that each class is fitted only to the patches that it is in.
LEAST_MEMBERSHIP = 1e-3
# A class is started anew if the map's prior leaves it no more than this share of its points.
LEAST_KEPT = 0.2


def refine_by_likelihood(patches: Array, labels: Array, k: int, strength: float) -> Gaussians:
    """Run passes of EM from a clustering, and merge its clusters down to `k`.

    Parameters
    ----------
    patches : ndarray, shape (patches, pixels, columns)
        Small squares of pixels. Each has its own share of each class, as its pixels' prior.
    labels : ndarray, shape (patches, pixels)
        The clusters to start from, numbered from 0 without a gap.
    k : int
        The most classes to end with. If the clusters are no more, they keep their order.
    strength : float
        That of the spatial prior with which the map will be made.
    """
    count, pixels, columns = patches.shape
    points = np.asfortranarray(patches.reshape(-1, columns))
    memberships = (labels == np.arange(labels.max() + 1)[:, None, None]).astype(np.float32)

    def fitted(memberships: Array) -> Gaussians:
        return fit_gaussians(points, memberships.reshape(-1, len(points)), shrinkage=SHRINKAGE)

    def expected(gaussians: Gaussians, strength: float = 1) -> Array:
        chances = posteriors(gaussians.scores(points)).reshape(-1, count, pixels)
        chances *= (chances.mean(axis=2, keepdims=True) + LEAST_SHARE) ** strength
        chances /= chances.sum(axis=0)
        return np.multiply(chances, chances > LEAST_MEMBERSHIP, out=chances)

    for _ in range(PASSES):
        gaussians = fitted(memberships)
        memberships = expected(gaussians)
    groups = _merged(gaussians, memberships.mean(axis=2, dtype=float), k)
    memberships = np.array([memberships[members].sum(axis=0) for members in groups])
    gaussians = fitted(memberships)
    # A class that the map's prior overrules nearly everywhere would be missing from the map.
    kept = expected(gaussians, strength).mean(axis=(1, 2))
    for lost in np.flatnonzero(kept <= LEAST_KEPT * gaussians.priors).tolist():
        _restart(lost, memberships.reshape(len(groups), -1), points, gaussians)
        gaussians = fitted(memberships)
    return gaussians


def _restart(lost: int, memberships: Array, points: Array, gaussians: Gaussians) -> None:
    """Give a class's points to their likeliest others, and give it half of the broadest."""
    scores = gaussians.scores(points)
    scores[lost] = -np.inf
    memberships[scores.argmax(axis=0), np.arange(len(points))] += memberships[lost]
    errors = gaussians.priors * np.einsum("kii->k", gaussians.covariances)
    errors[lost] = -1
    broadest = errors.argmax()
    axis = principal_axes(gaussians.covariances[broadest])[1][:, 0]
    is_beyond = np.einsum("ni,i->n", points - gaussians.means[broadest], axis) > 0
    memberships[lost] = memberships[broadest] * is_beyond
    memberships[broadest] *= ~is_beyond


@dataclass(frozen=True, eq=False)
class _Classes:
    """Merged clusters, along the first axis of each array."""

    weights: Array
    means: Array
    covariances: Array
    shares: Array  # of each patch

    def joined(self, one: Array | int, others: Array) -> "_Classes":
        weights = self.weights[one] + self.weights[others]
        part = (self.weights[others] / weights)[:, None]
        step = self.means[others] - self.means[one]
        between = (part * step)[:, :, None] * ((1 - part) * step)[:, None]
        own = self.covariances[one]
        covariances = own + part[:, :, None] * (self.covariances[others] - own) + between
        shares = self.shares[one] + self.shares[others]
        return _Classes(weights, self.means[one] + part * step, covariances, shares)

    def costs(self) -> Array:
        """What each adds to the negative log likelihood, by its spread and by its mingling."""
        spread = self.weights * np.linalg.slogdet(self.covariances)[1] / 2
        entropy = -(self.shares * np.log(np.maximum(self.shares, 1e-30))).mean(axis=1)
        return np.asarray(spread + MINGLING_WEIGHT * entropy)


def _merged(gaussians: Gaussians, shares: Array, k: int) -> list[list[int]]:
    """The clusters of each class, from always joining the pair that loses least likelihood."""
    weights = np.maximum(shares.mean(axis=1), 1e-30)
    classes = _Classes(weights, gaussians.means.copy(), gaussians.covariances.copy(), shares)
    groups, costs = {at: [at] for at in range(len(weights))}, classes.costs()
    losses = np.full((len(groups), len(groups)), np.inf)

    def weigh(one: int, others: Array) -> None:
        loss = classes.joined(one, others).costs() - costs[one] - costs[others]
        losses[one, others] = losses[others, one] = loss

    for one in groups:
        weigh(one, np.arange(one))
    while len(groups) > k:
        one, other = sorted(divmod(int(losses.argmin()), len(losses)))
        joined = classes.joined(one, np.array([other]))
        for name, values in vars(joined).items():
            getattr(classes, name)[one] = values[0]
        groups[one] += groups.pop(other)
        costs[one], losses[other], losses[:, other] = joined.costs()[0], np.inf, np.inf
        weigh(one, np.array([at for at in groups if at != one], int))
    return list(groups.values())
