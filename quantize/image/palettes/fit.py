"""Fit a palette to a histogram with the k-means core."""

from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.fit import kmeans
from quantize.cluster.lloyd import hurried
from quantize.cluster.methods.ordering import standard_order
from quantize.cluster.points import PointSet, member_means
from quantize.cluster.result import Clustering
from quantize.image.color.spaces import ColorSpace
from quantize.kernels.histogram import OPAQUE

# Each further pass would lower the error of a photo by about 0.15%.
POLISHING_PASSES = 4


def fit_palette(
    colors: Array, weights: Array, k: int, space: ColorSpace, **options: Any
) -> tuple[Array, Clustering]:
    """At most k colours for rows of visible RGB or RGBA samples. `options` go to `kmeans`.

    A start given as an array holds colours.
    """
    has_alpha = colors.shape[1] == 4
    is_opaque = colors[:, 3] == OPAQUE if has_alpha else np.ones(len(colors), bool)
    columns = 3 if is_opaque.all() else 4
    if isinstance(options.get("init"), np.ndarray):
        options["init"] = _separated_points(with_channels(options["init"], columns), space)
    points = _separated_points(with_channels(colors, columns), space)
    clustering = kmeans(points, k, weights, **options)
    labels = clustering.labels
    count = len(clustering.centers)
    metric = clustering.model.metric
    # A direction is no colour, so such a cluster is painted with its mean.
    centers = (
        member_means(points, weights, labels, count)
        if metric.is_angle
        else clustering.centers.copy()
    )
    if columns == 3:
        return with_channels(space.colors(centers), colors.shape[1]), clustering

    opaque_weight = np.bincount(labels, weights * is_opaque, count)
    opaque_share = opaque_weight / np.maximum(clustering.sizes, np.finfo(float).tiny)
    centers[:, 3] += space.half_range * (1 - opaque_share)
    palette = space.colors(centers)
    # Only with Euclidean distance can an opaque pixel be sent to another, opaque, centre.
    palette[opaque_share > (0.5 if metric.is_euclidean else 0), 3] = OPAQUE
    if is_opaque.any():
        palette[opaque_share.argmax(), 3] = OPAQUE
    return palette, clustering


def polished_palette(
    clustering: Clustering, colors: Array, counts: Array, space: ColorSpace
) -> Array:
    """The RGB palette of a Euclidean fit to bins, after more passes over the colours themselves."""
    points = PointSet(space.points(colors).astype(np.float32, copy=False), counts)
    centers = hurried(points.in_own_precision(), clustering.centers, POLISHING_PASSES)
    return space.colors(centers[standard_order(centers)])


def label_colors(clustering: Clustering, space: ColorSpace, colors: Array) -> Array:
    """The clusters of other colours, for a clustering that `fit_palette` made."""
    return clustering.predict(
        _separated_points(with_channels(colors, clustering.model.columns), space)
    )


def with_channels(colors: Array, channels: int) -> Array:
    """The colours with their alpha dropped, or with an opaque alpha added."""
    if colors.shape[1] == channels:
        return np.ascontiguousarray(colors)
    result = np.full((len(colors), channels), OPAQUE, colors.dtype)
    for channel in range(3):  # numpy copies long columns four times as fast as short rows.
        result[:, channel] = colors[:, channel]
    return result


def dark_to_light_order(colors: Array) -> Array:
    return np.lexsort((*colors.T[::-1], colors[:, :3].sum(axis=1)))


def _separated_points(colors: Array, space: ColorSpace) -> Array:
    """Points with a gap between opaque and translucent, so that few clusters hold both."""
    points = space.points(colors)
    if colors.shape[1] == 4:
        points[colors[:, 3] < OPAQUE, 3] -= space.half_range
    return points
