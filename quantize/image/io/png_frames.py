"""The frames of a PNG or APNG as a viewer shows them, in every release of Pillow."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.image.encoding.png import read_chunks
from quantize.image.io.samples import image_to_color

CLEAR, RESTORE = 1, 2  # What happens to a frame's rectangle after it has been shown.
REPLACE, BLEND = 0, 1
DEPTH_IN_HEADER = 8
# Pillow brings these samples to 8 bits, so its transparent colour cannot be relied on.
RESCALED = (("1", 1), ("L", 2), ("L", 4), ("RGB", 16))


def png_frames(image: Any, numbers: list[int]) -> Iterator[Image.Image]:
    frames = _with_color_key(image, numbers)
    return _blended(image, frames) if image.is_animated else frames


def _unblended(image: Any, numbers: list[int]) -> Iterator[Any]:
    for number in numbers:
        if image.is_animated:
            image.seek(number)
            image.blend_op = REPLACE
            image.decoderconfig = ()  # Before 13.1 it grows with each interlaced frame.
        yield image


def _with_color_key(image: Any, numbers: list[int]) -> Iterator[Image.Image]:
    """Make transparent exactly the samples that equal the file's own key."""
    frames = _unblended(image, numbers)
    if not image.tile or "transparency" not in image.info:
        return frames
    image.fp.seek(0)
    chunks = dict(read_chunks(image.fp, b"IDAT"))
    depth = chunks[b"IHDR"][DEPTH_IN_HEADER]
    if (image.mode, depth) not in RESCALED or b"tRNS" not in chunks:
        return frames
    key = np.frombuffer(chunks[b"tRNS"], ">u2", len(image.mode)).astype(int)
    if image.mode != "RGB":
        shade = key * 255 // (2**depth - 1)
        greys = (np.asarray(frame.convert("L")) for frame in frames)
        return (_with_alpha(grey, grey != shade) for grey in greys)
    image.fp.seek(0)
    twin = Image.open(io.BytesIO(image.fp.read()))
    return (
        _with_alpha(high, ((np.asarray(high) != key >> 8) | (_low_bytes(low) != key & 255)).any(2))
        for high, low in zip(frames, _unblended(twin, numbers), strict=True)
    )


def _low_bytes(frame: Any) -> Array:
    """Reading the samples in the wrong byte order keeps the half that Pillow drops."""
    tile = frame.tile[0]
    swapped = "RGB;16L" if isinstance(tile.args, str) else ("RGB;16L", *tile.args[1:])
    frame.tile = [tile._replace(args=swapped)]
    return np.asarray(frame)


def _with_alpha(frame: Any, visible: Array) -> Image.Image:
    return Image.fromarray(np.dstack([frame, visible * np.uint8(255)]))


def _blended(image: Any, frames: Iterator[Image.Image]) -> Iterator[Image.Image]:
    """Pillow blends translucent frames wrongly, so that is done here."""
    canvas = Image.new("RGBA", image.size)
    for frame in frames:
        box, before = image.info["bbox"], canvas.copy()
        patch = Image.fromarray(image_to_color(frame.crop(box), None, {})).convert("RGBA")
        if image.info["blend"] == BLEND:
            canvas.alpha_composite(patch, box[:2])
        else:
            canvas.paste(patch, box)
        canvas.info["duration"] = image.info["duration"]
        yield canvas
        if image.info["disposal"] == CLEAR:
            canvas.paste((0, 0, 0, 0), box)
        elif image.info["disposal"] == RESTORE:
            canvas = before
