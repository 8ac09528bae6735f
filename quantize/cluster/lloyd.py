"""Lloyd's passes: give each point to its nearest centre, then move each centre to its points."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import Assignment, PointSet
from quantize.cluster.result import Pass
from quantize.cluster.screening import passes_over
from quantize.errors import require_choice, require_number, require_whole
from quantize.support.choices import EMPTY_RULES
from quantize.support.limits import DEFAULT_MAX_ITER

# A hurried pass steps this many times as far as Lloyd's, and repeats this share of the step before.
# It would oscillate from a stride of 2 * (1 + MOMENTUM).
STRIDE, MOMENTUM = 2.8, 0.5

Update = Callable[[PointSet, Assignment, Array], Array]


def move_to_means(_points: PointSet, assignment: Assignment, centers: Array) -> Array:
    return assignment.means(centers)


@dataclass(frozen=True)
class Rules:
    """When a run stops, and what it does on the way. `kmeans` documents the public ones."""

    max_iter: int = DEFAULT_MAX_ITER
    tol: float | None = None
    min_gain: float | None = None
    min_moved: float | None = None
    refill: bool = True
    record: bool = False
    overshoot: float = 1.0
    update: Update = move_to_means


def checked_rules(
    max_iter: int,
    tol: float | None,
    min_gain: float | None,
    min_moved: float | None,
    empty: str,
    record: bool,
) -> Rules:
    """The rules that a caller's options ask for."""
    return Rules(
        max_iter=require_whole("max_iter", max_iter, 1),
        tol=None if tol is None else require_number("tol", tol, 0),
        min_gain=None if min_gain is None else require_number("min_gain", min_gain, 0),
        min_moved=None if min_moved is None else require_number("min_moved", min_moved, 0, 1),
        refill=require_choice("empty", empty, EMPTY_RULES) == "refill",
        record=record,
    )


@dataclass(frozen=True)
class Run:
    """Where a run ended. The assignment is to the final centres."""

    centers: Array
    assignment: Assignment
    n_iter: int
    stop_reason: str
    history: tuple[Pass, ...] = ()
    emptied: bool = False

    @property
    def sse(self) -> float:
        return self.assignment.sse

    def then(self, later: "Run") -> "Run":
        """A later run, with this one's passes counted in."""
        return replace(
            later, n_iter=self.n_iter + later.n_iter, history=self.history + later.history
        )


def lloyd(points: Any, centers: Array, rules: Rules) -> Run:
    """Run passes from `centers` until one of the rules stops them.

    `points` is a `PointSet`, or `ChunkedPoints` if no rule needs the labels.
    """
    assign, assign_fully = passes_over(points)
    history: list[Pass] = []
    previous, emptied, n_iter = None, False, 0
    while True:
        n_iter += 1
        assignment = assign(centers)
        updated = rules.update(points, assignment, centers)
        empty = assignment.masses == 0
        if empty.any():
            emptied = True
            if rules.refill:
                points.refill(updated, empty)
        shift = float(np.sqrt(np.square(updated - centers).sum(axis=1).max()))
        if rules.record:
            labels = assignment.labels
            history.append(Pass(labels, updated, points.error_of(labels, updated), shift))
        if reason := _stop_reason(rules, points, n_iter, shift, assignment, previous):
            final = assign_fully(updated) if shift or not assignment.distances.size else assignment
            return Run(updated, final, n_iter, reason, tuple(history), emptied)
        overshoots = rules.overshoot != 1 and not empty.any()
        centers = centers + rules.overshoot * (updated - centers) if overshoots else updated
        previous = assignment


def hurried(points: PointSet, centers: Array, passes: int) -> Array:
    """Better centres from a few passes with momentum, which speeds up a slow, shared drift."""
    step, least, best = np.zeros_like(centers), np.inf, centers
    for _ in range(passes):
        assignment = points.assign(centers)
        means = assignment.means(centers)
        if assignment.sse <= least:
            least, best = assignment.sse, means
        step = MOMENTUM * step + STRIDE * (means - centers)
        centers = centers + step
    return best


def _stop_reason(
    rules: Rules,
    points: PointSet,
    n_iter: int,
    shift: float,
    current: Assignment,
    previous: Assignment | None,
) -> str | None:
    if shift == 0:
        return "converged"
    if rules.tol is not None and shift <= rules.tol:
        return "tol"
    if previous and rules.min_moved is not None:
        moved = points.weighted_sum(previous.labels != current.labels)
        if moved <= rules.min_moved * current.masses.sum():
            return "min_moved"
    if (
        previous
        and rules.min_gain is not None
        and previous.sse - current.sse <= rules.min_gain * current.sse
    ):
        return "min_gain"
    return "max_iter" if n_iter >= rules.max_iter else None
