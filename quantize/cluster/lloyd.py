"""Lloyd's passes: give each point to its nearest centre, then move each centre to its points."""

from dataclasses import dataclass

import numpy as np

from quantize.cluster.points import Assignment, PointSet
from quantize.cluster.result import Pass
from quantize.kernels.native import Array


@dataclass(frozen=True)
class Rules:
    """When a run stops, and what it does on the way. `kmeans` documents the public ones."""

    max_iter: int = 300
    tol: float | None = None
    min_gain: float | None = None
    refill: bool = True
    record: bool = False
    overshoot: float = 1.0


@dataclass(frozen=True)
class Run:
    """Where a run ended. The assignment is to the final centres."""

    centers: Array
    assignment: Assignment
    n_iter: int
    stop_reason: str
    history: tuple[Pass, ...] = ()
    emptied: bool = False


def lloyd(points: PointSet, centers: Array, rules: Rules) -> Run:
    """Run passes from `centers` until one of the rules stops them."""
    history: list[Pass] = []
    previous, emptied, n_iter = None, False, 0
    while True:
        n_iter += 1
        assignment = points.assign(centers)
        updated = assignment.means(centers)
        empty = assignment.masses == 0
        if empty.any():
            emptied = True
            if rules.refill:
                _refill(points, updated, empty)
        shift = float(np.sqrt(np.square(updated - centers).sum(axis=1).max()))
        if rules.record:
            labels = assignment.labels
            history.append(Pass(labels, updated, points.error_of(labels, updated), shift))
        if reason := _stop_reason(rules, n_iter, shift, assignment, previous):
            final = points.assign(updated) if shift else assignment
            return Run(updated, final, n_iter, reason, tuple(history), emptied)
        overshoots = rules.overshoot != 1 and not empty.any()
        centers = centers + rules.overshoot * (updated - centers) if overshoots else updated
        previous = assignment


def _stop_reason(
    rules: Rules, n_iter: int, shift: float, current: Assignment, previous: Assignment | None
) -> str | None:
    if shift == 0:
        return "converged"
    if rules.tol is not None and shift <= rules.tol:
        return "tol"
    gain = None if previous is None else previous.sse - current.sse
    if gain is not None and rules.min_gain is not None and gain <= rules.min_gain * current.sse:
        return "min_gain"
    return "max_iter" if n_iter >= rules.max_iter else None


def _refill(points: PointSet, centers: Array, empty: Array) -> None:
    """Move each empty cluster's centre to the point that is then served worst."""
    distances = np.where(points.weights > 0, points.distances_to(centers[~empty]), -1)
    for cluster in np.flatnonzero(empty):
        centers[cluster] = points.rows[distances.argmax()]
        distances = np.minimum(distances, points.distances_to(centers[cluster][None]))
