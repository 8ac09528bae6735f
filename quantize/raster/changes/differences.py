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
    DARK_LIFT,
    FEW_LEVELS,
    FITTED_PIXELS,
    agreeing,
    are_decibels,
    matched_scaling,
    usual_values,
)
from quantize.raster.changes.pair import PairSample
from quantize.raster.pixels.features import Features, lengths_of
from quantize.raster.pixels.sampling import Drawn, thinned
from quantize.raster.scenes.chip import Chip
from quantize.raster.scenes.scene import Scene
from quantize.spatial.smoothing import reach_of, smoothed
from quantize.support.choices import ChangeMethod

# This and the other choices below were tuned on the real and synthetic data of docs/benchmarks.md.
DEFAULT_SIGMA = {"irmad": 0.7, "cva": 0.7, "log-ratio": 1.2, "pca": 0.0}
MAD_ROUNDS, MAD_TOLERANCE = 30, 1e-3
CHI_STEPS = 4096
# One date is taken as the noisy one if that so shortens the tail of the magnitudes, at a quantile.
PLAINLY_SHORTER, TAIL = 0.97, 0.9
# Even equal scenes differ by rounding. This is the least spread of a standardised difference.
LEAST_SPREAD = 1e-3
# With so few bands, IR-MAD needs a start that a large change has not drawn off.
FEW_BANDS = 2
# The ratio is uneven if it varies so many times as much among the darkest pixels as among all. Its
# zero is then put so many times as far below the mean.
DARK_SHARE, UNEVEN, EVEN_LIFT = 0.05, 1.7, 8
PATCH, PATCH_COMPONENTS = 5, 3


@dataclass(frozen=True, eq=False)
class Difference:
    """The length of some combinations of the bands, smoothed."""

    features: Features  # gives the combinations
    sigma: float
    ceiling: float = np.inf  # keeps a huge change from spreading when it is smoothed
    pattern: Array | None = None  # weights over a patch, which replace the smoothing
    rounding: float = 0  # the typical length that rounding the stored values gives
    sampled: Drawn | None = None  # at the sampled pixels, if fitting has found that already

    @property
    def halo(self) -> int:
        return (
            reach_of(self.sigma) + self.features.halo + (0 if self.pattern is None else PATCH // 2)
        )

    def __call__(self, chip: Chip) -> Array:
        """One plane, float32."""
        lengths = self.features.lengths(chip)
        np.minimum(lengths, self.ceiling, out=lengths)
        if self.pattern is not None:
            padded, lengths = _padded(lengths, chip.valid), np.zeros_like(lengths)
            weigh_patches(padded, self.pattern.astype(np.float32), lengths)
        return smoothed(lengths[None], chip.valid, self.sigma)

    def patches(self, chip: Chip) -> Array:
        """A plane for each row and column of the patch; NaN where there is no data."""
        return sliding_window_view(_padded(self(chip)[0], chip.valid), chip.valid.shape)


def fit_difference(method: ChangeMethod, sample: PairSample, smooth: float | None) -> Difference:
    fit = {"irmad": irmad, "cva": change_vectors, "log-ratio": log_ratio, "pca": patch_components}
    return fit[method](sample, DEFAULT_SIGMA[method] if smooth is None else smooth)


def irmad(sample: PairSample, sigma: float) -> Difference:
    """Nielsen's iteratively reweighted multivariate alteration detection.

    It finds the combinations of each date's bands that agree best where nothing has changed, so
    gains, offsets and mixing between bands do not count as change.
    """
    scene, count, values = sample.pair, sample.bands_before, _for_fitting(sample.unchanged)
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
        # Scaled to the median of a chi distribution, or the weights would close in on one surface.
        lengths *= np.sqrt(len(spreads) - 2 / 3) / max(float(np.median(lengths)), LEAST_SPREAD)
        weights = _chance_of_longer(lengths, len(spreads))
        last = correlations
    matrix = _allowing_for_noise(matrix, correlations, centered, count)
    scaling = replace(standard, offsets=standard.offsets + mean * standard.spreads)
    features = Features(scene, scaling, matrix)
    return Difference(features, sigma, rounding=_typical_length(rounding, matrix))


def _allowing_for_noise(matrix: Array, correlations: Array, centered: Array, count: int) -> Array:
    """Subtract only as much of a date as the other shows, where just the other is noisy.

    Detail that one date has, and that the noise of the other hides, would else count as change.
    """
    choices = np.array([matrix] * 3)
    choices[1, :count] *= correlations
    choices[2, count:] *= correlations
    choices[1:] *= np.sqrt(2 / (1 + correlations))  # Their spread is 1 again.
    lengths = [np.linalg.norm(centered @ each, axis=1) for each in choices]
    medians, tails = np.quantile(lengths, [0.5, TAIL], axis=1) + LEAST_SPREAD
    return np.asarray(choices[(tails / medians * [PLAINLY_SHORTER, 1, 1]).argmin()])


def change_vectors(sample: PairSample, sigma: float) -> Difference:
    """Band by band differences, after matching each date's mean and spread."""
    scene, count, values = sample.pair, sample.bands_before, _for_fitting(sample.unchanged)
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


def log_ratio(sample: PairSample, sigma: float) -> Difference:
    """For radar, whose noise multiplies. The signed ratio is smoothed, so that speckle cancels."""
    scene, count, values = sample.pair, sample.bands_before, _for_fitting(sample.unchanged)
    matrix = _subtraction(scene, count)
    if are_decibels(values):  # Decibels are logarithms already.
        scaling = Scaling("none", np.zeros(2 * count), np.full(2 * count, 10 / np.log(10)))
    else:
        scaling = Scaling("log", _darkest(values), np.ones(2 * count))
    ratios = _Ratios(scene, scaling, matrix, sigma, gains=np.zeros(count, np.float32))
    sampled = sample.sampler.draw(ratios, ratios.halo)
    gains = usual_values(_for_fitting(sample.mostly_unchanged(sampled)))
    lengths = sampled.mapped(lambda rows: np.linalg.norm(rows - gains, axis=1, keepdims=True))
    return Difference(replace(ratios, gains=gains), 0, sampled=lengths)


def _darkest(values: Array) -> Array:
    """For each band, the value whose logarithm would be minus infinity.

    Radar has no offset, and its noise shrinks with the signal. Where a band's dark pixels show that
    either is untrue, the dates are matched, and lifted so far that their ratio is even.
    """
    darkest = -DARK_LIFT * _matched_means(values) - 1e-30
    before, after = np.hsplit(np.log(np.maximum(values, 0) - darkest), 2)
    gaps = np.abs(after - before - np.median(after - before, axis=0))
    is_dark = before + after <= np.quantile(before + after, DARK_SHARE, axis=0)
    in_the_dark = np.nanmedian(np.where(is_dark, gaps, np.nan), axis=0)
    if (in_the_dark <= UNEVEN * np.median(gaps, axis=0) + LEAST_SPREAD).all():
        return darkest
    matched = matched_scaling(values)
    depths = np.maximum(*np.hsplit(matched.offsets / matched.spreads, 2)).clip(1) * EVEN_LIFT
    return np.asarray(matched.offsets - np.tile(depths, 2) * matched.spreads)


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

    def lengths(self, chip: Chip) -> Array:
        return lengths_of(self(chip))


def patch_components(sample: PairSample, sigma: float) -> Difference:
    """Celik's method: two-means on the principal components of patches of the difference.

    The nearer of two centres depends only on the position along the line between them, so that
    position, a weighted sum over the patch, serves as the magnitude.
    """
    difference = change_vectors(sample, sigma)
    patches = _for_fitting(sample.sampler.rows(difference.patches, difference.halo + PATCH // 2))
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
