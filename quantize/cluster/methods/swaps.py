"""Get out of Lloyd's local optima by moving single points and swapping centres."""

from __future__ import annotations

import numpy as np

from quantize._typing import Array
from quantize.cluster.cells import pooled
from quantize.cluster.lloyd import Rules, Run, lloyd
from quantize.cluster.points import PointSet, padded
from quantize.cluster.sample import representatives
from quantize.kernels.moves import Partition, Sample, Swapping, search_swaps
from quantize.kernels.simd import LANES

# Larger inputs are searched through a sample of this size, or this many points a cluster.
SAMPLE_POINTS, SAMPLE_PER_CLUSTER = 8192, 64
# With this many columns, moving single points would fit the noise of the sample. It is pooled
# into cells first, which also makes the search quick.
POOLED_COLUMNS = 16


def swapped_centers(
    points: PointSet, run: Run, trials: int, budget: float, temperature: float, seed: int
) -> Array:
    """The best centres that up to `trials` swaps find, within a `budget` of arithmetic steps.

    Swaps that raise the error are accepted by Metropolis's rule. `temperature` is the first
    typical rise, as a share of a cluster's mean error; it falls evenly to zero.
    """
    k, rng = len(run.centers), np.random.default_rng(seed)
    count = max(SAMPLE_POINTS, SAMPLE_PER_CLUSTER * k)
    is_pooled = points.rows.shape[1] >= POOLED_COLUMNS and len(points) > 2 * count
    count *= 2 if is_pooled else 1
    chosen, weights = representatives(points, run.assignment, count, rng)
    if is_pooled:
        rows, weights = pooled(PointSet(points.rows[chosen], weights), 2 * k)
        labels = lloyd(PointSet(rows, weights), run.centers, Rules()).assignment.labels
    else:
        rows, labels = points.rows[chosen].astype(np.float64), run.assignment.labels[chosen]
    if len(rows) <= k or k == 1 or len(np.unique(labels)) < k:
        return run.centers
    allowances = rng.exponential(temperature * run.sse / k, trials) * np.linspace(1, 0, trials)
    sample = Sample(rows, padded(rows.T, np.inf), padded(weights, 1))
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
    return _partition(sample, search.best_labels[: len(rows)], k).centers.T[:k].copy()


def _partition(sample: Sample, labels: Array, k: int) -> Partition:
    weights, columns = sample.weights[: len(labels)], sample.columns[:, : len(labels)]
    masses = np.bincount(labels, weights, k)
    sums = np.array([np.bincount(labels, weights * column, k) for column in columns])
    return Partition(
        centers=padded(sums / masses, np.inf),
        masses=padded(masses, 1),
        peaks=padded(masses, 1),
        counts=padded(np.bincount(labels, minlength=k).astype(np.int32), 0),
        labels=padded(labels, -1),
        leaving=padded(np.zeros(len(labels)), 0),
    )
