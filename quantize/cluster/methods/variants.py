"""Annealing, bisecting and ISODATA: short methods made of Lloyd's passes."""

from dataclasses import replace

import numpy as np

from quantize._typing import Array
from quantize.cluster.lloyd import Run, lloyd
from quantize.cluster.methods.automatic import fast, in_standard_order
from quantize.cluster.methods.swaps import swapped_centers
from quantize.cluster.points import PointSet
from quantize.cluster.task import Task, textbook
from quantize.cluster.validate import distinct_points
from quantize.errors import OptionError, require_number

ANNEALING_TRIALS, ANNEALING_TRIALS_PER_CLUSTER = 500, 200
# In arithmetic steps. The number of different swaps grows as the square of k.
ANNEALING_BUDGET_PER_PAIR, ANNEALING_BUDGETS = 8e6, (5e8, 1e10)
ISODATA_ROUNDS = 20


def annealing(task: Task, temperature: float = 0.2) -> Run:
    """Run to a local optimum, then try jumps, accepting worse ones ever more rarely."""
    temperature = require_number("temperature", temperature, 0, 1e6)
    points, run = task.point_set(), _first_run(task)
    trials = ANNEALING_TRIALS + ANNEALING_TRIALS_PER_CLUSTER * task.k
    budget = float(np.clip(ANNEALING_BUDGET_PER_PAIR * task.k**2, *ANNEALING_BUDGETS))
    centers = swapped_centers(points, run, trials, budget, temperature, task.seed)
    run = task.resume(points, run, centers, task.rules)
    return in_standard_order(points, run) if task.is_automatic else run


def bisecting(task: Task) -> Run:
    """Split the cluster with the most error in two, until there are k."""
    if not isinstance(task.start, str):
        raise OptionError("bisecting starts from one cluster, so it takes no centres")
    if task.rules.record:
        raise OptionError("bisecting has no passes over all the points to record")
    points = task.point_set()
    whole = lloyd(points, task.rows[:1].astype(np.float64), replace(task.rules, max_iter=1))
    leaves = [(whole.sse, whole.centers[0], np.flatnonzero(points.weights))]
    while len(leaves) < task.k:
        _, center, members = leaves.pop(int(np.argmax([leaf[0] for leaf in leaves])))
        part = replace(task, rows=task.rows[members], weights=points.weights[members], k=2)
        if distinct_points(part.rows, None, 1) is not None:
            leaves.append((-1, center, members))
            continue
        halves = _first_run(part)
        for half, center in enumerate(halves.centers):
            found = halves.assignment
            leaves.append((found.errors[half], center, members[found.labels == half]))
    centers = np.array([leaf[1] for leaf in leaves])
    return in_standard_order(points, Run(centers, whole.assignment, task.k - 1, "converged"))


def isodata(
    task: Task,
    min_points: float = 1,
    max_spread: float | None = None,
    min_distance: float | None = None,
) -> Run:
    """Between runs, drop small clusters, merge close ones and split wide ones; at most 2k remain.

    Both limits default to twice the typical spread of a cluster along its widest column.
    """
    if task.rules.record:
        raise OptionError("ISODATA changes the number of clusters, so it records no history")
    points, run = task.point_set(), _first_run(task)
    typical = 2 * float(np.median(_spreads(points, run).max(axis=1)))
    min_points = require_number("min_points", min_points, 0)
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


def _first_run(task: Task) -> Run:
    if task.is_automatic:
        return fast(replace(task, rules=replace(task.rules, min_gain=task.rules.min_gain or 1e-5)))
    return textbook(task)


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
