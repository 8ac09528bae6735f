"""Fit a sample, then reach all the points.

1. Draw a sample: `sample_positions`, or `representatives` once there are rough centres.
2. Fit it with `kmeans`, whose `model` labels anything.
3. If every point must count, `refine_on_all` runs passes over chunks that are read one by one.
4. Label the rest a part at a time: `Model.label`, or `assign_all` for sizes and errors too.
"""

from dataclasses import replace

import numpy as np

from quantize._typing import Array
from quantize.cluster.chunked import ChunkedPoints, OverChunks
from quantize.cluster.lloyd import Rules, Run, lloyd
from quantize.cluster.points import Assignment, PointSet
from quantize.cluster.result import Model
from quantize.cluster.starts import draw
from quantize.running.parallel import ordered_map

# Each pass over chunks reads everything, so by default they stop once one gains less than this.
CHUNKED_MIN_GAIN = 1e-4


def sample_positions(candidates: Array, count: int, seed: int, distinct: bool = False) -> Array:
    """`count` of the candidates, in order; all of them if there are no more.

    They are drawn with replacement unless `distinct`, which takes time for every candidate.
    """
    if len(candidates) <= count:
        return candidates
    rng = np.random.default_rng(seed)
    drawn = rng.permutation(candidates)[:count] if distinct else rng.choice(candidates, count)
    return np.sort(drawn)


def weighted_positions(count: int, weights: Array | None) -> Array:
    """The positions of those among `count` points that carry weight."""
    return np.arange(count) if weights is None else np.flatnonzero(weights)


def representatives(
    points: PointSet, found: Assignment, count: int, rng: "np.random.Generator"
) -> tuple[Array, Array]:
    """Positions and weights. They favour small clusters and badly served points."""
    if len(points) <= count:
        chosen = np.flatnonzero(points.weights)
        return chosen, points.weights[chosen]
    with np.errstate(divide="ignore"):
        by_cluster = np.where(found.masses > 0, 1 / found.masses / len(found.masses), 0)
    odds = 1 / found.masses.sum() + by_cluster[found.labels] + found.distances / (found.sse or 1)
    odds *= points.weights
    chosen, repeats = np.unique(draw(odds, count, rng, evenly=True), return_counts=True)
    return chosen, points.weights[chosen] * repeats * odds.sum() / (count * odds[chosen])


def refine_on_all(
    model: Model, over_chunks: OverChunks, rules: Rules, stops_early: bool = True
) -> Run:
    """Passes over every chunk, from the centres of a model whose metric `has_means`.

    With `stops_early`, rules that set neither `tol` nor `min_gain` get `CHUNKED_MIN_GAIN`.
    """
    if stops_early and rules.tol is None and rules.min_gain is None:
        rules = replace(rules, min_gain=CHUNKED_MIN_GAIN)
    points = ChunkedPoints(over_chunks, model.metric)
    return lloyd(points, model.centers, replace(rules, update=model.metric.update))


def assign_all(model: Model, rows: Array, weights: Array | None) -> tuple[Array, Array, float]:
    """The labels of all the rows, the weight of each cluster, and the error."""
    metric = model.metric

    def assign(part: slice) -> tuple[Array, Array, float]:
        masses = None if weights is None else weights[part]
        found = PointSet(metric.embed(rows[part]), masses, metric.distance).assign(model.centers)
        return found.labels, found.masses, found.sse

    labels, masses, errors = zip(*ordered_map(assign, model.parts(len(rows))), strict=True)
    return np.concatenate(labels), np.sum(masses, axis=0), sum(errors)
