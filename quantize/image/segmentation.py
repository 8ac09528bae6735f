"""`segment`: flatten the pixels, cluster them, and repaint each with its nearest centre."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from quantize.choices import STARTS
from quantize.cluster.fit import check_options
from quantize.csv_text import write_csv
from quantize.errors import OptionError, OutputError, require_whole
from quantize.files import PathLike, replacing
from quantize.image.colors import ColorsLike, hex_color, parse_colors
from quantize.image.fit_palette import dark_to_light_order, fit_palette, label_colors, with_channels
from quantize.image.histogram import Histogram, exact_histogram, sampled_histogram
from quantize.image.indexed import IndexedImage
from quantize.image.picture import Picture
from quantize.image.read import ImageLike, read_picture
from quantize.image.repaint import exact_indices, model_indices, nearest_indices, tally
from quantize.image.spaces import color_space
from quantize.kernels.native import Array
from quantize.limits import MAX_COLORS, MAX_PIXELS
from quantize.parallel import using_jobs


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation(IndexedImage):
    """A repainted picture. Any transparent entry comes last in its palette."""

    n_iter: int = 0
    stop_reason: str = "few_points"

    @property
    def k(self) -> int:
        """The number of clusters: the palette without its transparent entry."""
        return int(self.palette[:, 3:].all(axis=1).sum())

    def label_map(self) -> Array:
        """Each pixel's cluster counted from 1, and 0 where it is transparent."""
        numbers = np.arange(1, len(self.palette) + 1) % (self.k + 1)
        return numbers.astype(np.min_scalar_type(self.k))[self.indices]

    def save_labels(self, path: PathLike) -> None:
        """Write `label_map` as a grey .png or as .npy."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".png", ".npy"):
            raise OptionError(f"a label map is .png or .npy, not {Path(path).name}")
        if suffix == ".png" and len(self.frames) > 1:
            raise OutputError(f"the label map of {len(self.frames)} frames must be .npy")
        with replacing(path) as scratch, scratch.open("wb") as stream:
            if suffix == ".npy":
                np.save(stream, self.label_map())
            else:
                Image.fromarray(self.label_map()).save(stream, "PNG", compress_level=2)

    def save_table(self, path: PathLike) -> None:
        """Write each cluster's colour, pixels and share as CSV."""
        channels = ["red", "green", "blue", "alpha"][: self.palette.shape[1]]
        clusters = enumerate(zip(self.palette[: self.k], self.counts, self.shares, strict=False), 1)
        rows = (
            [n, hex_color(color), *color, count, round(share, 6)]
            for n, (color, count, share) in clusters
        )
        write_csv(path, [["cluster", "hex", *channels, "pixels", "share"], *rows])


def segment(
    image: ImageLike,
    k: int,
    *,
    space: str = "rgb",
    init: ColorsLike = "auto",
    metric: str = "euclidean",
    algorithm: str | None = None,
    max_pixels: int = MAX_PIXELS,
    jobs: int | None = None,
    **options: Any,
) -> Segmentation:
    """Repaint each pixel with the nearest of `k` colours found by k-means.

    `image` is a path, a Pillow image or an array. `space` is rgb, lab or oklab. `init` is auto,
    k-means++, random, first, or k colours. `algorithm` is "fast" unless a start is given. It and
    the other options, such as `max_iter`, `tol`, `restarts` and `seed`, are those of `kmeans`.

    >>> segment(np.array([[0, 10, 250]], np.uint8), 2).to_array()[..., 0].tolist()
    [[5, 5, 250]]
    """
    k = require_whole("k", k, 1, MAX_COLORS)
    points_space, start = color_space(space), checked_start(init, k)
    is_automatic = isinstance(start, str) and start == "auto"
    options |= checked_method(metric, algorithm or ("fast" if is_automatic else "auto"), options)
    with using_jobs(jobs):
        picture = read_picture(image, max_pixels)
        pixels = picture.pixels
        histogram = histogram_for(pixels, k) if is_automatic else exact_histogram(pixels)
        colors = with_channels(histogram.colors, pixels.shape[1])
        if histogram.exact and len(colors) <= k:
            palette = _with_clear_entry(colors[dark_to_light_order(colors)], picture)
            return _result(picture, palette, exact_indices(pixels, palette))
        if k == 256 and picture.has_clear_pixels and isinstance(start, str):
            k = 255  # Leaves room in a PNG's palette for the transparent entry.
        palette, run = fit_palette(colors, histogram.counts, k, points_space, init=start, **options)
        palette = _with_clear_entry(palette, picture)
        if run.model.metric.name == "euclidean":
            indices = nearest_indices(pixels, palette, points_space)
        else:
            label = partial(label_colors, run, points_space)
            indices = model_indices(pixels, palette, histogram if histogram.exact else None, label)
        return _result(picture, palette, indices, run.n_iter, run.stop_reason)


def checked_start(init: ColorsLike, k: int) -> str | Array:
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


def checked_method(metric: str, algorithm: str, options: dict[str, Any]) -> dict[str, Any]:
    if check_options(metric=metric, algorithm=algorithm, **options) == "hamming":
        raise OptionError("colours are quantities, not categories, so they have no modes")
    return {"metric": metric, "algorithm": algorithm}


def histogram_for(pixels: Array, k: int) -> Histogram:
    """Fine enough that fitting k colours to it is as good as fitting them to every pixel."""
    bins = min(max(4096, 128 * k), 1 << 17)
    return sampled_histogram(pixels, bins, samples=max(32768, 384 * k, len(pixels) // 64))


def _with_clear_entry(palette: Array, picture: Picture) -> Array:
    return np.pad(palette, [(0, 1), (0, 0)]) if picture.has_clear_pixels else palette


def _result(
    picture: Picture, palette: Array, indices: Array, n_iter: int = 0, reason: str = "few_points"
) -> Segmentation:
    counts, mse = tally(picture.pixels, palette, indices)
    frames = indices.reshape(picture.frames.shape[:3])
    return Segmentation(palette, frames, counts, mse, picture.display, n_iter, reason)
