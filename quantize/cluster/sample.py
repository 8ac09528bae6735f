"""A weighted sample that stands in for many points."""

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import Assignment, PointSet
from quantize.cluster.starts import draw


def representatives(
    points: PointSet, found: Assignment, count: int, rng: "np.random.Generator"
) -> tuple[Array, Array]:
    """Positions and weights. They favour small clusters and badly served points."""
    if len(points) <= count:
        chosen = np.flatnonzero(points.weights)
        return chosen, points.weights[chosen]
    with np.errstate(divide="ignore"):
        by_cluster = np.where(found.masses > 0, 1 / found.masses / len(found.masses), 0)
    odds = 1 / found.masses.sum() + by_cluster[found.labels] + found.distances / (found.sse or 1)
    odds *= points.weights
    chosen, repeats = np.unique(draw(odds, count, rng, evenly=True), return_counts=True)
    return chosen, points.weights[chosen] * repeats * odds.sum() / (count * odds[chosen])
