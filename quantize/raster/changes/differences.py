"""Ways to measure how much each pixel differs between two dates.

Each takes a chip with the bands of the first date followed by those of the second.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from quantize._typing import Array
from quantize.cluster.axes import principal_axes
from quantize.cluster.fit import kmeans
from quantize.cluster.models.scaling import Scaling
from quantize.errors import InputError
from quantize.kernels.bands import weigh_patches
from quantize.raster.changes.matching import (
    FEW_LEVELS,
    FITTED_PIXELS,
    agreeing,
    matched_scaling,
    usual_values,
)
from quantize.raster.pixels.features import Features
from quantize.raster.pixels.sampling import Sampler, thinned
from quantize.raster.scenes.chip import Chip
from quantize.raster.scenes.scene import Scene
from quantize.spatial.smoothing import reach_of, smoothed
from quantize.support.choices import ChangeMethod

# This and the other choices below were tuned on the real and synthetic data of docs/benchmarks.md.
DEFAULT_SIGMA = {"irmad": 0.7, "cva": 0.7, "log-ratio": 1.2, "pca": 0.0}
MAD_ROUNDS, MAD_TOLERANCE = 30, 1e-3
CHI_STEPS = 4096
# Even equal scenes differ by rounding. This is the least spread of a standardised difference.
LEAST_SPREAD = 1e-3
# With so few bands, IR-MAD needs a start that a large change has not drawn off.
FEW_BANDS = 2
# Keeps the logarithm of a dark pixel finite and its noise small, as a share of the mean.
DARK_LIFT = 0.05
PATCH, PATCH_COMPONENTS = 5, 3


@dataclass(frozen=True, eq=False)
class Difference:
    """The length of some combinations of the bands, smoothed."""

    features: Features  # gives the combinations
    sigma: float
    ceiling: float = np.inf  # keeps a huge change from spreading when it is smoothed
    pattern: Array | None = None  # weights over a patch, which replace the smoothing
    rounding: float = 0  # the typical length that rounding the stored values gives
    sampled: Array | None = None  # at the sampled pixels, if fitting has found that already

    @property
    def halo(self) -> int:
        return (
            reach_of(self.sigma) + self.features.halo + (0 if self.pattern is None else PATCH // 2)
        )

    def __call__(self, chip: Chip) -> Array:
        """One plane, float32."""
        lengths = np.sqrt(sum(plane * plane for plane in self.features(chip)))
        np.minimum(lengths, self.ceiling, out=lengths)
        if self.pattern is not None:
            padded, lengths = _padded(lengths, chip.valid), np.zeros_like(lengths)
            weigh_patches(padded, self.pattern.astype(np.float32), lengths)
        return smoothed(lengths[None], chip.valid, self.sigma)

    def patches(self, chip: Chip) -> Array:
        """A plane for each row and column of the patch; NaN where there is no data."""
        return sliding_window_view(_padded(self(chip)[0], chip.valid), chip.valid.shape)


def fit_difference(
    method: ChangeMethod, sampler: Sampler, values: Array, count: int, smooth: float | None
) -> Difference:
    """Fit a method to sampled `values`, whose first `count` columns are the first date's."""
    fit = {"irmad": irmad, "cva": change_vectors, "log-ratio": log_ratio, "pca": patch_components}
    return fit[method](sampler, values, count, DEFAULT_SIGMA[method] if smooth is None else smooth)


def irmad(sampler: Sampler, values: Array, count: int, sigma: float) -> Difference:
    """Nielsen's iteratively reweighted multivariate alteration detection.

    It finds the combinations of each date's bands that agree best where nothing has changed, so
    gains, offsets and mixing between bands do not count as change.
    """
    scene, values = sampler.scene, _for_fitting(values)
    standard = Scaling.fitted("standard", values, scene.names)
    scaled = standard.apply(values)
    weights = np.ones(len(values))
    last = np.zeros(1)
    if len(scene.bands) == 2 * count <= 2 * FEW_BANDS:
        weights = agreeing(values).astype(float)
    # Without this, the weights would settle on the pixels that happen to agree exactly.
    rounding = _rounding_variances(values) / standard.spreads**2
    for _ in range(MAD_ROUNDS):
        mean = weights @ scaled / weights.sum()
        centered = scaled - mean
        covariance = (centered.T * weights) @ centered / weights.sum() + np.diag(rounding)
        # Whitening drops the directions of constant and duplicate bands.
        first, second = (
            _whitening(covariance[part, part]) for part in (np.s_[:count], np.s_[count:])
        )
        left, correlations, right = np.linalg.svd(
            first.T @ covariance[:count, count:] @ second, full_matrices=False
        )
        spreads = np.sqrt(np.maximum(2 * (1 - correlations), LEAST_SPREAD**2))
        matrix = np.vstack([first @ left, -second @ right.T]) / spreads
        if last.shape == correlations.shape and np.abs(last - correlations).max() < MAD_TOLERANCE:
            break
        lengths = np.sqrt(np.square(matrix.T @ centered.T).sum(axis=0))
        weights = _chance_of_longer(lengths, len(spreads))
        last = correlations
    scaling = replace(standard, offsets=standard.offsets + mean * standard.spreads)
    features = Features(scene, scaling, matrix)
    return Difference(features, sigma, rounding=_typical_length(rounding, matrix))


def change_vectors(sampler: Sampler, values: Array, count: int, sigma: float) -> Difference:
    """Band by band differences, after matching each date's mean and spread."""
    scene, values = sampler.scene, _for_fitting(values)
    matrix, scaling = _subtraction(scene, count), matched_scaling(values)
    rounding = _rounding_variances(values) / scaling.spreads**2
    features = Features(scene, scaling, matrix)
    return Difference(features, sigma, rounding=_typical_length(rounding, matrix))


def _typical_length(variances: Array, matrix: Array) -> float:
    """Of independent errors in the bands, after they are combined."""
    return float(np.sqrt(variances @ np.square(matrix).sum(axis=1)))


def _rounding_variances(values: Array) -> Array:
    """Of each band, from the step between its levels. A few levels are codes, not rounded."""
    bands = map(np.unique, values.T)
    return np.array([np.diff(b).min() ** 2 / 12 if len(b) > FEW_LEVELS else 0 for b in bands])


def log_ratio(sampler: Sampler, values: Array, count: int, sigma: float) -> Difference:
    """For radar, whose noise multiplies. The signed ratio is smoothed, so that speckle cancels."""
    matrix, values = _subtraction(sampler.scene, count), _for_fitting(values)
    if (values < 0).mean() > 0.01:  # Decibels are logarithms already.
        scaling = Scaling("none", np.zeros(2 * count), np.full(2 * count, 10 / np.log(10)))
    else:
        scaling = Scaling("log", -DARK_LIFT * _matched_means(values) - 1e-30, np.ones(2 * count))
    ratios = _Ratios(sampler.scene, scaling, matrix, sigma, gains=np.zeros(count, np.float32))
    sampled = sampler.rows(ratios, ratios.halo)
    gains = usual_values(_for_fitting(sampled))
    lengths = np.sqrt(np.square(sampled - gains).sum(axis=1, keepdims=True))
    return Difference(replace(ratios, gains=gains), 0, sampled=lengths)


def _matched_means(values: Array) -> Array:
    """The first date's band means, then those times the usual ratio of the dates."""
    before, after = np.hsplit(np.maximum(values, 1e-30), 2)
    means = before.mean(axis=0)
    return np.append(means, means * np.exp(usual_values(np.log(after / before))))


@dataclass(frozen=True, eq=False)
class _Ratios(Features):
    gains: Array | None = None

    def __call__(self, chip: Chip) -> Array:
        assert self.gains is not None
        if self.scaling.kind == "log":
            chip = replace(chip, raw=np.maximum(chip.raw, 0))
        return super().__call__(chip) - self.gains[:, None, None]


def patch_components(sampler: Sampler, values: Array, count: int, sigma: float) -> Difference:
    """Celik's method: two-means on the principal components of patches of the difference.

    The nearer of two centres depends only on the position along the line between them, so that
    position, a weighted sum over the patch, serves as the magnitude.
    """
    difference = change_vectors(sampler, values, count, sigma)
    patches = _for_fitting(sampler.rows(difference.patches, difference.halo + PATCH // 2))
    patches = np.where(np.isnan(patches), patches[:, [PATCH**2 // 2]], patches).astype(np.float64)
    axes = principal_axes(np.cov(patches.T, ddof=0))[1][:, :PATCH_COMPONENTS]
    centers = kmeans(patches @ axes, 2, algorithm="fast").centers
    line = axes @ (centers[-1] - centers[0])
    weights = line if line.sum() else np.ones(PATCH**2)
    return replace(difference, pattern=weights.reshape(PATCH, PATCH) / weights.sum())


def _for_fitting(values: Array) -> Array:
    return np.asfortranarray(thinned(values, FITTED_PIXELS))


def _padded(plane: Array, valid: Array) -> Array:
    return np.pad(np.where(valid, plane, np.float32("nan")), PATCH // 2, constant_values=np.nan)


def _chance_of_longer(lengths: Array, dimensions: int) -> Array:
    """For vectors of standard normal noise. A table is far quicker than scipy's `chdtrc`."""
    step = (np.sqrt(dimensions) + 8) / CHI_STEPS
    midpoints = (np.arange(CHI_STEPS) + 0.5) * step
    logs = (dimensions - 1) * np.log(midpoints) - midpoints**2 / 2
    tails = np.exp(logs - logs.max())[::-1].cumsum()[::-1]
    return (tails / tails[0]).take(np.minimum(lengths / step + 0.5, CHI_STEPS - 1).astype(int))


def _whitening(covariance: Array) -> Array:
    spreads, axes = principal_axes(covariance)
    return axes / spreads


def _subtraction(scene: Scene, count: int) -> Array:
    if len(scene.bands) != 2 * count:
        raise InputError(
            f"the dates have {count} and {len(scene.bands) - count} bands; "
            "choose matching ones with --bands"
        )
    return np.vstack([-np.eye(count), np.eye(count)])
