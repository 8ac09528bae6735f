"""The default method: a good start, quick passes, and a search whose effort suits the input."""

from dataclasses import replace
from itertools import chain

import numpy as np

from quantize._typing import Array
from quantize.cluster.lloyd import Rules, Run, lloyd
from quantize.cluster.methods.cells import cut_into_cells, start_from_cells
from quantize.cluster.methods.swaps import swapped_centers
from quantize.cluster.points import PointSet, nearest_centers
from quantize.cluster.sample import representatives
from quantize.cluster.starts import draw, kmeans_plus_plus, random_points
from quantize.cluster.task import Task
from quantize.cluster.validate import distinct_points

# Stepping past the mean converges in fewer passes; at 2 or more it oscillates.
OVERSHOOT = 1.8
# Quick passes stop once one lowers the error by less than this share; on large inputs, so do
# the last passes at the smaller one.
QUICK_MIN_GAIN, LARGE_MIN_GAIN = 1.5e-3, 2e-5
# Above this many numbers, cells are cut from a sample and the last passes stop early.
LARGE_VALUES = 1 << 19
# In more dimensions, the box around a block of points rules out too few centres.
PRUNED_COLUMNS = 4
TRIALS, TRIALS_PER_CLUSTER, TEMPERATURE = 40, 20, 0.01
# Arithmetic steps for the search: a base, and more for each step of one pass over the points.
BUDGET, BUDGET_PER_PASS_STEP, LARGEST_BUDGET = 1.5e8, 4, 2e9
# Metrics without means cannot swap, so they restart, as often as this many steps of a pass allow.
MOST_RESTARTS, RESTART_STEPS = 16, 3e7
# Their starts are compared on a sample of this many points, or this many a cluster.
TRIED_POINTS, TRIED_PER_CLUSTER = 4096, 256


def near_optimal(task: Task) -> Run:
    last = task.rules
    is_strict = last.min_gain is not None and last.min_gain < QUICK_MIN_GAIN
    quick = replace(task, rules=replace(last, min_gain=None)) if is_strict else task
    points, order, run = _quick_run(quick)
    if task.rows.size > LARGE_VALUES and last.tol is None and last.min_gain is None:
        last = replace(last, min_gain=LARGE_MIN_GAIN)
    if last.min_gain:
        last = replace(last, overshoot=_overshoot(task))
    if task.metric.has_means:
        budget = min(BUDGET + BUDGET_PER_PASS_STEP * task.rows.size * task.k, LARGEST_BUDGET)
        trials = TRIALS + TRIALS_PER_CLUSTER * task.k
        centers = swapped_centers(points, run, trials, budget, TEMPERATURE, task.seed)
        compared = points.in_own_precision() if last.min_gain else points
        searched = task.resume(compared, run, centers, last)
        if searched is not run:
            return _finished(points, order, searched)
    return _finished(points, order, task.resume(points, run, run.centers, last))


def fast(task: Task) -> Run:
    """The start and the quick passes alone: about as good as one run from k-means++."""
    return _finished(*_quick_run(task))


def _quick_run(task: Task) -> tuple[PointSet, Array, Run]:
    """The points as they are stored for the passes, their order, and the best of the starts."""
    if not task.metric.has_means:
        points = task.point_set()
        return points, np.arange(len(points)), _best_without_means(task, points)
    points, order, sample, means = _neighbors_together(task)
    starts = chain(
        [start_from_cells(sample.in_own_precision(), means, task.k)],
        (_start(task, points, number) for number in range(1, task.restarts or 1)),
    )
    rough, rules = points.in_own_precision(), _quick_rules(task)
    runs = (lloyd(rough, task.metric.admit(centers), rules) for centers in starts)
    return points, order, min(runs, key=lambda run: run.sse)


def _best_without_means(task: Task, points: PointSet) -> Run:
    count, tried, rules = max(TRIED_POINTS, TRIED_PER_CLUSTER * task.k), points, _quick_rules(task)
    if len(points) > 2 * count:
        rng = np.random.default_rng(task.seed)
        found = points.assign(points.rows[draw(points.weights, task.k, rng)])
        chosen, weights = representatives(points, found, count, rng)
        if distinct_points(points.rows[chosen], None, task.k - 1) is None:
            tried = PointSet(points.rows[chosen], weights, points.distance)
    affordable = int(np.clip(RESTART_STEPS // (tried.rows.size * task.k), 2, MOST_RESTARTS))
    starts = [_start(task, tried, number) for number in range(task.restarts or affordable)]
    if task.metric.name == "manhattan":  # Codes of categories, by contrast, have no useful means.
        means = cut_into_cells(tried.rows, tried.weights, task.k)[1]
        starts.append(start_from_cells(tried, means, task.k))
    best = min((lloyd(tried, start, rules) for start in starts), key=lambda run: run.sse)
    return best if tried is points else lloyd(points, best.centers, rules)


def _start(task: Task, points: PointSet, number: int) -> Array:
    # k-means++ is drawn to outliers, which medians are chosen to ignore.
    start = random_points if number % 2 and not task.metric.has_means else kmeans_plus_plus
    return start(points, task.k, np.random.default_rng([task.seed, number]))


def _quick_rules(task: Task) -> Rules:
    if task.rules.tol is not None or task.rules.min_gain is not None:
        return task.rules
    return replace(task.rules, overshoot=_overshoot(task), min_gain=QUICK_MIN_GAIN)


def _overshoot(task: Task) -> float:
    return OVERSHOOT if task.metric.name in ("euclidean", "mahalanobis") else 1


def _neighbors_together(task: Task) -> tuple[PointSet, Array, PointSet, Array]:
    """The points, in an order that lets passes skip far centres, and that order; then a sample
    of them, and the means of many cells cut from it."""
    rows, weights = task.rows, task.weights
    count = max(LARGE_VALUES // rows.shape[1] // 4, 32 * task.k, 4096)
    is_ordered = rows.shape[1] <= PRUNED_COLUMNS
    sample = None
    if rows.size <= LARGE_VALUES or len(rows) <= 2 * count:
        order, means = cut_into_cells(rows, weights, task.k)
    else:
        candidates = np.arange(len(rows)) if weights is None else np.flatnonzero(weights)
        chosen = candidates[np.random.default_rng(task.seed).integers(len(candidates), size=count)]
        sample = PointSet(rows[chosen], None if weights is None else weights[chosen])
        _, means = cut_into_cells(sample.rows, sample.weights, task.k)
        if not is_ordered:
            return task.point_set(), np.arange(len(rows)), sample, means
        labels = nearest_centers(rows, means.astype(rows.dtype))
        order = np.argsort(labels.astype(np.min_scalar_type(len(means))), kind="stable")
    weights = None if weights is None else weights[order]
    points = PointSet(rows.take(order, axis=0), weights, task.metric.distance, is_ordered)
    return points, order, sample or points, means


def _finished(points: PointSet, order: Array, run: Run) -> Run:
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
