"""How well clusters stand apart."""

from collections.abc import Sequence

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import PointSet, member_means
from quantize.kernels.nearest import SQUARED
from quantize.running.parallel import ordered_map, spans

# Distances are held from this many points to all the others.
ROWS_AT_ONCE = 64


def silhouettes(points: PointSet, labelings: Sequence[Array], is_angle: bool) -> list[float]:
    """The mean silhouette of each labelling; NaN where it has one cluster. Ignores weights.

    Memory grows with the points, not with their square, and all labellings share the distances.
    """
    numbered = [np.unique(labels, return_inverse=True)[1] for labels in labelings]
    orders = [labels.argsort(kind="stable") for labels in numbered]
    sizes = [np.bincount(labels) for labels in numbered]

    def widths_of(part: slice) -> list[float]:
        distances = np.ascontiguousarray(points.distances_from(points.rows[part]))
        if points.distance.term == SQUARED and not is_angle:
            np.sqrt(distances, out=distances)
        sums = (
            np.add.reduceat(distances.take(order, axis=1), size.cumsum() - size, axis=1)
            for order, size in zip(orders, sizes, strict=True)
        )
        return [
            _widths(*each).sum()
            for each in zip(sums, (n[part] for n in numbered), sizes, strict=True)
        ]

    totals = np.sum(list(ordered_map(widths_of, spans(len(points), ROWS_AT_ONCE))), axis=0)
    return (totals / len(points)).tolist()


def _widths(sums: Array, labels: Array, sizes: Array) -> Array:
    if len(sizes) < 2:
        return np.full(len(labels), np.nan)
    own = np.arange(len(labels)), labels
    inside = sums[own] / np.maximum(sizes[labels] - 1, 1)
    others = sums / sizes
    others[own] = np.inf
    nearest = others.min(axis=1)
    scale = np.maximum(np.maximum(inside, nearest), np.finfo(float).tiny)
    return np.where(sizes[labels] > 1, (nearest - inside) / scale, 0)


def variance_scores(
    rows: Array, weights: Array, count: float, labels: Array
) -> tuple[float, float]:
    """Calinski-Harabasz (higher is better) and Davies-Bouldin (lower); NaN for one cluster.

    `count` is the number of points that the weighted rows stand for.
    """
    masses = np.bincount(labels, weights)
    means = member_means(rows, weights, labels, len(masses))
    squares = sum(
        np.square(column - mean[labels]) for column, mean in zip(rows.T, means.T, strict=True)
    )
    used = masses > 0
    radii = np.bincount(labels, weights * np.sqrt(squares))[used] / masses[used]
    means = means[used]
    masses = masses[used]
    k = int(used.sum())
    within = float((weights * squares).sum())
    if k < 2 or within == 0:
        return np.nan, np.nan
    between = masses @ np.square(means - np.average(means, axis=0, weights=masses)).sum(axis=1)
    gaps = np.array([np.linalg.norm(means - mean, axis=1) for mean in means])
    with np.errstate(over="ignore"):
        overlaps = (radii[:, None] + radii) / np.where(gaps > 0, gaps, np.inf)
        scores = between * (count - k) / (within * (k - 1)), overlaps.max(axis=1).mean()
    calinski_harabasz, davies_bouldin = np.where(np.isfinite(scores), scores, np.nan).tolist()
    return calinski_harabasz, davies_bouldin
