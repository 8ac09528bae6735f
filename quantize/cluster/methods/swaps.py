"""Get out of Lloyd's local optima by moving single points and swapping centres."""

from __future__ import annotations

import numpy as np

from quantize._typing import Array
from quantize.cluster.cells import boxes, pooled
from quantize.cluster.lloyd import Rules, Run, lloyd
from quantize.cluster.points import PointSet, member_means, nearest_centers, padded
from quantize.cluster.sample import representatives
from quantize.kernels.moves import Partition, Sample, Swapping, search_swaps
from quantize.kernels.simd import LANES

# Larger inputs are searched through a sample of this size, or this many points a cluster.
SAMPLE_POINTS, SAMPLE_PER_CLUSTER = 8192, 64
# With this many columns, moving single points would fit the noise of the sample. It is pooled
# into cells first, which also makes the search quick.
POOLED_COLUMNS = 16
# With few columns, small boxes of a larger sample stand in for it, and have less noise.
BOXED_COLUMNS, BOXES, BOXES_PER_CLUSTER = 4, 2048, 32


def swapped_centers(
    points: PointSet, run: Run, trials: int, budget: float, temperature: float, seed: int
) -> Array:
    """The best centres that up to `trials` swaps find, within a `budget` of arithmetic steps.

    Swaps that raise the error are accepted by Metropolis's rule. `temperature` is the first
    typical rise, as a share of a cluster's mean error; it falls evenly to zero.
    """
    k, rng = len(run.centers), np.random.default_rng(seed)
    rows, weights, labels = _stand_ins(points, run, rng)
    if len(rows) <= k or k == 1 or len(np.unique(labels)) < k:
        return run.centers
    allowances = rng.exponential(temperature * run.sse / k, trials) * np.linspace(1, 0, trials)
    sample = _sample(rows, weights)
    current = _partition(sample, labels, k)
    search = Swapping(
        current=current,
        accepted=Partition(*(part.copy() for part in current)),
        best_labels=current.labels.copy(),
        changed=np.ones(k, np.uint8),
        suspects=np.zeros(len(sample.weights) // LANES, np.int64),
        scratch=np.empty_like(current.masses),
        center=np.empty(rows.shape[1]),
        tally=np.zeros(2),
        random=rng.integers(2**64, size=1, dtype=np.uint64),
    )
    search_swaps(sample, search, allowances, float(budget))
    return member_means(rows, weights, search.best_labels[: len(rows)], k)


def _stand_ins(points: PointSet, run: Run, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """The rows that are searched in place of the points, with their weights and clusters."""
    k, columns = run.centers.shape
    count = max(SAMPLE_POINTS, SAMPLE_PER_CLUSTER * k)
    if columns <= BOXED_COLUMNS and len(points) > count:
        chosen, weights = representatives(points, run.assignment, 4 * count, rng)
        rows, weights = boxes(points.rows[chosen], weights, max(BOXES, BOXES_PER_CLUSTER * k))
        return rows, weights, nearest_centers(rows, run.centers)
    if columns >= POOLED_COLUMNS and len(points) > 2 * count:
        chosen, weights = representatives(points, run.assignment, 2 * count, rng)
        rows, weights = pooled(PointSet(points.rows[chosen], weights), 2 * k)
        return rows, weights, lloyd(PointSet(rows, weights), run.centers, Rules()).assignment.labels
    chosen, weights = representatives(points, run.assignment, count, rng)
    return points.rows[chosen].astype(np.float64), weights, run.assignment.labels[chosen]


def _sample(rows: Array, weights: Array) -> Sample:
    starts, columns = np.arange(0, len(rows), LANES), padded(rows.T, np.inf)
    return Sample(
        rows,
        columns,
        padded(weights, 1),
        lows=padded(np.minimum.reduceat(columns[:, : len(rows)], starts, axis=1), np.inf),
        highs=padded(np.maximum.reduceat(columns[:, : len(rows)], starts, axis=1), np.inf),
        heaviest=padded(np.maximum.reduceat(weights, starts), 1),
    )


def _partition(sample: Sample, labels: Array, k: int) -> Partition:
    weights, columns = sample.weights[: len(labels)], sample.columns[:, : len(labels)]
    masses = np.bincount(labels, weights, k)
    sums = np.array([np.bincount(labels, weights * column, k) for column in columns])
    groups = np.arange(len(labels)) // LANES
    homes = np.zeros((k + -k % LANES, len(sample.heaviest) // LANES), np.int32)
    np.bitwise_or.at(homes, (labels, groups // LANES), (1 << groups % LANES).astype(np.int32))
    return Partition(
        centers=padded(sums / masses, np.inf),
        masses=padded(masses, 1),
        peaks=padded(masses, 1),
        counts=padded(np.bincount(labels, minlength=k).astype(np.int32), 0),
        labels=padded(labels, -1),
        leaving=np.zeros(len(sample.weights)),
        joining=np.zeros(len(sample.weights)),
        reaches=np.zeros(len(sample.heaviest)),
        homes=homes,
    )
