"""`segment`: flatten the pixels, cluster them, and repaint each with its nearest centre."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.fit import check_options
from quantize.cluster.result import Clustering
from quantize.errors import OptionError, require_whole
from quantize.image.color.names import ColorsLike, parse_colors
from quantize.image.color.spaces import ColorSpace, color_space
from quantize.image.io.read import ImageLike, read_picture
from quantize.image.palettes.fit import (
    dark_to_light_order,
    fit_palette,
    label_colors,
    with_channels,
)
from quantize.image.palettes.histogram import exact_histogram, histogram_for
from quantize.image.palettes.repaint import exact_indices, model_indices, nearest_indices, tally
from quantize.image.picture import Picture
from quantize.image.segmenting.regions import mean_colors, measured
from quantize.image.segmenting.result import Segmentation, require_still
from quantize.image.segmenting.spatial_clusters import Spatial
from quantize.kernels.regions import PIXELS
from quantize.running.parallel import using_jobs
from quantize.spatial.cleaning import without_small_regions
from quantize.support.choices import STARTS
from quantize.support.limits import MAX_COLORS, MAX_PIXELS


def segment(
    image: ImageLike,
    k: int | None = None,
    *,
    max_pixels: int = MAX_PIXELS,
    jobs: int | None = None,
    **options: Any,
) -> Segmentation:
    """Repaint each pixel with the nearest of `k` colours found by k-means.

    `image` is a path, a Pillow image or an array. The options are:

    - `space`: rgb (the default), lab or oklab
    - `init`: auto, k-means++, random, first, or k colours
    - for regions: `position`, `smooth`, `min_size` and `superpixels`, which needs no k
    - those of `kmeans`, such as `max_iter`, `tol`, `restarts` and `seed`; `algorithm` is "fast"
      unless a start is given

    >>> segment(np.array([[0, 10, 250]], np.uint8), 2).to_array()[..., 0].tolist()
    [[5, 5, 250]]
    """
    segmenter = Segmenter.of(k, **options)
    with using_jobs(jobs):
        return segmenter.run(read_picture(image, max_pixels))


@dataclass(frozen=True, eq=False)
class Segmenter:
    """The checked options of `segment`. `options` go to `kmeans`."""

    k: int | None
    space: ColorSpace
    spatial: Spatial
    options: dict[str, Any]

    @classmethod
    def of(
        cls,
        k: int | None,
        space: str = "rgb",
        init: ColorsLike = "auto",
        position: float = 0,
        smooth: float = 0,
        min_size: int = 0,
        superpixels: int | None = None,
        **options: Any,
    ) -> "Segmenter":
        if k is None and superpixels is None:
            raise OptionError("give the number of colours, k, or of superpixels")
        k = None if k is None else require_whole("k", k, 1, MAX_COLORS)
        start = _checked_start(init, k)
        is_automatic = isinstance(start, str) and start == "auto"
        options = {"algorithm": "fast" if is_automatic else "auto", **options, "init": start}
        if check_options(**options) == "hamming":
            raise OptionError("colours are quantities, not categories, so they have no modes")
        return cls(k, color_space(space), Spatial(position, smooth, min_size, superpixels), options)

    def run(self, picture: Picture) -> Segmentation:
        is_blank = picture.has_alpha and not picture.pixels[:, 3].any()
        if is_blank or not (self.spatial.changes_features or self.spatial.min_size > 1):
            return self._by_color(picture)
        require_still(picture.frames)
        if self.spatial.changes_features:
            labels, run = self.spatial.cluster(picture.frames[0], self.k, self.space, self.options)
            return _with_run(self._from_labels(picture, labels), run)
        plain = self._by_color(picture)
        cleaned = self._from_labels(picture, plain.label_map())
        return replace(
            cleaned, n_iter=plain.n_iter, stop_reason=plain.stop_reason, errors=plain.errors
        )

    def _by_color(self, picture: Picture) -> Segmentation:
        k, pixels, start = self.k or 1, picture.pixels, self.options["init"]
        is_automatic = isinstance(start, str) and start == "auto"
        histogram = histogram_for(pixels, k) if is_automatic else exact_histogram(pixels)
        colors = with_channels(histogram.colors, pixels.shape[1])
        if histogram.exact and len(colors) <= k:
            palette = _with_clear_entry(colors[dark_to_light_order(colors)], picture)
            return _result(picture, palette, exact_indices(pixels, palette))
        if k == 256 and picture.has_clear_pixels and isinstance(start, str):
            k = 255  # Leaves room in a PNG's palette for the transparent entry.
        palette, run = fit_palette(colors, histogram.counts, k, self.space, **self.options)
        palette = _with_clear_entry(palette, picture)
        if run.model.metric.name == "euclidean":
            indices = nearest_indices(pixels, palette, self.space)
        else:
            label = partial(label_colors, run, self.space)
            indices = model_indices(pixels, palette, histogram if histogram.exact else None, label)
        return _with_run(_result(picture, palette, indices), run)

    def _from_labels(self, picture: Picture, labels: Array) -> Segmentation:
        """Without its small regions, and each cluster painted with the mean of its pixels."""
        count = int(labels.max())
        labels = np.concatenate(list(without_small_regions([labels], self.spatial.min_size, count)))
        totals = measured(labels, picture.pixels, count)
        used = np.flatnonzero(totals[1:, PIXELS]) + 1
        colors = with_channels(mean_colors(totals[used]), picture.frames.shape[3])
        order = (
            dark_to_light_order(colors) if isinstance(self.options["init"], str) else slice(None)
        )
        palette = _with_clear_entry(colors[order], picture)
        indices = np.full(
            count + 1, len(palette) - 1, np.uint8 if len(palette) <= 256 else np.uint16
        )
        indices[used[order]] = range(len(used))
        return _result(picture, palette, indices[labels].reshape(-1))


def _checked_start(init: ColorsLike, k: int | None) -> str | Array:
    """The name of a start, or its k colours."""
    if isinstance(init, str) and init in STARTS:
        return init
    try:
        colors = parse_colors(init)
    except OptionError as error:
        raise OptionError(f"init is {', '.join(STARTS)} or k colours: {error}") from None
    if len(colors) != k:
        raise OptionError(f"k is {k}, but init gives {len(colors)} colours")
    return colors


def _with_clear_entry(palette: Array, picture: Picture) -> Array:
    return np.pad(palette, [(0, 1), (0, 0)]) if picture.has_clear_pixels else palette


def _result(picture: Picture, palette: Array, indices: Array) -> Segmentation:
    counts, mse = tally(picture.pixels, palette, indices)
    return Segmentation(
        palette, indices.reshape(picture.frames.shape[:3]), counts, mse, picture.display
    )


def _with_run(result: Segmentation, run: Clustering | None) -> Segmentation:
    if run is None:
        return replace(result, stop_reason="superpixels")
    errors = tuple(float(step.sse / run.sizes.sum()) for step in run.history)
    return replace(result, n_iter=run.n_iter, stop_reason=run.stop_reason, errors=errors)
