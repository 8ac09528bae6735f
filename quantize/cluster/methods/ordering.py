"""Number the clusters so that the start leaves no trace in them."""

from dataclasses import replace

import numpy as np

from quantize._typing import Array
from quantize.cluster.lloyd import Run
from quantize.cluster.points import PointSet


def in_given_order(points: PointSet, order: Array, run: Run) -> Run:
    """The run in the standard order of clusters and the caller's order of points."""
    run = in_standard_order(points, run)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    found = run.assignment
    return replace(
        run,
        assignment=replace(found, labels=found.labels[places], distances=found.distances[places]),
        history=tuple(replace(step, labels=step.labels[places]) for step in run.history),
    )


def in_standard_order(points: PointSet, run: Run) -> Run:
    ranking = standard_order(run.centers)
    numbers = ranking.argsort().astype(np.int32)
    history = tuple(
        replace(step, labels=numbers[step.labels], centers=step.centers[ranking])
        for step in run.history
    )
    centers = run.centers[ranking]
    return replace(run, centers=centers, assignment=points.assign(centers), history=history)


def standard_order(centers: Array) -> Array:
    """By the sum of the coordinates (dark to light), then by each coordinate in turn."""
    return np.lexsort((*centers.T[::-1], centers.sum(axis=1)))
