"""Mini-batch k-means: each centre is the running mean of the points that it has been given."""

from dataclasses import replace

import numpy as np

from quantize._typing import Array
from quantize.cluster.lloyd import Rules, Run, lloyd
from quantize.cluster.methods.fast import (
    QUICK_MIN_GAIN,
    fast,
)
from quantize.cluster.methods.ordering import in_standard_order
from quantize.cluster.methods.task import Method, Task
from quantize.cluster.points import Assignment, PointSet, padded
from quantize.errors import require_whole
from quantize.kernels.moves import update_by_batches

# The start is found in this many points, or this many a cluster.
START_POINTS, START_PER_CLUSTER = 8192, 32


def minibatch(task: Task, batch_size: int = 1024) -> Run:
    """A pass visits every point once: shuffled, or in the given order for batches of one."""
    batch_size = require_whole("batch_size", batch_size, 1)
    points = task.point_set()
    rng = np.random.default_rng(task.seed)
    order = np.flatnonzero(points.weights)
    if batch_size > 1:
        rng.shuffle(order)
    masses = np.zeros(task.k)

    def update(_points: PointSet, _found: Assignment, centers: Array) -> Array:
        moved = after_batches(task.rows, points.weights, order, centers, masses, batch_size)
        return task.metric.admit(moved)

    rules = replace(task.rules, update=update)
    if rules.tol is None and rules.min_gain is None and rules.min_moved is None:
        rules = replace(rules, min_gain=QUICK_MIN_GAIN)
    sample = (
        np.sort(order[: max(START_POINTS, START_PER_CLUSTER * task.k)]) if batch_size > 1 else order
    )
    is_first = isinstance(task.start, str) and task.start == "first"
    run = lloyd(
        points, starting_centers(task, points if is_first else points.subset(sample), rng), rules
    )
    return in_standard_order(points, run) if task.is_automatic else run


def starting_centers(task: Task, sample: PointSet, rng: "np.random.Generator") -> Array:
    if not task.is_automatic:
        return task.first_centers(sample, rng)
    rules = Rules(max_iter=1, update=task.rules.update)
    return fast(replace(task, rows=sample.rows, weights=sample.weights, rules=rules)).centers


def after_batches(
    rows: Array, weights: Array, order: Array, centers: Array, masses: Array, batch_size: int
) -> Array:
    """The centres after the points in `order` have joined them; `masses` grows in place."""
    columns = padded(centers.T, np.inf)
    labels = np.empty(min(batch_size, len(order)), np.int64)
    update_by_batches(rows, weights, order, columns, masses, np.empty(columns.shape[1]), labels)
    return columns.T[: len(centers)].copy()


METHOD = Method(minibatch, needs_means=True)
