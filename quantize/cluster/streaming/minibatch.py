"""Mini-batch k-means: each centre is the running mean of the points that it has been given."""

from __future__ import annotations

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from quantize._typing import Array
from quantize.cluster.lloyd import Rules, Run, lloyd
from quantize.cluster.methods.automatic import QUICK_MIN_GAIN, fast, in_standard_order
from quantize.cluster.metrics.distances import Metric
from quantize.cluster.points import Assignment, PointSet, padded
from quantize.cluster.result import Model
from quantize.cluster.task import Task
from quantize.cluster.validate import checked_points, checked_start, checked_weights
from quantize.errors import InputError, require_whole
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
        moved = _after_batches(task.rows, points.weights, order, centers, masses, batch_size)
        return task.metric.admit(moved)

    rules = replace(task.rules, update=update)
    if rules.tol is None and rules.min_gain is None and rules.min_moved is None:
        rules = replace(rules, min_gain=QUICK_MIN_GAIN)
    sample = (
        np.sort(order[: max(START_POINTS, START_PER_CLUSTER * task.k)]) if batch_size > 1 else order
    )
    is_first = isinstance(task.start, str) and task.start == "first"
    run = lloyd(points, _start(task, points if is_first else points.subset(sample), rng), rules)
    return in_standard_order(points, run) if task.is_automatic else run


class MiniBatch:
    """k-means on points that arrive in batches.

    >>> model = MiniBatch(2, init=[0, 10])
    >>> model.partial_fit([1, 9]).partial_fit([3]).centers.tolist()
    [[2.0], [9.0]]
    """

    def __init__(self, k: int, init: str | ArrayLike = "auto", seed: int = 0) -> None:
        self._k, self._seed = require_whole("k", k, 1), require_whole("seed", seed, 0)
        self._init = init
        self._centers: Array | None = None
        self._waiting: list[tuple[Array, Array]] = []
        self.sizes = np.zeros(self._k)

    @property
    def centers(self) -> Array:
        if self._centers is None:
            raise InputError(f"there are no centres until {self._k} points have been given")
        return self._centers.copy()

    def partial_fit(self, points: ArrayLike, weights: ArrayLike | None = None) -> Self:
        """Label one batch, and move the centres. The first k points wait to serve as the start."""
        rows = checked_points(points).astype(np.float64)
        masses = checked_weights(weights, len(rows))
        masses = np.ones(len(rows)) if masses is None else masses
        earlier = self._waiting[0][0] if self._waiting else self._centers
        if earlier is not None and rows.shape[1] != earlier.shape[1]:
            raise InputError(f"points has {rows.shape[1]} columns, not {earlier.shape[1]}")
        rows, masses = rows[masses > 0], masses[masses > 0]
        if self._centers is None:
            self._waiting.append((rows, masses))
            rows, masses = (np.concatenate(parts) for parts in zip(*self._waiting, strict=True))
            start = checked_start(self._init, self._k, rows.shape[1], checked_points)
            if len(rows) < self._k and isinstance(start, str):
                return self
            task = Task(rows, masses, self._k, Metric(), start, Rules(), None, self._seed)
            self._centers = _start(task, task.point_set(), np.random.default_rng(self._seed))
            self._waiting.clear()
        order = np.arange(len(rows))
        self._centers = _after_batches(rows, masses, order, self._centers, self.sizes, len(rows))
        return self

    def predict(self, points: ArrayLike) -> Array:
        """The nearest centre of each point."""
        centers = self.centers
        return Model(Metric(), centers, centers.shape[1]).predict(points)


def _start(task: Task, sample: PointSet, rng: np.random.Generator) -> Array:
    if not task.is_automatic:
        return task.first_centers(sample, rng)
    rules = Rules(max_iter=1, update=task.rules.update)
    return fast(replace(task, rows=sample.rows, weights=sample.weights, rules=rules)).centers


def _after_batches(
    rows: Array, weights: Array, order: Array, centers: Array, masses: Array, batch_size: int
) -> Array:
    columns = padded(centers.T, np.inf)
    labels = np.empty(min(batch_size, len(order)), np.int64)
    update_by_batches(rows, weights, order, columns, masses, np.empty(columns.shape[1]), labels)
    return columns.T[: len(centers)].copy()
