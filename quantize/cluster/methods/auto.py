"""The default method: a good start, quick passes, and a search whose effort suits the input."""

from dataclasses import replace

from quantize.cluster.lloyd import Run
from quantize.cluster.methods.fast import (
    LARGE_VALUES,
    QUICK_MIN_GAIN,
    overshoot_for,
    quick_run,
)
from quantize.cluster.methods.lloyd import textbook
from quantize.cluster.methods.ordering import in_given_order
from quantize.cluster.methods.swaps import swapped_centers
from quantize.cluster.methods.task import Method, Task

# On large inputs, the last passes stop once one lowers the error by less than this share.
LARGE_MIN_GAIN = 2e-5
# The swaps that are tried, and the share of a cluster's error that one may add at first.
TRIALS, TRIALS_PER_CLUSTER, TEMPERATURE = 60, 40, 0.02
# Arithmetic steps for the search: a base, and more for each step of one pass over the points.
BUDGET, BUDGET_PER_PASS_STEP, LARGEST_BUDGET = 1.25e8, 4, 2e9
# Each trial costs more with more columns, so the base grows, to double at this many.
DOUBLING_COLUMNS = 32


def near_optimal(task: Task) -> Run:
    """Quick passes, a search by swaps, and passes to the end; from a given start, the textbook."""
    if not task.is_automatic:
        return textbook(task)
    last = task.rules
    is_strict = last.min_gain is not None and last.min_gain < QUICK_MIN_GAIN
    quick = replace(task, rules=replace(last, min_gain=None)) if is_strict else task
    points, order, run = quick_run(quick)
    if task.rows.size > LARGE_VALUES and last.tol is None and last.min_gain is None:
        last = replace(last, min_gain=LARGE_MIN_GAIN)
    if last.min_gain:
        last = replace(last, overshoot=overshoot_for(task))
    if task.metric.has_means:
        base = BUDGET * (1 + min(1, task.rows.shape[1] / DOUBLING_COLUMNS))
        budget = min(base + BUDGET_PER_PASS_STEP * task.rows.size * task.k, LARGEST_BUDGET)
        trials = TRIALS + TRIALS_PER_CLUSTER * task.k
        centers = swapped_centers(points, run, trials, budget, TEMPERATURE, task.seed)
        compared = points.in_own_precision() if last.min_gain else points
        searched = task.resume(compared, run, centers, last)
        if searched is not run:
            return in_given_order(points, order, searched)
    return in_given_order(points, order, task.resume(points, run, run.centers, last))


METHOD = Method(near_optimal, takes_chunks=True)
