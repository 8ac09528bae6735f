"""What every method is given, and what it states about itself."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from quantize._typing import Array
from quantize.cluster.lloyd import Rules, Run, lloyd
from quantize.cluster.metrics.base import Metric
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
    weight_unit: float = 1  # The caller's weights are this many times `weights`.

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


@dataclass(frozen=True)
class Method:
    """An algorithm: `run(task, **settings)`, and what it can be combined with."""

    run: Callable[..., Run]
    needs_means: bool = False  # It moves running means, so medians and modes are refused.
    needs_spreads: bool = False  # It measures along columns, so categories are refused.
    takes_chunks: bool = False  # Plain passes can finish it, so it takes a Dask array.
    chooses_k: bool = False  # It changes the number of clusters, so `sweep` refuses it.
