"""Slow, plain numpy versions of what the kernels compute."""

import numpy as np


def squared_distances(points, centers):
    steps = np.asarray(points, float)[:, None] - np.asarray(centers, float)
    return np.square(steps).sum(axis=2)


def nearest(points, centers):
    return squared_distances(points, centers).argmin(axis=1)


def lloyd_passes(points, centers, passes):
    """Yields each pass's labels and the centres computed from them; an empty cluster stays."""
    points = np.asarray(points, float)
    for _ in range(passes):
        labels = nearest(points, centers)
        centers = np.array([
            points[labels == j].mean(axis=0) if (labels == j).any() else center
            for j, center in enumerate(centers)
        ])  # fmt: skip
        yield labels, centers


def blobs(seed, count, columns, clusters=5, spread=1.0):
    rng = np.random.default_rng(seed)
    middles = rng.normal(size=(clusters, columns)) * 6
    return middles[rng.integers(clusters, size=count)] + rng.normal(size=(count, columns)) * spread
