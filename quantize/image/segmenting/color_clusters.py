"""Cluster pixels by colour alone, and find the colours of clusters that were made otherwise.

Both give centres at the picture's depth, with any transparent entry last, and each pixel's index.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.result import Clustering
from quantize.image.color.names import parse_colors
from quantize.image.color.spaces import SPACES, ColorSpace
from quantize.image.palettes.distinct import DistinctColors, are_worth_listing
from quantize.image.palettes.fit import (
    dark_to_light_order,
    fit_palette,
    label_colors,
    polished_palette,
    with_channels,
)
from quantize.image.palettes.histogram import exact_histogram, histogram_for
from quantize.image.palettes.repaint import (
    exact_indices,
    listed_indices,
    model_indices,
    nearest_indices,
)
from quantize.image.picture import Picture
from quantize.image.segmenting.options import is_automatic
from quantize.image.segmenting.regions import mean_colors, measured
from quantize.kernels.regions import PIXELS
from quantize.support.limits import DEFAULT_MAX_ITER

# Up to this many, a sample of the pixels gives as good a palette as all of them, and sooner.
FEW_CLUSTERS = 64
# The bins that k-means is given, and the gain at which it stops. More bins or passes would gain
# less than the passes over the colours themselves do in the same time.
BINS_PER_CLUSTER, BINNED_MIN_GAIN = 16, 0.03
# A sample has at least so many pixels, and so many for each cluster.
SAMPLED_PIXELS, SAMPLED_PER_CLUSTER = 1 << 19, 1024
DEFAULT_OPTIONS = {
    "algorithm": "fast",
    "metric": "euclidean",
    "max_iter": DEFAULT_MAX_ITER,
    **dict.fromkeys(["tol", "min_gain", "min_moved"]),
}


def cluster_colors(
    picture: Picture, k: int, space: ColorSpace, options: dict[str, Any]
) -> tuple[Array, Array, Clustering | None]:
    """Fit k centres to the picture's colours. With at most k colours, there is no fit."""
    pixels, start = picture.sample_rows, options["init"]
    if k > FEW_CLUSTERS and are_worth_listing(pixels) and _are_defaults(options):
        return _cluster_distinct(pixels, k, space, options)
    histogram = histogram_for(pixels, k) if is_automatic(start) else exact_histogram(pixels)
    colors = with_channels(histogram.colors, pixels.shape[1])
    if histogram.exact and len(colors) <= k:
        centers = _with_clear_entry(colors[dark_to_light_order(colors)], picture)
        return centers, exact_indices(pixels, centers), None
    if k == 256 and picture.has_clear_pixels and isinstance(start, str):
        k = 255  # Leaves room in a PNG's palette for the transparent entry.
    centers, run = fit_palette(colors, histogram.counts, k, space, **options)
    centers = _with_clear_entry(centers, picture)
    if run.model.metric.is_euclidean:
        return centers, nearest_indices(pixels, centers, space), run
    known = histogram if histogram.exact else None
    return centers, model_indices(pixels, centers, known, partial(label_colors, run, space)), run


def _cluster_distinct(
    pixels: Array, k: int, space: ColorSpace, options: dict[str, Any]
) -> tuple[Array, Array, Clustering | None]:
    """Many clusters are so small that a quick sample, or bins alone, would miss their shapes."""
    most = BINS_PER_CLUSTER * k
    sample = _one_in(pixels, len(pixels) // max(SAMPLED_PIXELS, SAMPLED_PER_CLUSTER * k))
    distinct = DistinctColors.of(sample)
    if sample is not pixels and len(distinct.colors) <= most:  # None of so few may be missed.
        sample, distinct = pixels, DistinctColors.of(pixels)
    colors = distinct.colors
    if len(colors) <= k:
        centers = colors[dark_to_light_order(colors)]
        return centers, listed_indices(distinct, centers, SPACES["rgb"]), None
    if len(colors) <= most:
        centers, run = fit_palette(colors, distinct.counts, k, space, **options)
    else:
        bins, counts = distinct.binned(most)
        _, run = fit_palette(bins, counts, k, space, **options | {"min_gain": BINNED_MIN_GAIN})
        centers = polished_palette(run, *distinct.thinned(), space)
    if sample is pixels:
        return centers, listed_indices(distinct, centers, space), run
    return centers, nearest_indices(pixels, centers, space), run


def _one_in(pixels: Array, stride: int) -> Array:
    """A pixel from each `stride`, at a random place so as not to fall in step with a pattern."""
    if stride < 2:
        return pixels
    places = np.arange(0, len(pixels) - stride + 1, stride)
    places += np.random.default_rng(0).integers(stride, size=len(places))
    return pixels.take(places, axis=0)


def _are_defaults(options: dict[str, Any]) -> bool:
    """Whether the caller chose no start, method, distance or rule for stopping."""
    return is_automatic(options["init"]) and all(
        options.get(name, default) == default for name, default in DEFAULT_OPTIONS.items()
    )


def cluster_means(picture: Picture, labels: Array, sort: bool) -> tuple[Array, Array]:
    """The mean colour of each label that is in use; with `sort`, from dark to light."""
    pixels, count = picture.sample_rows, int(labels.max())
    totals = measured(labels, pixels, count)
    used = np.flatnonzero(totals[1:, PIXELS]) + 1
    colors = with_channels(mean_colors(totals[used], pixels.dtype), pixels.shape[1])
    order = dark_to_light_order(colors) if sort else slice(None)
    centers = _with_clear_entry(colors[order], picture)
    indices = np.full(count + 1, len(centers) - 1, np.uint8 if len(centers) <= 256 else np.uint16)
    indices[used[order]] = range(len(used))
    return centers, indices[labels].reshape(-1)


def class_colors(
    picture: Picture, labels: Array, codes: Sequence[str]
) -> tuple[Array, Array, Array]:
    """Centres, indices and a palette of these colours. A class that is absent keeps its number."""
    pixels, count = picture.sample_rows, len(codes)
    palette = with_channels(parse_colors(codes), pixels.shape[1])
    totals = measured(labels, pixels, count)[1:]
    centers = with_channels(mean_colors(totals, pixels.dtype), pixels.shape[1])
    absent, white = totals[:, PIXELS] == 0, picture.depth.white if picture.depth else 255
    centers[absent, :3], centers[:, 3:] = np.rint(palette[absent, :3] * (white / 255)), 255
    indices = np.append(count, np.arange(count)).astype(np.uint8 if count < 256 else np.uint16)
    centers, palette = (_with_clear_entry(each, picture) for each in (centers, palette))
    return centers, indices[labels].reshape(-1), palette


def _with_clear_entry(centers: Array, picture: Picture) -> Array:
    return np.pad(centers, [(0, 1), (0, 0)]) if picture.has_clear_pixels else centers
