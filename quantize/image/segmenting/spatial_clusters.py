"""Cluster pixels by where they lie and what lies around them, as well as by colour.

Labels are volumes that count from 1, with 0 where the picture is transparent.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.fit import kmeans
from quantize.cluster.result import Clustering
from quantize.cluster.sample import sample_positions
from quantize.image.color.spaces import ColorSpace
from quantize.image.palettes.fit import with_channels
from quantize.image.picture import Picture
from quantize.image.segmenting.regions import centers_and_boxes, mean_colors, measured
from quantize.image.segmenting.stacks import visible_voxels
from quantize.kernels.regions import PIXELS
from quantize.running.parallel import for_each, spans, with_halo
from quantize.spatial.blurring import smoothed_volume
from quantize.spatial.smoothing import edge_between, reach_of

# A round figure, not tuned: the mean of a tenth of so many is within 1% of its cluster's spread.
SAMPLED_PIXELS = 100_000
# Strips bound the memory in use. They are tall beside the halo that smoothing reads twice.
STRIP_PIXELS, STRIP_ROWS_PER_SIGMA = 1 << 19, 32
# a and b are rounded to this step, or the rounding errors of greys would be clustered.
CHROMA_STEP = 2**-9


@dataclass(frozen=True, eq=False)
class PointSpace:
    """Turns pixels into points. It is a space of colour, or Lab without its lightness."""

    colors: ColorSpace
    has_lightness: bool

    @classmethod
    def of(cls, picture: Picture, name: str) -> "PointSpace":
        return cls(picture.color_space("lab" if name == "ab" else name), name != "ab")

    def points(self, pixels: Array) -> Array:
        points = self.colors.points(pixels)
        return points if self.has_lightness else np.rint(points[:, 1:] / CHROMA_STEP) * CHROMA_STEP

    def with_start(self, options: dict[str, Any], channels: int) -> dict[str, Any]:
        """The options of `kmeans`, with any starting colours as points."""
        if isinstance(options["init"], str):
            return options
        return options | {"init": self.points(with_channels(options["init"], channels))}


class PixelPoints:
    """The points of a picture's pixels, smoothed if asked, of which `sample` is some visible."""

    def __init__(
        self, samples: Array, visible: Array, space: PointSpace, smooth: float, sampled: int
    ) -> None:
        self._samples, self._visible, self._space = samples, visible, space
        pages, height, width = visible.shape
        rows = max(16, STRIP_PIXELS // (pages * width), STRIP_ROWS_PER_SIGMA * math.ceil(smooth))
        self._strips = spans(height, rows)
        self.places = sample_positions(np.flatnonzero(visible), sampled, seed=0)
        self._smoothed = self._smoothed_planes(smooth) if smooth and len(self.places) else None

    def sample(self) -> Array:
        if self._smoothed is None:
            return self._points_at(self.places)
        return self._smoothed.reshape(len(self._smoothed), -1)[:, self.places].T

    def labels(self, label: Callable[[Array, slice], Array]) -> Array:
        """`label` is given the points of some rows of every page, and counts from 0."""
        labels = np.empty(self._visible.shape, np.uint16)

        def label_strip(rows: slice) -> None:
            planes = self._planes(rows) if self._smoothed is None else self._smoothed[:, :, rows]
            found = label(planes.reshape(len(planes), -1).T, rows).reshape(planes.shape[1:])
            labels[:, rows] = (found + 1) * self._visible[:, rows]

        for_each(label_strip, self._strips)
        return labels

    def _points_at(self, places: Array) -> Array:
        pixels = self._samples.reshape(self._visible.size, -1)[places]
        return self._space.points(pixels).astype(np.float32)

    def _planes(self, rows: slice) -> Array:
        part = self._samples[:, rows]
        points = self._space.points(np.ascontiguousarray(part).reshape(-1, part.shape[3]))
        return points.T.reshape(-1, *part.shape[:3])

    def _smoothed_planes(self, smooth: float) -> Array:
        """The sample tells how large a step makes an edge."""
        sample = self._points_at(self.places)
        edge = edge_between(sample, self._points_at(np.maximum(self.places - 1, 0)))
        planes = np.empty((sample.shape[1], *self._visible.shape), np.float32)

        def fill(rows: slice) -> None:
            wider, own = with_halo(rows, reach_of(smooth, edge), planes.shape[2])
            found = smoothed_volume(self._planes(wider), self._visible[:, wider], smooth, edge)
            planes[:, :, rows] = found[:, :, own]

        for_each(fill, self._strips)
        return planes


def cluster_pixels(
    picture: Picture,
    k: int,
    space: PointSpace,
    smooth: float,
    position: float,
    options: dict[str, Any],
) -> tuple[Array, Clustering | None]:
    """Fit a sample of the pixels' smoothed colours and positions, then label every pixel."""
    pages, _, width, channels = picture.samples.shape
    visible = visible_voxels(picture.samples)
    points = PixelPoints(picture.samples, visible, space, smooth, SAMPLED_PIXELS)
    scale = _position_scale(position, visible, space)
    axes = 0 if not scale else 2 if pages == 1 else 3
    places = np.array(np.unravel_index(points.places, visible.shape))[::-1][:axes]
    features = _features(points.sample(), places.T, scale)
    run = kmeans(features, k, **space.with_start(options, channels))

    def label(colors: Array, rows: slice) -> Array:
        grid: Array = np.empty((0, 0))
        if scale:
            grid = np.indices((pages, rows.stop - rows.start, width), np.float32).reshape(3, -1)
            grid[1] += rows.start
        return run.model.label(_features(colors, grid[::-1][:axes].T, scale), np.float32)

    return points.labels(label), run


def cluster_regions(
    picture: Picture,
    labels: Array,
    k: int,
    space: PointSpace,
    position: float,
    options: dict[str, Any],
) -> tuple[Array, Clustering | None]:
    """Cluster the mean colours of superpixels or regions, weighted by their areas."""
    pixels, count = picture.sample_rows, int(labels.max())
    totals = measured(labels, pixels, count)[1:]
    colors = space.points(with_channels(mean_colors(totals, pixels.dtype), pixels.shape[1]))
    places = centers_and_boxes(labels, pixels, totals)[0]
    features = _features(colors, places, _position_scale(position, labels, space))
    run = kmeans(features, k, totals[:, PIXELS], **space.with_start(options, pixels.shape[1]))
    return np.append(0, run.labels + 1).astype(np.uint16)[labels], run


def _position_scale(position: float, volume: Array, space: PointSpace) -> float:
    """With a weight of 1, crossing the picture counts as much as going from black to white."""
    return position * 2 * space.colors.half_range / math.sqrt(volume[0].size)


def _features(colors: Array, places: Array, scale: float) -> Array:
    planes = [*colors.T, *((places.T + 0.5) * scale if scale else ())]
    return np.array(planes, np.float32).T
