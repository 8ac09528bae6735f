"""Fit a palette for the eye, as `compress` needs it."""

from dataclasses import dataclass, replace

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import PointSet
from quantize.image.palettes.coverage import BLACK_AND_WHITE, Coverage, Weighted
from quantize.image.palettes.fit import fit_palette, with_channels
from quantize.image.palettes.vision import PERCEPTUAL

# A point this much heavier than all the others together holds a centre where it is.
ANCHOR_WEIGHT = 1e6
# A patch of so many pixels gets its own colour if the nearest is visibly wrong, and far more
# wrong than is usual for the picture.
PATCH_PIXELS, PATCH_ERROR, PATCH_TIMES_USUAL = 16, 7e-4, 25
GLARING_ERROR = 0.02  # a patch that is this wrong counts, however coarse the palette
# This share of the weight goes to all the picture's colours by the root of their counts, so that
# skies do not take every entry, and small vivid things keep theirs.
RARE_SHARE = 0.08
# A flat area gets an entry if it has this share of the pixels that an entry serves on average.
FLAT_SHARE_OF_ENTRY = 0.05
# How far a colour moves to cancel the mean error that it left. The indices were chosen to make up
# for that error, so going all the way would overshoot.
REFIT_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class FittedPalette:
    """RGBA colours, and what choosing indices needs to know about them."""

    colors: Array
    exact: Array  # for each colour, whether the pixels that have it must keep it
    error: float  # the typical squared distance from a pixel to its nearest colour


def fit_to_coverage(coverage: Coverage, k: int, locked: Array) -> FittedPalette:
    """At most k colours, counting a transparent one, that include the `locked` ones."""
    room = k - coverage.has_clear
    flats = _worth_an_entry(coverage, k)
    # When there are too many flat colours to keep, most must compete with the rest.
    spare = room - len(locked)
    kept = flats if 4 * len(flats) <= 3 * spare else flats[: min(spare, max(spare // 4, 2))]
    anchors = distinct(np.concatenate([locked, kept[: max(0, spare - 1)]]))
    sample, overview = coverage.sample, coverage.overview
    roots = np.sqrt(overview.weights)
    rare = Weighted(
        overview.colors, roots * (RARE_SHARE * sample.weights.sum() / max(1, roots.sum()))
    )
    fitted = _fit(anchors, coverage.flats, [sample, rare], room)
    colors = fitted.colors
    error = typical_error(coverage, fitted.colors)
    patches = _lost_patches(coverage.overview, colors, error, (room - len(anchors) + 2) // 4)
    if len(patches):
        # Clustering the palette itself merges its least useful colours to make room.
        colors = _fit(np.concatenate([anchors, patches]), fitted, [], room).colors
    colors = distinct(np.concatenate([anchors, colors]))[:room]
    colors = np.pad(colors, [(0, int(coverage.has_clear)), (0, 0)])
    return FittedPalette(colors, among(colors, np.concatenate([locked, flats])), error)


def given_palette(coverage: Coverage, colors: Array, locked: Array) -> FittedPalette:
    exact = among(colors, np.concatenate([locked, coverage.flats.colors]))
    return FittedPalette(colors, exact, typical_error(coverage, colors))


def refitted(palette: FittedPalette, residuals: Array, channels: int) -> FittedPalette:
    """With each colour moved against the errors of the pixels that were given it."""
    colors, sums = palette.colors.copy(), residuals[: len(palette.colors)]
    is_free = ~palette.exact & (colors[:, 3] > 0) & (sums[:, 4] > 0)
    free, errors = colors[is_free, :channels], sums[is_free, :channels] / sums[is_free, 4:]
    is_opaque = colors[is_free, 3] == 255
    errors[is_opaque, 3:] = 0
    points = PERCEPTUAL.points(np.ascontiguousarray(free))
    colors[is_free, :channels] = PERCEPTUAL.colors(points - REFIT_SHARE * errors)
    _, twins, counts = np.unique(
        colors.view(np.uint32)[:, 0], return_inverse=True, return_counts=True
    )
    # Two entries must not become one colour; in the rare case that they still do, none moves.
    colors[counts[twins] > 1] = palette.colors[counts[twins] > 1]
    return replace(palette, colors=colors) if len(distinct(colors)) == len(colors) else palette


def typical_error(coverage: Coverage, colors: Array) -> float:
    if not len(coverage.sample.colors):
        return 0
    points = _points(coverage.sample, colors)
    return points.weighted_sum(points.distances_to(_centers(colors, points))) / points.weights.sum()


def distinct(colors: Array) -> Array:
    """RGBA colours without repeats, in their order."""
    return colors[np.sort(np.unique(colors.view(np.uint32), return_index=True)[1])]


def _fit(anchors: Array, favored: Weighted, others: list[Weighted], k: int) -> Weighted:
    """k colours with their weights. A centre that is mostly one favoured colour becomes it."""
    weights = np.concatenate([part.weights for part in (favored, *others)], dtype=np.float64)
    heavy = np.full(len(anchors), ANCHOR_WEIGHT * weights.sum())
    colors = np.concatenate([anchors, *(part.colors for part in (favored, *others))])
    all_weights = np.concatenate([heavy, weights])
    palette, clustering = fit_palette(colors, all_weights, k, PERCEPTUAL, algorithm="fast")
    count = len(anchors) + len(favored.colors)
    labels = clustering.labels[:count]
    dominates = all_weights[:count] > clustering.sizes[labels] / 2
    palette[labels[dominates]] = colors[:count][dominates]
    return Weighted(palette, np.bincount(clustering.labels[len(anchors) :], weights, len(palette)))


def _lost_patches(overview: Weighted, colors: Array, error: float, most: int) -> Array:
    """Colours of small patches that the palette has nothing near, the worst first."""
    points = _points(overview, colors)
    gaps = points.distances_to(_centers(colors, points)) * (overview.weights >= PATCH_PIXELS)
    found: list[int] = []
    limit = np.clip(PATCH_TIMES_USUAL * error, PATCH_ERROR, GLARING_ERROR)
    while len(found) < most and (lost := gaps > limit).any():
        found.append(int((lost * gaps * overview.weights).argmax()))
        gaps = np.minimum(gaps, points.distances_to(points.rows[found[-1:]]))
    return overview.colors[found]


def _points(weighted: Weighted, palette: Array) -> PointSet:
    channels = 3 if min(weighted.colors[:, 3].min(), palette[:, 3].min()) == 255 else 4
    rows = PERCEPTUAL.points(with_channels(weighted.colors, channels))
    return PointSet(rows, weighted.weights).in_own_precision()


def _centers(colors: Array, points: PointSet) -> Array:
    return PERCEPTUAL.points(with_channels(colors, points.rows.shape[1]))


def _worth_an_entry(coverage: Coverage, k: int) -> Array:
    """The colours of flat areas that are large enough for k colours, the most important first."""
    flats = coverage.flats
    is_extreme = among(flats.colors, BLACK_AND_WHITE)
    is_large = flats.weights * k >= FLAT_SHARE_OF_ENTRY * coverage.overview.weights.sum()
    order = np.lexsort((-flats.weights, ~is_extreme))
    return flats.colors[order[(is_large | is_extreme)[order]]]


def among(colors: Array, others: Array) -> Array:
    """Which of these RGBA colours are among the others."""
    if not len(colors):  # numpy would take a path that imports numpy.ma, which slows the start.
        return np.zeros(0, bool)
    return np.isin(colors.view(np.uint32), others.view(np.uint32))[:, 0]
