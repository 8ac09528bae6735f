"""ISODATA (Ball and Hall, 1965): k-means that changes the number of clusters."""

import numpy as np

from quantize._typing import Array
from quantize.cluster.lloyd import Run, lloyd
from quantize.cluster.methods.fast import first_run
from quantize.cluster.methods.ordering import in_standard_order
from quantize.cluster.methods.task import Method, Task
from quantize.cluster.points import PointSet
from quantize.errors import OptionError, require_number

# Splitting and merging can undo each other for ever, so the rounds are limited.
ISODATA_ROUNDS = 20


def isodata(
    task: Task,
    min_points: float | None = None,
    max_spread: float | None = None,
    min_distance: float | None = None,
) -> Run:
    """Between runs, drop small clusters, merge close ones and split wide ones; at most 2k remain.

    `min_points` defaults to one point, and both limits to twice the typical spread of a cluster
    along its widest column.
    """
    if task.rules.record:
        raise OptionError("ISODATA changes the number of clusters, so it records no history")
    points, run = task.point_set(), first_run(task)
    typical = 2 * float(np.median(_spreads(points, run).max(axis=1)))
    if min_points is None:
        # Where weights are shares or densities, a point weighs less than 1.
        min_points = min(1 / task.weight_unit, points.weights[points.weights > 0].min())
    else:
        min_points = require_number("min_points", min_points, 0) / task.weight_unit
    max_spread = typical if max_spread is None else require_number("max_spread", max_spread, 0)
    min_distance = (
        typical if min_distance is None else require_number("min_distance", min_distance, 0)
    )
    seen = set()
    for _ in range(ISODATA_ROUNDS):
        masses = run.assignment.masses
        large = (masses >= min_points) & (masses > 0) | (masses == masses.max())
        centers = _merged(run.centers[large], masses[large], min_distance)
        if len(centers) == len(masses):
            spreads = _spreads(points, run) * (masses >= 2 * min_points)[:, None]
            centers = _split(centers, spreads, max_spread, 2 * task.k)
        if len(centers) == len(masses) or centers.tobytes() in seen:
            break
        seen.add(centers.tobytes())
        run = run.then(lloyd(points, task.metric.admit(centers), task.rules))
    return in_standard_order(points, run)


def _spreads(points: PointSet, run: Run) -> Array:
    """Each cluster's root-mean-square distance from its centre along each column."""
    labels, k = run.assignment.labels, len(run.centers)
    steps = (
        column - centers[labels]
        for column, centers in zip(points.rows.T, run.centers.T, strict=True)
    )
    squares = np.column_stack([np.bincount(labels, points.weights * step**2, k) for step in steps])
    return np.sqrt(squares / np.maximum(run.assignment.masses, np.finfo(float).tiny)[:, None])


def _merged(centers: Array, masses: Array, min_distance: float) -> Array:
    """Merge the closest pairs first; a cluster merges at most once."""
    gaps = np.array([np.linalg.norm(centers - center, axis=1) for center in centers])
    first, second = np.nonzero(np.triu(gaps < min_distance, 1))
    free, means = np.ones(len(centers), bool), []
    for place in gaps[first, second].argsort(kind="stable"):
        pair = [first[place], second[place]]
        if free[pair].all():
            free[pair] = False
            means.append(np.average(centers[pair], axis=0, weights=masses[pair]))
    return np.vstack([centers[free], *means])


def _split(centers: Array, spreads: Array, max_spread: float, most: int) -> Array:
    widths = spreads.max(axis=1)
    count = min((widths > max_spread).sum(), most - len(centers))
    wide = np.argsort(-widths, kind="stable")[:count]
    steps = np.zeros_like(centers)
    steps[wide, spreads[wide].argmax(axis=1)] = widths[wide]
    return np.vstack([centers - steps, (centers + steps)[wide]])


METHOD = Method(isodata, needs_spreads=True, chooses_k=True)
