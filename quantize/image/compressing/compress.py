"""`compress`: the smallest file for a quality or a size."""

import os
from dataclasses import replace

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, require_choice
from quantize.image.color.names import ColorsLike
from quantize.image.compressing.lossless import CannotHoldError, without_loss
from quantize.image.compressing.painter import Painter
from quantize.image.compressing.recipe import QualityLike, Recipe, checked_recipe
from quantize.image.compressing.result import Compressed
from quantize.image.compressing.search import for_quality, for_size
from quantize.image.encoding.encode import check_fits
from quantize.image.io.read import ImageLike, read_picture
from quantize.image.metadata.mark import quality_mark
from quantize.image.palettes.files import PaletteLike
from quantize.image.palettes.histogram import exact_histogram
from quantize.image.picture import Picture
from quantize.running.parallel import using_jobs
from quantize.support.choices import EffortName
from quantize.support.formats import PALETTE_FORMATS, PaletteFormat
from quantize.support.limits import DEFAULT_EFFORT, MAX_PIXELS
from quantize.support.units import format_bytes

NINE_PATCH, MOST_MARKER_COLORS = ".9.png", 16


def compress(
    image: ImageLike,
    k: int | None = None,
    quality: QualityLike | None = None,
    *,
    lossless: bool = False,
    dither: float | None = None,
    effort: EffortName = DEFAULT_EFFORT,
    max_size: int | str | None = None,
    palette: PaletteLike | None = None,
    lock: ColorsLike | None = None,
    file_format: PaletteFormat = "png",
    keep_metadata: bool = False,
    max_pixels: int = MAX_PIXELS,
    jobs: int | None = None,
) -> Compressed:
    """Repaint a picture with a palette, so that it looks right and makes a small file.

    Parameters
    ----------
    image : path, bytes, Pillow image or array
    k : int, optional
        At most this many colours, from 2 to 256, counting a transparent one.
    quality : float, (float, float) or text such as "65-80", optional
        The quality to aim at, or a floor and that aim, as scores from 0 to 100 that estimate
        SSIMULACRA 2 [1]_. A picture that no palette brings to the floor loses nothing instead. By
        default 60-95, with no floor if `k`, `palette` or `max_size` is given.
    lossless : bool
        Keep every visible pixel, and only pack the file better.
    dither : float, optional
        The share of each error that its neighbours make up for [2]_, from 0 to 1. By default about
        a half, and none with a handful of colours.
    effort : {"fast", "normal", "best"}
        Trades time for bytes.
    max_size : int or text such as "60kB", optional
        The best picture that fits in so many bytes.
    palette : colours, path, Palette or Pillow image, optional
        Use these colours, in this order.
    lock : colours, optional
        Colours that must stay exact.
    file_format : {"png", "gif", "webp"}
    keep_metadata : bool
        Keep camera and location tags too. The credit is always kept.
    max_pixels : int
        Refuse a picture with more pixels, in all frames together.
    jobs : int, optional
        The number of threads; by default one for each processor.

    Returns
    -------
    Compressed
        The file's `content` and `quality`, with its palette and indices.

    References
    ----------
    .. [1] J. Sneyers, SSIMULACRA 2, https://github.com/cloudinary/ssimulacra2
    .. [2] R. W. Floyd and L. Steinberg, "An adaptive algorithm for spatial grey scale",
       Proceedings of the Society for Information Display 17, 1976.

    Examples
    --------
    >>> ramp = np.tile(np.arange(256, dtype=np.uint8), (64, 1))
    >>> compress(ramp).mse, len(compress(ramp, k=16).palette)
    (0.0, 16)
    """
    recipe = checked_recipe(k, quality, lossless, dither, effort, max_size, palette, lock)
    require_choice("file_format", file_format, PALETTE_FORMATS)
    with using_jobs(jobs):
        picture = read_picture(image, max_pixels, keep_metadata)
        return compress_picture(
            picture, recipe.with_locked(markers_of(image, picture)), file_format
        )


def compress_picture(picture: Picture, recipe: Recipe, file_format: str) -> Compressed:
    """A palette file if one is good enough, and otherwise an exact one."""
    check_fits(np.empty((0, 3)), len(picture.frames), picture.display, file_format)
    if recipe.lossless:
        return _fitting(without_loss(picture, file_format, recipe.effort), recipe, "without loss")
    result = _with_palette(picture, recipe.for_format(file_format), file_format)
    if result.quality >= recipe.floor:
        return result
    shortfall = f"a palette gives a quality of {result.quality:g}, below {recipe.floor:g}"
    try:
        exact = without_loss(picture, file_format, recipe.effort)
    except CannotHoldError as error:
        if recipe.names_floor or (picture.file_format or "").lower() == file_format:
            raise CannotHoldError(f"{shortfall}, and {error}") from error
        return result
    exact = _fitting(exact, recipe, f"{shortfall}, and without loss")
    return replace(exact, best_with_palette=result.quality)


def markers_of(source: object, picture: Picture) -> Array:
    """The colours of an Android nine-patch's border, which say how it stretches; or none."""
    is_named = isinstance(source, str | os.PathLike)
    if is_named and os.fspath(source).lower().endswith(NINE_PATCH):  # type: ignore[call-overload]
        frame = picture.frames[0]
        border = np.concatenate([frame[0], frame[-1], frame[:, 0], frame[:, -1]])
        if found := exact_histogram(border, MOST_MARKER_COLORS):
            return found.colors
    return np.empty((0, 4), np.uint8)


def _with_palette(picture: Picture, recipe: Recipe, file_format: str) -> Compressed:
    painter, budget = Painter(picture, recipe, file_format), recipe.max_size
    exact = painter.exact()
    if exact and budget and len(exact.content) > budget:
        exact = None
    if exact and (recipe.spares(picture) or len(exact.palette) == 1):
        return exact
    mark = quality_mark(recipe.quality)

    def finish(step: float) -> Compressed:
        return painter.pack(painter.paint(step, recipe.effort), mark)

    draft = for_quality(painter.paint_quickly, recipe.quality)
    result = finish(draft.step) if recipe.effort.thorough else painter.pack(draft, mark)
    if result.quality < recipe.floor <= draft.quality:
        result = painter.pack(draft, mark)
    if budget:
        result = for_size(finish, draft.step, result, budget)
    return exact if exact and len(exact.content) <= len(result.content) else result


def _fitting(result: Compressed, recipe: Recipe, how: str) -> Compressed:
    if recipe.max_size and len(result.content) > recipe.max_size:
        sizes = format_bytes(recipe.max_size), format_bytes(len(result.content))
        raise InputError(f"it cannot fit in {sizes[0]}: {how} it takes {sizes[1]}")
    return result
