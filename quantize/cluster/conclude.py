"""Put a finished run in the caller's terms."""

from dataclasses import replace

import numpy as np

from quantize._typing import Array
from quantize.cluster.lloyd import Run
from quantize.cluster.metrics.distances import Metric
from quantize.cluster.points import PointSet, member_means
from quantize.cluster.result import Clustering, Model
from quantize.running.parallel import ordered_map


def result_of(run: Run, metric: Metric, rows: Array, weights: Array | None) -> Clustering:
    history = tuple(
        replace(step, centers=metric.restore(step.centers), sse=step.sse * metric.error_scale)
        for step in run.history
    )
    result = Clustering(
        centers=metric.restore(run.centers.copy()),
        labels=run.assignment.labels,
        sizes=run.assignment.masses.astype(np.int64 if weights is None else np.float64),
        sse=run.sse * metric.error_scale,
        n_iter=run.n_iter,
        stop_reason=run.stop_reason,
        history=history,
        model=Model(metric, run.centers, rows.shape[1]),
    )
    if len(result.labels) < len(rows):
        result = _over_all(result, rows, weights)
    if metric.name == "kernel":  # Its centres have no place among the points.
        return replace(result, centers=member_means(rows, weights, result.labels, len(run.centers)))
    return result


def _over_all(result: Clustering, rows: Array, weights: Array | None) -> Clustering:
    """The labels, sizes and error of all the points, where only some were fitted."""
    model = result.model

    def assign(part: slice) -> tuple[Array, Array, float]:
        masses = None if weights is None else weights[part]
        found = PointSet(model.metric.embed(rows[part]), masses).assign(model.centers)
        return found.labels, found.masses, found.sse

    labels, masses, errors = zip(*ordered_map(assign, model.parts(len(rows))), strict=True)
    sizes = np.sum(masses, axis=0).astype(result.sizes.dtype)
    return replace(result, labels=np.concatenate(labels), sizes=sizes, sse=sum(errors))
