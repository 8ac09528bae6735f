"""Textbook k-means (Lloyd, 1982)."""

import numpy as np

from quantize.cluster.lloyd import Run, lloyd
from quantize.cluster.methods.task import Method, Task


def textbook(task: Task) -> Run:
    """Lloyd's passes from each start, keeping the best."""
    points = task.point_set()
    if not isinstance(task.start, str):
        return lloyd(points, task.start, task.rules)
    rng = np.random.default_rng(task.seed)
    starts = (task.first_centers(points, rng) for _ in range(task.restarts or 1))
    runs = (lloyd(points, start, task.rules) for start in starts)
    return min(runs, key=lambda run: (run.emptied and not task.rules.refill, run.sse))


METHOD = Method(textbook, takes_chunks=True)
