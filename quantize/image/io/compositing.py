"""Draw the frames of a GIF or APNG on a canvas, as browsers do."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from quantize._typing import Array

Disposal = Literal["keep", "clear", "restore"]


class Frame(NamedTuple):
    """Grey or RGB, with or without alpha: bytes, or samples as deep as the file's."""

    pixels: Array
    delay: float = 0


class Layer(NamedTuple):
    """A stored frame: RGBA that covers a rectangle of the canvas."""

    pixels: Array
    left: int
    top: int
    delay: float
    blends: bool  # or else it replaces what is there
    disposal: Disposal  # what happens to the rectangle after it has been shown


def composited(layers: Iterable[Layer], width: int, height: int, dtype: type) -> Iterator[Frame]:
    """The canvas starts clear, and is cleared to transparent whatever background is named."""
    canvas: Array = np.zeros((height, width, 4), dtype)
    for pixels, left, top, delay, blends, disposal in layers:
        shown = canvas.copy()
        window = np.s_[top : top + pixels.shape[0], left : left + pixels.shape[1]]
        below = shown[window]
        pixels = pixels[: below.shape[0], : below.shape[1]]
        if blends and below.size:
            _blend(pixels, below)
        else:
            below[:] = pixels
        if disposal != "restore":
            canvas[window] = below if disposal == "keep" else 0
        yield Frame(shown, delay)


def _blend(above: Array, below: Array) -> None:
    if above.dtype == np.uint8:
        below[:] = Image.alpha_composite(Image.fromarray(below), Image.fromarray(above))
        return
    cover = above[..., 3:] / 0xFFFF
    through = below[..., 3:] / 0xFFFF * (1 - cover)
    total = cover + through
    colors = (above[..., :3] * cover + below[..., :3] * through) / np.where(total, total, 1)
    below[:] = np.rint(np.dstack([colors, total * 0xFFFF]))
