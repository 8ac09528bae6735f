"""The frames of a GIF. Pillow paints areas that browsers leave clear, so it only unpacks them."""

import io
import struct
from collections.abc import Iterator

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.image.containers import gif
from quantize.image.io.compositing import Disposal, Frame, Layer, composited

# The standard names 3 for restoring; browsers take 4 too, which old programs wrote.
DISPOSALS: dict[int, Disposal] = {2: "clear", 3: "restore", 4: "restore"}
NO_CONTROL = gif.CONTROL + bytes(6)
GREYS = np.arange(256, dtype=np.uint8).repeat(3).tobytes()


def gif_frames(content: bytes, size: tuple[int, int]) -> Iterator[Frame]:
    return composited(_layers(content), *size, np.uint8)


def _layers(content: bytes) -> Iterator[Layer]:
    shared = gif.screen_of(content)[gif.SCREEN_BYTES :]
    control = NO_CONTROL
    for block in gif.blocks(content):
        if block.startswith(gif.CONTROL) and len(block) >= len(NO_CONTROL):
            control = block
        elif block.startswith(gif.IMAGE):
            flags, hundredths, clear = struct.unpack_from("<BHB", control, 3)
            own = block[gif.DESCRIPTOR_BYTES :][: gif.table_bytes(block[gif.DESCRIPTOR_BYTES - 1])]
            palette = np.full((256, 4), 255, np.uint8)
            table = (own or shared or GREYS).ljust(len(GREYS), b"\0")
            palette[:, :3] = np.frombuffer(table, np.uint8).reshape(256, 3)
            if flags & 1:
                palette[clear] = 0
            left, top = struct.unpack_from("<HH", block, 1)
            disposal = DISPOSALS.get(flags >> 2 & 7, "keep")
            pixels = palette.take(_indices(block), axis=0)
            yield Layer(pixels, left, top, 10.0 * hundredths, bool(flags & 1), disposal)
            control = NO_CONTROL


def _indices(image_block: bytes) -> Array:
    """Decode an image as the only frame of a GIF of its own size."""
    size = image_block[5:9]
    if not all(struct.unpack("<HH", size)):
        return np.zeros((0, 0), np.uint8)
    alone = b"GIF89a" + size + bytes(3) + gif.IMAGE + bytes(4) + image_block[5:] + gif.TRAILER
    return np.asarray(Image.open(io.BytesIO(alone), formats=["GIF"]))
