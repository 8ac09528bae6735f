"""Bring clustered rows to the two or three dimensions of a plot."""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.points import member_means

PLOTTED_ROWS = 20_000  # More would only cover one another.
# A whole decomposition costs the square of the shorter side. Beyond this, only two axes are sought.
LONGEST_DECOMPOSED_SIDE = 200


@dataclass(frozen=True, eq=False)
class View:
    """Rows and centres in two or three dimensions."""

    axes: list[str]
    points: Array
    labels: Array
    centers: Array


def view_of(names: list[str], rows: Array, labels: Array, centers: Array, scaling: Scaling) -> View:
    """Up to three columns as they are; of more, the first two principal components."""
    step = -(-len(rows) // PLOTTED_ROWS)
    # Thinning must not hide the tiny clusters, which are the ones worth seeing.
    shown = (np.arange(len(rows)) % step == 0) | (np.bincount(labels)[labels] < PLOTTED_ROWS / 100)
    rows, labels = rows[shown], labels[shown]
    if len(names) == 1:
        centers = np.column_stack([centers, np.arange(len(centers)) + 1])
        return View([*names, "cluster"], np.column_stack([rows, labels + 1]), labels, centers)
    if len(names) <= 3:
        return View(names, rows, labels, centers)
    points, shares = _two_principal_components(scaling.apply(rows))
    axes = [f"PC{number} ({share:.0%})" for number, share in enumerate(shares, 1)]
    return View(axes, points, labels, member_means(points, None, labels, len(centers)))


def _two_principal_components(rows: Array) -> tuple[Array, Array]:
    """The rows along the two axes, and each axis's share of the variance."""
    centered = rows - rows.mean(axis=0)
    if not (total := np.square(centered).sum()):
        return np.zeros((len(rows), 2)), np.zeros(2)
    if min(rows.shape) <= LONGEST_DECOMPOSED_SIDE:
        _, spreads, axes = np.linalg.svd(centered, full_matrices=False)
    else:
        from scipy.sparse.linalg import svds

        start = np.random.default_rng(0).normal(size=min(rows.shape))
        _, spreads, axes = svds(centered, 2, v0=start)
    largest = np.argsort(-spreads)[:2]
    axes = axes[largest]
    # An axis may come in either direction; its heaviest column points it.
    axes *= np.sign(axes[[0, 1], np.abs(axes).argmax(axis=1)])[:, None]
    return centered @ axes.T, spreads[largest] ** 2 / total
