"""What a palette must cover in one picture, or in many."""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.image.palettes.histogram import exact_histogram, sampled_histogram
from quantize.image.palettes.vision import Texture
from quantize.image.picture import Picture
from quantize.kernels.compressing.strip import CELL
from quantize.kernels.compressing.texture import draw_pixels

# A colour with this many cells all to itself, and this share of them, is a flat area.
FLAT_CELLS, FLAT_SHARE = 16, 2e-4
# Flat areas are fitted from their own list, so the sample is spent elsewhere.
FLAT_ODDS = 0.01
SAMPLES = 20_000
BLACK_AND_WHITE = np.array([[0, 0, 0, 255], [255, 255, 255, 255]], np.uint8)
MOST_COLORS = 1 << 16
OVERVIEW_BINS, OVERVIEW_STRIDE = 4096, 12


@dataclass(frozen=True, eq=False)
class Weighted:
    """RGBA colours, each with a weight."""

    colors: Array
    weights: Array

    def __add__(self, other: "Weighted") -> "Weighted":
        """Both sets; near colours are pooled if there would be too many."""
        colors = np.concatenate([self.colors, other.colors])
        weights = np.concatenate([self.weights, other.weights])
        for dropped in range(8):
            keys = np.where(colors == 255, colors, colors >> dropped << dropped).view(np.uint32)
            distinct, bins = np.unique(keys.ravel(), return_inverse=True)
            if len(distinct) <= MOST_COLORS:
                break
        totals = np.bincount(bins, weights)
        means = np.column_stack([np.bincount(bins, weights * part) / totals for part in colors.T])
        return Weighted(np.rint(means).astype(np.uint8), totals)


@dataclass(frozen=True, eq=False)
class Coverage:
    """Weights are in pixels."""

    sample: Weighted  # drawn more often from where the eye sees more
    overview: Weighted  # from everywhere, in coarse bins, to find small patches
    flats: Weighted  # the colours of flat areas
    has_clear: bool

    def __add__(self, other: "Coverage") -> "Coverage":
        flats = self.flats + other.flats
        largest = np.argsort(-flats.weights, kind="stable")[:256]
        return Coverage(
            self.sample + other.sample,
            self.overview + other.overview,
            Weighted(flats.colors[largest], flats.weights[largest]),
            self.has_clear or other.has_clear,
        )


def coverage_of(picture: Picture, textures: list[Texture]) -> Coverage:
    visible = np.count_nonzero(picture.pixels[:, 3]) if picture.has_alpha else len(picture.pixels)
    cell_colors = np.stack([texture.flats for texture in textures])
    flats = _flat_areas(cell_colors)
    odds = np.stack([texture.sensitivity * texture.visible for texture in textures])
    if len(flats.colors):
        odds[np.isin(cell_colors, flats.colors.view(np.uint32))] *= FLAT_ODDS
    # Where much is flat, as in a screenshot, enough draws must still fall on the rest.
    busy_share = max(1 / OVERVIEW_STRIDE, 1 - flats.weights.sum() / len(picture.pixels))
    draws = max(2 * SAMPLES, len(picture.pixels) // OVERVIEW_STRIDE) / busy_share
    overview = sampled_histogram(picture.pixels, OVERVIEW_BINS, round(draws))
    return Coverage(
        _sample(picture.frames, odds),
        Weighted(overview.colors, overview.counts * (visible / max(1, overview.counts.sum()))),
        flats,
        picture.has_clear_pixels,
    )


def _flat_areas(cell_colors: Array) -> Weighted:
    packed, counts = np.unique(cell_colors[cell_colors > 0], return_counts=True)
    is_large = counts >= max(FLAT_CELLS, FLAT_SHARE * cell_colors.size)
    is_large |= (packed == BLACK_AND_WHITE.view(np.uint32)).any(axis=0)
    return Weighted(packed[is_large, None].view(np.uint8), counts[is_large] * CELL**2)


def _sample(frames: Array, odds: Array) -> Weighted:
    """Pixels at even steps through the cells' summed odds."""
    drawn = np.empty((min(SAMPLES, 2 * odds.size * CELL**2), frames.shape[3]), np.uint8)
    step = float(odds.sum(dtype=np.float64)) / len(drawn)
    found = exact_histogram(drawn[: draw_pixels(frames, odds, step, drawn)], len(drawn))
    assert found
    return Weighted(found.colors, found.counts * (step * CELL**2))
