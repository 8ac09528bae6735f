"""Fit the palette of a compressed picture."""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import PointSet
from quantize.image.compressing.coverage import BLACK_AND_WHITE, Survey, Weighted
from quantize.image.compressing.vision import PERCEPTUAL
from quantize.image.palettes.fit import fit_palette, with_channels

# Weights are raised to this power, so that common colours do not take all the entries.
WEIGHT_POWER = 0.625
# A point this much heavier than all the others together holds a centre where it is.
ANCHOR_WEIGHT = 1e6
# A patch of so many pixels gets its own colour if the nearest is visibly wrong, and far more
# wrong than is usual for the picture.
PATCH_PIXELS, PATCH_ERROR, PATCH_TIMES_USUAL = 16, 2e-3, 30


@dataclass(frozen=True, eq=False)
class FittedPalette:
    """RGBA colours, and what choosing indices needs to know about them."""

    colors: Array
    exact: Array  # for each colour, whether the pixels that have it must keep it
    error: float  # the typical squared distance from a pixel to its nearest colour


def fit_to_survey(survey: Survey, k: int, locked: Array) -> FittedPalette:
    """At most k colours, counting a transparent one, that include the `locked` ones."""
    room = k - survey.has_clear
    flats = survey.flats.colors[_by_importance(survey.flats)]
    # When there are too many flat colours to keep, most must compete with the rest.
    spare = room - len(locked)
    kept = flats if 4 * len(flats) <= 3 * spare else flats[: min(spare, max(spare // 4, 2))]
    anchors = distinct(np.concatenate([locked, kept[: max(0, spare - 1)]]))
    sample = [survey.sample]
    if len(survey.sample.colors) < 4 * k:  # There is room for colours that the sample missed.
        sample.append(Weighted(survey.overview.colors, np.ones(len(survey.overview.colors))))
    fitted = _fit(anchors, _flattened(survey.flats), [*map(_flattened, sample)], room)
    colors = fitted.colors
    error = typical_error(survey, fitted.colors)
    patches = _lost_patches(survey.overview, colors, error, (room - len(anchors) + 4) // 8)
    if len(patches):
        # Clustering the palette itself merges its least useful colours to make room.
        colors = _fit(np.concatenate([anchors, patches]), fitted, [], room).colors
    colors = distinct(np.concatenate([anchors, colors]))[:room]
    colors = np.pad(colors, [(0, int(survey.has_clear)), (0, 0)])
    return FittedPalette(colors, _among(colors, np.concatenate([locked, flats])), error)


def given_palette(survey: Survey, colors: Array, locked: Array) -> FittedPalette:
    exact = _among(colors, np.concatenate([locked, survey.flats.colors]))
    return FittedPalette(colors, exact, typical_error(survey, colors))


def typical_error(survey: Survey, colors: Array) -> float:
    if not len(survey.sample.colors):
        return 0
    points = _points(survey.sample, colors)
    return points.weighted_sum(points.distances_to(_centers(colors, points))) / points.weights.sum()


def distinct(colors: Array) -> Array:
    """RGBA colours without repeats, in their order."""
    return colors[np.sort(np.unique(colors.view(np.uint32), return_index=True)[1])]


def _flattened(weighted: Weighted) -> Weighted:
    # Rounded, because powers differ in their last bit from one processor to the next.
    return Weighted(weighted.colors, (weighted.weights**WEIGHT_POWER).astype(np.float32))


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
    while len(found) < most and gaps.max() > max(PATCH_ERROR, PATCH_TIMES_USUAL * error):
        lost = gaps > max(PATCH_ERROR, PATCH_TIMES_USUAL * error)
        found.append(int((lost * gaps * overview.weights).argmax()))
        gaps = np.minimum(gaps, points.distances_to(points.rows[found[-1:]]))
    return overview.colors[found]


def _points(weighted: Weighted, palette: Array) -> PointSet:
    channels = 3 if min(weighted.colors[:, 3].min(), palette[:, 3].min()) == 255 else 4
    rows = PERCEPTUAL.points(with_channels(weighted.colors, channels))
    return PointSet(rows, weighted.weights).in_own_precision()


def _centers(colors: Array, points: PointSet) -> Array:
    return PERCEPTUAL.points(with_channels(colors, points.rows.shape[1]))


def _by_importance(flats: Weighted) -> Array:
    return np.lexsort((-flats.weights, ~_among(flats.colors, BLACK_AND_WHITE)))


def _among(colors: Array, others: Array) -> Array:
    return np.isin(colors.view(np.uint32), others.view(np.uint32))[:, 0]
