"""The smallest file that holds every visible pixel of a picture exactly."""

from dataclasses import replace

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.image.compressing.effort import EFFORTS, Effort
from quantize.image.compressing.gif import exact_gif
from quantize.image.compressing.pack import packed
from quantize.image.compressing.recipe import Recipe
from quantize.image.compressing.result import Compressed
from quantize.image.copying.copy import without_location
from quantize.image.encoding.png import Coding
from quantize.image.indexed import IndexedImage
from quantize.image.metadata.mark import quality_mark
from quantize.image.palettes.fit import with_channels
from quantize.image.palettes.histogram import exact_histogram
from quantize.image.palettes.repaint import exact_indices, tally
from quantize.image.picture import Picture
from quantize.support.limits import DEFAULT_QUALITY

FULL_WHITE, BYTE_TO_WORD = 0xFFFF, 257


class CannotHoldError(InputError):
    """The format has no way to hold the picture exactly."""


def without_loss(picture: Picture, file_format: str, effort: Effort) -> Compressed:
    """Any number of colours, and in a PNG 16 bits too."""
    depth = picture.depth
    is_widened = depth and depth.white == FULL_WHITE and not _deep_colors_of(picture).any()
    if picture.was_deep and not (is_widened and not picture.has_alpha):
        return _deep_png(picture, file_format, effort)
    if file_format == "gif" and not np.isin(picture.pixels[:, 3:], (0, 255)).all():
        raise CannotHoldError("GIF cannot hold partly transparent pixels")
    if file_format == "webp" and not picture.display.profile.is_icc:
        picture = picture.in_srgb()
    colors = own_colors(picture)
    assert colors is not None
    return repainted_exactly(
        picture, colors, exact_indices(picture.pixels, colors), file_format, effort
    )


def own_colors(picture: Picture, limit: int | None = None) -> Array | None:
    """The picture's RGBA colours with any clear one last, unless there are more than `limit`."""
    pixels = picture.pixels
    histogram = exact_histogram(pixels, limit) if limit else exact_histogram(pixels)
    if histogram is None:
        return None
    colors = np.pad(histogram.colors, [(0, int(picture.has_clear_pixels)), (0, 0)])
    return None if limit and len(colors) > limit else colors


def repainted_exactly(
    picture: Picture,
    colors: Array,
    indices: Array,
    file_format: str,
    effort: Effort,
    keep_order: bool = False,
) -> Compressed:
    """The smallest file of these indices, which show the picture's bytes."""
    image, (coding, thorough) = _indexed(picture, colors, indices), _packing(effort)
    coding = replace(coding, mark=quality_mark(picture.marked_quality))
    if file_format != "gif":
        return packed(image, file_format, coding, thorough, keep_order)
    if result := exact_gif(image, coding):
        copy = b"" if keep_order else picture.gif_content and without_location(picture.gif_content)
        return replace(result, content=min(copy or result.content, result.content, key=len))
    raise CannotHoldError("GIF cannot hold more than 256 colours in a frame")


def is_own_output(content: bytes, picture: Picture, recipe: Recipe, file_format: str) -> bool:
    """Whether this recipe, or one for a lower quality, made the file: then it is finished."""
    if recipe.lossless or recipe.palette is not None or not recipe.spares(picture):
        return False
    if picture.marked_quality < DEFAULT_QUALITY and not recipe.names_colors:
        return True
    if file_format == "gif" or (colors := own_colors(picture, recipe.k)) is None:
        return False
    image = _indexed(picture, colors, exact_indices(picture.pixels, colors))
    coding = Coding(recipe.effort.level, mark=quality_mark(picture.marked_quality))
    return packed(image, file_format, coding, thorough=False, keep_order=False).content == content


def _indexed(picture: Picture, colors: Array, indices: Array) -> IndexedImage:
    colors = with_channels(colors, picture.frames.shape[3])
    counts, mse = tally(picture.pixels, colors, indices, picture.depth)
    frames = indices.reshape(picture.frames.shape[:3])
    return IndexedImage(colors, frames, counts, mse, picture.display)


def _packing(effort: Effort) -> tuple[Coding, bool]:
    """With nothing to search for, all the effort goes into packing."""
    hardest = effort if effort == EFFORTS["fast"] else EFFORTS["best"]
    return Coding(hardest.level), hardest.thorough


def _deep_colors_of(picture: Picture) -> Array:
    """What the samples hold beyond bytes that were widened to 16 bits."""
    return picture.samples[..., :3] - picture.frames[..., :3].astype(np.uint16) * BYTE_TO_WORD


def _deep_png(picture: Picture, file_format: str, effort: Effort) -> Compressed:
    depth = picture.depth
    is_plain = depth and depth.unit == 1 and (depth.white == FULL_WHITE or not depth.is_stated)
    if not (depth and is_plain and file_format == "png" and not picture.has_alpha):
        raise CannotHoldError(
            f"{file_format.upper()} cannot hold these samples of more than 8 bits"
        )
    if not np.allclose(depth.levels, np.linspace(0, 255, depth.white + 1), atol=0.01):
        raise CannotHoldError("its grey profile cannot be carried to a new file")
    words = np.pad(picture.sample_rows, [(0, 0), (0, 1)]).view(np.uint64)[:, 0]
    distinct, indices, counts = np.unique(words, return_inverse=True, return_counts=True)
    colors = np.ascontiguousarray(distinct[:, None].view(np.uint16)[:, :3])
    frames = indices.astype(np.min_scalar_type(len(colors) - 1)).reshape(picture.frames.shape[:3])
    image = IndexedImage(colors, frames, counts, 0.0, picture.display)
    result = packed(image, "png", *_packing(effort), keep_order=False)
    return replace(result, palette=depth.to_bytes(colors))
