"""What every method is given."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from quantize._typing import Array
from quantize.cluster.lloyd import Rules, Run, lloyd
from quantize.cluster.metrics.distances import Metric
from quantize.cluster.points import PointSet
from quantize.cluster.starts import STARTS


@dataclass(frozen=True, eq=False)
class Task:
    """Points in the metric's space, and the caller's checked options."""

    rows: Array
    weights: Array | None
    k: int
    metric: Metric
    start: str | Array
    rules: Rules
    restarts: int | None
    seed: int

    @property
    def is_automatic(self) -> bool:
        return isinstance(self.start, str) and self.start == "auto"

    def point_set(self) -> PointSet:
        return PointSet(self.rows, self.weights, self.metric.distance)

    def first_centers(self, points: PointSet, rng: np.random.Generator) -> Array:
        """The start that was asked for; k-means++ if none was."""
        if not isinstance(self.start, str):
            return self.start
        start = STARTS["k-means++" if self.is_automatic else self.start]
        return self.metric.admit(start(points, self.k, rng))

    def resume(self, points: PointSet, run: Run, centers: Array, rules: Rules) -> Run:
        """More passes from other centres, within the pass limit, if they end better."""
        if run.n_iter >= self.rules.max_iter:
            return run
        rules = replace(rules, max_iter=min(rules.max_iter, self.rules.max_iter - run.n_iter))
        later = lloyd(points, self.metric.admit(centers), rules)
        return run.then(later) if later.sse <= run.sse * (1 + 1e-6) else run


def textbook(task: Task) -> Run:
    """Lloyd's passes from each start, keeping the best."""
    points = task.point_set()
    if not isinstance(task.start, str):
        return lloyd(points, task.start, task.rules)
    rng = np.random.default_rng(task.seed)
    starts = (task.first_centers(points, rng) for _ in range(task.restarts or 1))
    runs = (lloyd(points, start, task.rules) for start in starts)
    return min(runs, key=lambda run: (run.emptied and not task.rules.refill, run.sse))
