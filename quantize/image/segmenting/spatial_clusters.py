"""Cluster pixels by where they lie and what lies around them, as well as by colour."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.fit import kmeans
from quantize.cluster.result import Clustering
from quantize.errors import OptionError, require_number, require_whole
from quantize.image.color.spaces import ColorSpace
from quantize.image.palettes.fit import with_channels
from quantize.image.picture import visible_pixels
from quantize.image.segmenting.regions import mean_colors, measured
from quantize.image.segmenting.superpixels import superpixel_labels
from quantize.kernels import regions as columns
from quantize.running.parallel import for_each, spans, with_halo
from quantize.spatial.smoothing import edge_between, reach_of, smoothed
from quantize.support.limits import MAX_REGION_SIZE, MAX_SIGMA, MAX_SUPERPIXELS

SAMPLED_PIXELS, STRIP_PIXELS = 100_000, 1 << 19


@dataclass(frozen=True)
class Spatial:
    """The options of `segment` that look at more than one pixel."""

    position: float = 0
    smooth: float = 0
    min_size: int = 0
    superpixels: int | None = None

    def __post_init__(self) -> None:
        require_number("position", self.position, 0, 1000)
        require_number("smooth", self.smooth, 0, MAX_SIGMA)
        require_whole("min_size", self.min_size, 0, MAX_REGION_SIZE)
        if self.superpixels is not None:
            require_whole("superpixels", self.superpixels, 1, MAX_SUPERPIXELS)
            if self.smooth:
                raise OptionError(
                    "superpixels average their pixels already, so they take no smoothing"
                )

    @property
    def changes_features(self) -> bool:
        return bool(self.position or self.smooth or self.superpixels)

    def cluster(
        self, frame: Array, k: int | None, space: ColorSpace, options: dict[str, Any]
    ) -> tuple[Array, Clustering | None]:
        """Labels from 1, with 0 where the picture is transparent."""
        if not isinstance(options["init"], str):
            if self.position:
                raise OptionError("starting colours have no position; name a start instead")
            options = {
                **options,
                "init": space.points(with_channels(options["init"], frame.shape[2])),
            }
        if not self.superpixels:
            assert k
            return self._of_pixels(frame, k, space, options)
        labels = superpixel_labels(frame, self.superpixels)
        if k is None:
            return labels, None
        totals = measured(labels, frame.reshape(labels.size, -1), int(labels.max()))[1:]
        sizes = totals[:, columns.PIXELS]
        points = space.points(with_channels(mean_colors(totals), frame.shape[2]))
        places = totals[:, [columns.X_SUM, columns.Y_SUM]] / np.maximum(sizes, 1)[:, None]
        run = kmeans(self._placed(points, places, frame, space), k, sizes, **options)
        return np.append(0, run.labels + 1).astype(np.uint16)[labels], run

    def _of_pixels(
        self, frame: Array, k: int, space: ColorSpace, options: dict[str, Any]
    ) -> tuple[Array, Clustering]:
        (height, width) = frame.shape[:2]
        visible = visible_pixels(frame)
        rng = np.random.default_rng(0)
        places = np.flatnonzero(visible)
        if len(places) > SAMPLED_PIXELS:
            places = np.sort(rng.choice(places, SAMPLED_PIXELS))
        strips = spans(height, max(16, STRIP_PIXELS // width, 32 * math.ceil(self.smooth)))
        colors = self._colors(frame, visible, places, space, strips)
        where = np.column_stack(np.divmod(places, width)[::-1])
        run = kmeans(
            self._placed(colors[:, where[:, 1], where[:, 0]].T, where, frame, space), k, **options
        )
        labels = np.empty((height, width), np.uint16)

        def label_strip(rows: slice) -> None:
            grid = np.indices((rows.stop - rows.start, width), np.float32)[::-1].reshape(2, -1).T
            grid[:, 1] += rows.start
            points = self._placed(colors[:, rows].reshape(len(colors), -1).T, grid, frame, space)
            clusters = run.model.label(points, np.float32).reshape(-1, width)
            labels[rows] = (clusters + 1) * visible[rows]

        for_each(label_strip, strips)
        return labels, run

    def _colors(
        self, frame: Array, visible: Array, places: Array, space: ColorSpace, strips: list[slice]
    ) -> Array:
        """A plane for each coordinate of colour, smoothed."""
        (height, width, channels) = frame.shape
        pixels = frame.reshape(visible.size, -1)
        pairs = (
            space.points(pixels[at]).astype(np.float32)
            for at in (places, np.maximum(places - 1, 0))
        )
        edge = edge_between(*pairs)
        halo = reach_of(self.smooth, edge)
        planes = np.empty((channels, height, width), np.float32)

        def fill(rows: slice) -> None:
            wider, own = with_halo(rows, halo, height)
            points = space.points(frame[wider].reshape(-1, channels)).T.reshape(channels, -1, width)
            planes[:, rows] = smoothed(points, visible[wider], self.smooth, edge)[:, own]

        for_each(fill, strips)
        return planes

    def _placed(self, colors: Array, places: Array, frame: Array, space: ColorSpace) -> Array:
        """With a weight of 1, crossing the picture counts as much as going from black to white."""
        scale = self.position * 2 * space.half_range / math.sqrt(frame.shape[0] * frame.shape[1])
        planes = [*colors.T, *((places.T + 0.5) * scale if scale else ())]
        return np.array(planes, np.float32).T
