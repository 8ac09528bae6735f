"""Where change begins, among the magnitudes of a difference."""

from dataclasses import replace

import numpy as np

from quantize.cluster.fit import kmeans
from quantize.raster.changes.differences import Difference
from quantize.raster.changes.matching import without_large_change
from quantize.raster.changes.pair import PairSample
from quantize.support.phrases import phrase

# These constants were tuned on the real and synthetic data of docs/benchmarks.md.
# A change lies at least this many deviations above the magnitudes that noise gives. If hardly any
# pixels are surely above the noise, only those count.
NOISE_DEVIATIONS, SURE_DEVIATIONS, HARDLY_ANY = 2.5, 4.0, 0.005
# The same holds up to this share, if two-means finds no group beyond them: noise has long tails.
FEW = 0.02
# All magnitudes this far above the noise count the same, so that the largest do not set the bar.
# It is lower where smoothing follows, which would spread them.
CEILING_IN_FLOORS, SMOOTHED_CEILING_IN_FLOORS = 6, 3
LEAST_FLOOR = 0.01


def with_threshold(
    difference: Difference, sample: PairSample, notes: list[str]
) -> tuple[Difference, float]:
    """Split the magnitudes by two-means, but never within the noise."""
    sampler = sample.sampler
    drawn = difference.sampled or sampler.draw(difference, difference.halo)
    magnitudes, unchanged = drawn.rows.clip(0), sample.mostly_unchanged(drawn)[:, 0].clip(0)
    # The 2/3 power of a noise vector's length is close to normal (Wilson and Hilferty). Its lower
    # half, which change does not reach, gives the deviation.
    low, median = np.quantile(without_large_change(unchanged) ** (2 / 3), [0.16, 0.5])
    levels = (median + np.array([NOISE_DEVIATIONS, SURE_DEVIATIONS]) * (median - low)) ** 1.5
    least = max(LEAST_FLOOR, NOISE_DEVIATIONS * difference.rounding)
    floor, sure = np.maximum(levels, least).tolist()
    is_smoothed = difference.sigma or difference.pattern is not None
    ceiling = floor * (SMOOTHED_CEILING_IN_FLOORS if is_smoothed else CEILING_IN_FLOORS)
    difference = replace(difference, ceiling=ceiling, sampled=None)
    if (share := (magnitudes > sure).mean()) >= HARDLY_ANY:
        if is_smoothed:
            magnitudes = sampler.rows(difference, difference.halo)
        centers = kmeans(np.minimum(magnitudes, ceiling), 2, algorithm="fast", tol=0).centers
        if share >= FEW or centers.mean() > floor:
            return difference, max(floor, float(centers.mean()))
    if not sample.stability.doubt:
        notes.append(
            phrase(
                "The dates differ little, so only pixels that stand out from the noise are marked."
            )
        )
    return difference, sure
