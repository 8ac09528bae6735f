"""Bisecting k-means."""

from dataclasses import replace

import numpy as np

from quantize.cluster.lloyd import Run, lloyd
from quantize.cluster.methods.fast import (
    first_run,
)
from quantize.cluster.methods.ordering import in_standard_order
from quantize.cluster.methods.task import Method, Task
from quantize.cluster.validate import distinct_points
from quantize.errors import OptionError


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
        if not len(members) or distinct_points(part.rows, None, 1) is not None:
            leaves.append((-1, center, members))
            continue
        halves = first_run(part)
        for half, center in enumerate(halves.centers):
            found = halves.assignment
            leaves.append((found.errors[half], center, members[found.labels == half]))
    centers = np.array([leaf[1] for leaf in leaves])
    return in_standard_order(points, Run(centers, whole.assignment, task.k - 1, "converged"))


METHOD = Method(bisecting)
