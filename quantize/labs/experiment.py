"""Textbook k-means on a lab's data: its starts, the run from the best, and what follows from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

import quantize
from quantize._typing import Array
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.points import PointSet, member_means
from quantize.cluster.result import Clustering, Pass
from quantize.cluster.starts import kmeans_plus_plus
from quantize.cluster.validate import checked_points
from quantize.errors import InputError
from quantize.labs.choices import Choices
from quantize.labs.pixels import Pixels
from quantize.labs.rows import Rows
from quantize.support.choices import LabStart
from quantize.table.agreement import Agreement
from quantize.table.selection import listed

DECIMALS = 8  # as the assignments print their centres
# Costs that differ by less than this share differ only by the order of their sums.
SAME_COST = 1e-9
PLAIN_EXCESS = 0.01  # A smaller one comes from a few points at the borders; a judgement.
Data = TypeVar("Data", Rows, Pixels)


@dataclass(frozen=True, eq=False)
class Setup(Generic[Data]):
    """A lab's data, as it is clustered. Starts and centres are in its scaled values."""

    choices: Choices
    data: Data

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.fitted(self.choices.scale, self.data.points, self.data.names)

    @cached_property
    def points(self) -> Array:
        return self.scaled(self.data.points)

    @cached_property
    def distinct(self) -> Array:
        return self.scaled(self.data.distinct[0])

    @property
    def weights(self) -> Array | None:
        return self.data.distinct[1]

    @property
    def is_scaled(self) -> bool:
        return self.choices.scale != "none"

    def scaled(self, values: Array) -> Array:
        return self.scaling.apply(values) if self.is_scaled else values

    def changed(self, **choices: Any) -> "Setup[Data]":
        return Setup(replace(self.choices, **choices), self.data)

    def start(self, k: int, usual: LabStart, seed: Any) -> Array:
        """In the data's own units, as the student would type it."""
        points, choices = self.data.points, self.choices
        if len(points) < k:
            raise InputError(f"there are {len(points)} rows, too few for {k} clusters")
        name, rng = usual if choices.init is None else choices.init, np.random.default_rng(seed)
        if choices.init_rows:
            places: Any = [self.data.place_of(row) for row in choices.init_rows]
        elif choices.has_typed_start:
            self.scaling.starting_centers(choices.init, listed(self.data.names))
            return choices.init
        elif name == "k-means++":
            rows = checked_points(self.points)
            centers = kmeans_plus_plus(PointSet(rows), k, rng)
            places = [(rows == center).all(axis=1).argmax() for center in centers]
        else:
            places = range(k) if name == "first" else rng.choice(len(points), k, replace=False)
        return points[places].astype(float)

    def cluster(self, start: Array, record: bool = True, **rules: Any) -> Clustering:
        """Lloyd's passes from a start in the data's own units."""
        return quantize.kmeans(
            self.distinct, len(start), self.weights, self.scaled(start), self.choices.metric,
            empty="keep", record=record, **rules,
        )  # fmt: skip

    def sizes(self, step: Pass) -> list[int]:
        return np.bincount(step.labels, self.weights, len(step.centers)).astype(int).tolist()

    def means(self, step: Pass) -> Array:
        """Each cluster's mean in the data's own units."""
        return member_means(*self.data.distinct, step.labels, len(step.centers))

    def plotted_centers(self, step: Pass) -> Array:
        """A direction has no place among the points, so its cluster's mean stands in for it."""
        if self.choices.distance.is_angle:
            return member_means(self.distinct, self.weights, step.labels, len(step.centers))
        return step.centers

    def own_centers(self, step: Pass) -> Array:
        """In the data's own units."""
        return self.means(step) if self.is_scaled else self.plotted_centers(step)

    def distances(self, run: Clustering, centers: Array) -> Array:
        """From each point to each centre, unsquared."""
        from scipy.spatial.distance import cdist

        metric = run.model.metric
        pair = metric.embed(self.distinct), metric.admit(metric.embed(centers))
        if metric.is_angle:
            return cdist(*pair, "sqeuclidean") * metric.error_scale
        return cdist(*pair, "euclidean" if metric.has_means else "cityblock")


Cost = Callable[[Setup[Any], Clustering], float]


def last_error(_setup: Setup[Any], run: Clustering) -> float:
    return run.history[-1].sse


def mean_distances(setup: Setup[Any], run: Clustering) -> float:
    """The sum over the clusters of their points' mean unsquared distance to the centre."""
    last = run.history[-1]
    distances = setup.distances(run, last.centers)
    return float(sum(distances[last.labels == at, at].mean() for at in np.unique(last.labels)))


@dataclass(frozen=True, eq=False)
class Experiment(Generic[Data]):
    """The run from the first start with the lowest cost."""

    setup: Setup[Data]
    rules: dict[str, Any]
    starts: Sequence[Array]  # in the data's own units
    cost: Cost = last_error

    @cached_property
    def costs(self) -> Array:
        """Infinite for a start that left a cluster empty, which so loses to any other."""
        runs = (self.setup.cluster(start, **self.rules) for start in self.starts)
        return np.array(
            [np.inf if has_emptied(run) else self.cost(self.setup, run) for run in runs]
        )

    @cached_property
    def best_places(self) -> Array:
        if len(self.starts) == 1:
            return np.zeros(1, int)
        return np.flatnonzero(self.costs <= self.costs.min() * (1 + SAME_COST))

    @property
    def own_start(self) -> Array:
        return self.starts[self.best_places[0]]

    @property
    def start(self) -> Array:
        return self.setup.scaled(self.own_start)

    @cached_property
    def run(self) -> Clustering:
        return self.setup.cluster(self.own_start, **self.rules)

    @property
    def last(self) -> Pass:
        """The result: the last assignment, and the centres computed from it."""
        return self.run.history[-1]

    @property
    def k(self) -> int:
        return len(self.own_start)

    @cached_property
    def agreement(self) -> Agreement | None:
        known = self.setup.data.known
        return known and Agreement.of(*known, self.last.labels, self.k)

    @cached_property
    def best_found(self) -> Clustering:
        """What a thorough search finds for the same k, whatever the start."""
        setup = self.setup
        return quantize.kmeans(setup.distinct, self.k, setup.weights, metric=setup.choices.metric)

    @property
    def excess(self) -> float:
        """By what share of its own error a run that has come to rest misses the best found."""
        is_open = self.run.stop_reason != "converged" or not self.last.sse
        return 0 if is_open else max(0, 1 - self.best_found.sse / self.last.sse)

    @property
    def is_trapped(self) -> bool:
        """Whether it ended in a local optimum that is plainly worse than the best."""
        return self.excess > PLAIN_EXCESS


def has_emptied(run: Clustering) -> bool:
    """Whether a cluster had no points in some pass."""
    return not all(
        np.bincount(step.labels, minlength=len(step.centers)).all() for step in run.history
    )
