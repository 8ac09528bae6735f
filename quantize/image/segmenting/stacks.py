"""Pages as one volume. Within this package, a single picture is a volume of one page."""

import os
from dataclasses import replace

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.errors import InputError
from quantize.image.indexed import IndexedImage
from quantize.image.io.read import ImageLike, read_picture
from quantize.image.picture import Picture, visible_pixels
from quantize.support.limits import MAX_PIXELS

MOST_CHANNELS = 4


def read_stack(image: ImageLike, max_pixels: int = MAX_PIXELS) -> Picture:
    """As `read_picture`, and arrays of shape (pages, height, width), with or without channels."""
    if isinstance(image, str | os.PathLike | bytes | Image.Image | Picture | IndexedImage):
        return read_picture(image, max_pixels)
    array = np.asarray(image)
    is_grey = array.ndim == 3 and array.shape[2] > MOST_CHANNELS
    if not array.size or not (is_grey or (array.ndim == 4 and array.shape[3] <= MOST_CHANNELS)):
        return read_picture(array, max_pixels)
    tall = read_picture(array.reshape(-1, *array.shape[2:]), max_pixels)
    shape = *array.shape[:3], -1
    depth = tall.depth and replace(tall.depth, samples=tall.samples.reshape(shape))
    return replace(tall, frames=tall.frames.reshape(shape), depth=depth)


def require_still(picture: Picture | IndexedImage) -> None:
    if picture.display.animation:
        raise InputError(
            "regions are found in one picture or a stack of pages, "
            f"not in an animation of {len(picture.frames)} frames"
        )


def visible_voxels(frames: Array) -> Array:
    """Where frames are not fully transparent."""
    return visible_pixels(frames.reshape(-1, *frames.shape[2:])).reshape(frames.shape[:3])


def without_page_axis(volume: Array) -> Array:
    """As callers get it: a single page has no axis of pages."""
    return volume if len(volume) > 1 else volume[0]


def with_samples(picture: Picture, samples: Array) -> Picture:
    """The picture with other samples of the same depth."""
    if not picture.depth:
        return replace(picture, frames=samples)
    depth = replace(picture.depth, samples=samples)
    return Picture.from_depth(depth, picture.display, picture.file_format)
