"""Cluster pixels by where they lie and what lies around them, as well as by colour.

Both ways give labels from 1, with 0 where the picture is transparent.
"""

import math
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.fit import kmeans
from quantize.cluster.result import Clustering
from quantize.cluster.sample import sample_positions
from quantize.image.color.spaces import ColorSpace
from quantize.image.palettes.fit import with_channels
from quantize.image.picture import Picture, visible_pixels
from quantize.image.segmenting.regions import mean_colors, measured
from quantize.image.segmenting.superpixels import superpixel_labels
from quantize.kernels import regions as columns
from quantize.running.parallel import for_each, spans, with_halo
from quantize.spatial.smoothing import edge_between, reach_of, smoothed

# A round figure, not tuned: the mean of a tenth of so many is within 1% of its cluster's spread.
SAMPLED_PIXELS = 100_000
# Strips bound the memory in use. They are tall beside the halo that smoothing reads twice.
STRIP_PIXELS, STRIP_ROWS_PER_SIGMA = 1 << 19, 32


def cluster_pixels(
    picture: Picture,
    k: int,
    space: ColorSpace,
    smooth: float,
    position: float,
    options: dict[str, Any],
) -> tuple[Array, Clustering | None]:
    """Fit a sample of the pixels' smoothed colours and positions, then label every pixel."""
    frame = picture.samples[0]
    height, width = frame.shape[:2]
    visible = visible_pixels(frame)
    sample = sample_positions(np.flatnonzero(visible), SAMPLED_PIXELS, seed=0)
    strips = spans(height, max(16, STRIP_PIXELS // width, STRIP_ROWS_PER_SIGMA * math.ceil(smooth)))
    colors = _smoothed_colors(frame, visible, space, smooth, sample, strips)
    scale = _position_scale(position, frame, space)
    y, x = np.divmod(sample, width)
    features = _features(colors[:, y, x].T, np.column_stack([x, y]), scale)
    run = kmeans(features, k, **_with_start_in(space, frame, options))
    labels = np.empty((height, width), np.uint16)

    def label_strip(rows: slice) -> None:
        grid = np.indices((rows.stop - rows.start, width), np.float32)[::-1].reshape(2, -1).T
        grid[:, 1] += rows.start
        points = _features(colors[:, rows].reshape(len(colors), -1).T, grid, scale)
        labels[rows] = (run.model.label(points, np.float32).reshape(-1, width) + 1) * visible[rows]

    for_each(label_strip, strips)
    return labels, run


def cluster_superpixels(
    picture: Picture,
    k: int | None,
    space: ColorSpace,
    count: int,
    position: float,
    options: dict[str, Any],
) -> tuple[Array, Clustering | None]:
    """Find about `count` superpixels and, given k, cluster their mean colours by area."""
    frame = picture.samples[0]
    labels = superpixel_labels(frame, count)
    if k is None:
        return labels, None
    totals = measured(labels, frame.reshape(labels.size, -1), int(labels.max()))[1:]
    sizes = totals[:, columns.PIXELS]
    colors = space.points(with_channels(mean_colors(totals, frame.dtype), frame.shape[2]))
    places = totals[:, [columns.X_SUM, columns.Y_SUM]] / np.maximum(sizes, 1)[:, None]
    features = _features(colors, places, _position_scale(position, frame, space))
    run = kmeans(features, k, sizes, **_with_start_in(space, frame, options))
    return np.append(0, run.labels + 1).astype(np.uint16)[labels], run


def _smoothed_colors(
    frame: Array,
    visible: Array,
    space: ColorSpace,
    smooth: float,
    sample: Array,
    strips: list[slice],
) -> Array:
    """A plane for each coordinate of colour. The sample tells how large a step makes an edge."""
    height, width, channels = frame.shape
    pixels = frame.reshape(visible.size, -1)
    pairs = (pixels[at] for at in (sample, np.maximum(sample - 1, 0)))
    edge = edge_between(*(space.points(side).astype(np.float32) for side in pairs))
    halo = reach_of(smooth, edge)
    planes = np.empty((channels, height, width), np.float32)

    def fill(rows: slice) -> None:
        wider, own = with_halo(rows, halo, height)
        points = space.points(frame[wider].reshape(-1, channels)).T.reshape(channels, -1, width)
        planes[:, rows] = smoothed(points, visible[wider], smooth, edge)[:, own]

    for_each(fill, strips)
    return planes


def _position_scale(position: float, frame: Array, space: ColorSpace) -> float:
    """With a weight of 1, crossing the picture counts as much as going from black to white."""
    return position * 2 * space.half_range / math.sqrt(frame.shape[0] * frame.shape[1])


def _features(colors: Array, places: Array, scale: float) -> Array:
    planes = [*colors.T, *((places.T + 0.5) * scale if scale else ())]
    return np.array(planes, np.float32).T


def _with_start_in(space: ColorSpace, frame: Array, options: dict[str, Any]) -> dict[str, Any]:
    """The options, with any starting colours as points."""
    if isinstance(options["init"], str):
        return options
    return options | {"init": space.points(with_channels(options["init"], frame.shape[2]))}
