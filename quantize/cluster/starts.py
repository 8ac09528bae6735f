"""The named starts of textbook k-means."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import PointSet


def first_points(points: PointSet, k: int, _rng: np.random.Generator) -> Array:
    """The first k points that carry weight."""
    return points.rows[np.flatnonzero(points.weights)[:k]].astype(np.float64)


def random_points(points: PointSet, k: int, rng: np.random.Generator) -> Array:
    """k different rows, each as likely as its weight."""
    chosen = rng.choice(len(points), k, replace=False, p=points.weights / points.weights.sum())
    return points.rows[chosen].astype(np.float64)


def kmeans_plus_plus(points: PointSet, k: int, rng: np.random.Generator) -> Array:
    """Greedy k-means++: draw a few points by squared distance, and keep the most useful."""
    # As many draws as scikit-learn makes.
    trials = 2 + int(math.log(k))
    centers = points.rows[draw(points.weights, 1, rng)].astype(np.float64)
    distances = points.distances_to(centers)
    for _ in range(1, k):
        drawn = points.rows[draw(points.weights * distances, trials, rng)].astype(np.float64)
        center = drawn[points.errors_with(drawn, distances).argmin(), None]
        distances = np.minimum(distances, points.distances_to(center))
        centers = np.vstack([centers, center])
    return centers


def draw(odds: Array, count: int, rng: np.random.Generator, evenly: bool = False) -> Array:
    """Positions drawn with replacement, each as likely as its odds; or one from each equal part."""
    places = (np.arange(count) + rng.random(count)) / count if evenly else rng.random(count)
    cumulative = np.cumsum(odds)
    drawn = np.searchsorted(cumulative, places * cumulative[-1], side="right")
    return np.minimum(drawn, len(odds) - 1)


STARTS: dict[str, Callable[[PointSet, int, np.random.Generator], Array]] = {
    "k-means++": kmeans_plus_plus,
    "random": random_points,
    "first": first_points,
}
