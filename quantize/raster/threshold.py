"""Where change begins, among the magnitudes of a difference."""

from dataclasses import replace

import numpy as np

from quantize.cluster.fit import kmeans
from quantize.kernels.native import Array
from quantize.phrases import phrase
from quantize.raster.differences import Difference
from quantize.raster.sampling import Sampler

# A change lies at least this many deviations above the magnitudes that noise gives. If hardly any
# pixels are surely above the noise, only those count.
NOISE_DEVIATIONS, SURE_DEVIATIONS, HARDLY_ANY = 2.5, 4.0, 0.005
# All magnitudes this far above the noise count the same, so that the largest do not set the bar.
# It is lower where smoothing follows, which would spread them.
CEILING_IN_FLOORS, SMOOTHED_CEILING_IN_FLOORS = 6, 3
LEAST_FLOOR = 0.01
# Two-means splits pure noise into groups whose centres differ by less than this factor.
PLAIN_SPLIT, LARGE_SHARE, SPLIT_PIXELS = 4.0, 0.25, 5000


def with_threshold(
    difference: Difference, sampler: Sampler, notes: list[str]
) -> tuple[Difference, float]:
    """Split the magnitudes by two-means, but never within the noise."""
    magnitudes = difference.sampled
    if magnitudes is None:
        magnitudes = sampler.rows(difference, difference.halo).clip(0)
    # The 2/3 power of a noise vector's length is close to normal (Wilson and Hilferty). Its lower
    # half, which change does not reach, gives the deviation.
    quantiles = np.array([0.16, 0.5]) * _unchanged_share(magnitudes)
    low, middle = np.quantile(magnitudes ** (2 / 3), quantiles)
    levels = (middle + np.array([NOISE_DEVIATIONS, SURE_DEVIATIONS]) * (middle - low)) ** 1.5
    least = max(LEAST_FLOOR, NOISE_DEVIATIONS * difference.rounding)
    floor, sure = np.maximum(levels, least).tolist()
    is_smoothed = difference.sigma or difference.pattern is not None
    ceiling = floor * (SMOOTHED_CEILING_IN_FLOORS if is_smoothed else CEILING_IN_FLOORS)
    difference = replace(difference, ceiling=ceiling, sampled=None)
    if (magnitudes > sure).mean() < HARDLY_ANY:
        notes.append(
            phrase(
                "The dates differ little, so only pixels that stand out from the noise are marked."
            )
        )
        return difference, sure
    if is_smoothed:
        magnitudes = sampler.rows(difference, difference.halo)
    centers = kmeans(np.minimum(magnitudes, difference.ceiling), 2, algorithm="fast", tol=0).centers
    return difference, max(floor, float(centers.mean()))


def _unchanged_share(magnitudes: Array) -> float:
    """1, unless so much has plainly changed that it would be taken for part of the noise."""
    split = kmeans(magnitudes[:: 1 + len(magnitudes) // SPLIT_PIXELS], 2, algorithm="fast")
    share = split.sizes[-1] / split.sizes.sum()
    is_plain = split.centers[-1, 0] > PLAIN_SPLIT * split.centers[0, 0]
    return float(1 - share) if is_plain and LARGE_SHARE < share < 0.5 else 1
