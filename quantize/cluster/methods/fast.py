"""A start merged from many cells, and quick passes."""

from dataclasses import replace
from itertools import chain

import numpy as np

from quantize._typing import Array
from quantize.cluster.cells import cut_into_cells, start_from_cells
from quantize.cluster.lloyd import Rules, Run, lloyd
from quantize.cluster.methods.lloyd import textbook
from quantize.cluster.methods.ordering import in_given_order
from quantize.cluster.methods.task import Method, Task
from quantize.cluster.metrics.euclidean import Euclidean
from quantize.cluster.points import PointSet, member_means, nearest_centers
from quantize.cluster.sample import representatives, weighted_positions
from quantize.cluster.starts import draw, kmeans_plus_plus, random_points
from quantize.cluster.validate import distinct_points

# Stepping past the mean converges in fewer passes; at 2 or more it oscillates.
OVERSHOOT = 1.8
# Quick passes stop once one lowers the error by less than this share.
QUICK_MIN_GAIN = 1.5e-3
# The same, for a run that another algorithm builds on.
FIRST_RUN_MIN_GAIN = 1e-5
# Above this many numbers, cells are cut from a sample and the last passes stop early.
LARGE_VALUES = 1 << 19
# In more dimensions, the box around a block of points rules out too few centres.
PRUNED_COLUMNS = 4
# Metrics without means cannot swap, so they restart, as often as this many steps of a pass allow.
MOST_RESTARTS, RESTART_STEPS = 16, 3e7
# The start from indicators is about as good as the best of sixteen, so modes need few more.
MOST_RESTARTS_FOR_MODES = 3
# Their starts are compared on a sample of this many points, or this many a cluster.
TRIED_POINTS, TRIED_PER_CLUSTER = 4096, 256


def fast(task: Task) -> Run:
    """The start and the quick passes alone: about as good as one run from k-means++."""
    return in_given_order(*quick_run(task)) if task.is_automatic else textbook(task)


def first_run(task: Task) -> Run:
    """A local optimum for another algorithm to improve."""
    if task.is_automatic:
        min_gain = task.rules.min_gain or FIRST_RUN_MIN_GAIN
        return fast(replace(task, rules=replace(task.rules, min_gain=min_gain)))
    return textbook(task)


def quick_run(task: Task) -> tuple[PointSet, Array, Run]:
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
    most = MOST_RESTARTS_FOR_MODES if task.metric.is_categorical else MOST_RESTARTS
    affordable = int(np.clip(RESTART_STEPS // (tried.rows.size * task.k), 2, most))
    starts = [_start(task, tried, number) for number in range(task.restarts or affordable)]
    if task.metric.is_categorical:
        starts.append(_start_from_indicators(task, tried))
    else:
        means = cut_into_cells(tried.rows, tried.weights, task.k)[1]
        starts.append(start_from_cells(tried, means, task.k))
    best = min((lloyd(tried, start, rules) for start in starts), key=lambda run: run.sse)
    return best if tried is points else lloyd(points, best.centers, rules)


def _start_from_indicators(task: Task, points: PointSet) -> Array:
    """Codes of categories have no useful means, but columns that indicate them do."""
    rows, weights, k = points.rows, points.weights, task.k
    indicators = task.metric.indicators(rows, weights)
    plain = Task(
        indicators, weights, k, Euclidean(), "auto", Rules(), restarts=None, seed=task.seed
    )
    found = fast(plain).assignment
    sums = member_means(rows, weights, found.labels, k) * found.masses[:, None]
    spare = np.resize(rows, (k, rows.shape[1]))  # for any cluster that is empty
    return task.metric.update(points, replace(found, sums=sums), spare)


def _start(task: Task, points: PointSet, number: int) -> Array:
    # k-means++ is drawn to outliers, which medians are chosen to ignore.
    start = random_points if number % 2 and not task.metric.has_means else kmeans_plus_plus
    return start(points, task.k, np.random.default_rng([task.seed, number]))


def _quick_rules(task: Task) -> Rules:
    if task.rules.tol is not None or task.rules.min_gain is not None:
        return task.rules
    return replace(task.rules, overshoot=overshoot_for(task), min_gain=QUICK_MIN_GAIN)


def overshoot_for(task: Task) -> float:
    return OVERSHOOT if task.metric.overshoots else 1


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
        candidates = weighted_positions(len(rows), weights)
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


METHOD = Method(fast, takes_chunks=True)
