"""`kmeans` on a Dask array: a start from a sample, then passes that add up the chunks in order."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np

from quantize._typing import Array
from quantize.cluster.chunked import Totals
from quantize.cluster.dask_arrays import by_rows
from quantize.cluster.lloyd import Rules
from quantize.cluster.result import Clustering
from quantize.cluster.sample import refine_on_all
from quantize.cluster.starts import draw
from quantize.cluster.validate import checked_points, checked_weights, finite_error, working_weights
from quantize.errors import InputError, OptionError
from quantize.running.parallel import using_jobs

# The start is fitted to this many rows, or this many a cluster, or as many as hold these numbers.
SAMPLE_ROWS, SAMPLE_PER_CLUSTER, SAMPLE_VALUES = 200_000, 200, 10_000_000


def lazy_kmeans(
    points: Any,
    k: int,
    weights: Any,
    init: Any,
    rules: Rules,
    seed: int,
    fit: Callable[..., Clustering],
) -> Clustering:
    """`fit(points, weights=, init=, ...)` is `kmeans` with the caller's other options."""
    if rules.record or rules.min_moved is not None:
        raise OptionError(
            "record and min_moved keep every label, which a Dask array is too large for"
        )
    points = by_rows(points)
    if weights is not None and np.shape(weights) != points.shape[:1]:
        raise InputError(
            f"{len(points)} points need {len(points)} weights, not the shape {np.shape(weights)}"
        )
    blocks = points.to_delayed().ravel()
    masses = [None] * len(blocks)
    if weights is not None:
        masses = da.asarray(weights).rechunk(points.chunks[:1]).to_delayed()
    offsets = np.cumsum((0, *points.chunks[0][:-1])).tolist()
    chunks = list(zip(blocks, masses, offsets, strict=True))

    def over_chunks(work: Callable[..., Any]) -> tuple[Any, ...]:
        return dask.compute(*(dask.delayed(_on_chunk)(work, *chunk) for chunk in chunks))

    wanted = max(min(SAMPLE_ROWS, SAMPLE_VALUES // points.shape[1]), SAMPLE_PER_CLUSTER * k)
    samples = over_chunks(partial(_sample, wanted / len(points), seed))
    rows, sampled = map(np.concatenate, zip(*samples, strict=True))
    is_automatic = isinstance(init, str) and init == "auto"
    if isinstance(init, str) and init == "first":
        init = points[:k].compute()
    # From given centres the passes are the textbook's, so the sample only fixes the metric.
    first = fit(
        rows, weights=sampled, init=init, **({} if isinstance(init, str) else {"max_iter": 1})
    )
    metric = first.model.metric
    if not metric.has_means or metric.most_fitted:
        raise OptionError(
            f"a Dask array is clustered by adding up sums, which {metric.name} has none of"
        )
    start = (
        first.model.centers
        if isinstance(init, str)
        else metric.admit(metric.embed(checked_points(init).astype(float)))
    )
    model = replace(first.model, centers=np.resize(start, (k, start.shape[1])))
    unit = working_weights(sampled)[1]  # The sample weighs as much as all the points.
    run = refine_on_all(
        model,
        lambda work: over_chunks(partial(_totals, work, unit)),
        rules,
        stops_early=is_automatic,
    )
    sizes = run.assignment.masses * unit
    kept = sizes > 0 if run.sse == 0 else np.ones(k, bool)
    model = replace(first.model, centers=run.centers[kept])
    return Clustering(
        centers=metric.restore(model.centers.copy()),
        labels=model.predict(points),
        sizes=sizes[kept].astype(int if weights is None else float),
        sse=finite_error(run.sse * metric.error_scale * unit),
        n_iter=run.n_iter,
        stop_reason=run.stop_reason if kept.all() else "few_points",
        history=(),
        model=model,
    )


def _on_chunk(work: Callable[..., Any], rows: Array, weights: Array | None, offset: int) -> Any:
    with using_jobs(1):  # Dask runs the other chunks on the other cores.
        return work(rows, weights, offset)


def _sample(
    share: float, seed: int, rows: Array, weights: Array | None, offset: int
) -> tuple[Array, Array]:
    """Checks a chunk too, so that the passes need not."""
    if not len(rows) or (weights is not None and not np.any(weights)):
        return np.asarray(rows[:0], np.float32), np.empty(0)
    try:
        rows, masses = checked_points(rows), checked_weights(weights, len(rows))
    except InputError as error:
        raise InputError(f"in the chunk that starts at row {offset}: {error}") from None
    masses = np.ones(len(rows)) if masses is None else masses
    if share >= 1:
        return rows, masses
    count = max(1, round(share * len(rows)))
    chosen = draw(masses, count, np.random.default_rng([seed, offset]), evenly=True)
    return rows[chosen], np.full(count, masses.sum() / count)


def _totals(
    work: Callable[..., Totals], unit: float, rows: Array, weights: Array | None, _offset: int
) -> Totals:
    rows = rows if rows.dtype in (np.float32, np.float64) else rows.astype(np.float64)
    return work(
        rows, weights if weights is None or unit == 1 else np.divide(weights, unit, dtype=float)
    )
