import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from quantize.image.encoding import png
from quantize.image.io.read import read_picture

GREY, RGB, GREY_ALPHA, RGBA = 0, 2, 4, 6
CHANNELS = {GREY: 1, RGB: 3, GREY_ALPHA: 2, RGBA: 4}
LAYOUTS = [
    (GREY, 1),
    (GREY, 2),
    (GREY, 4),
    *((kind, bits) for kind in CHANNELS for bits in (8, 16)),
]
# The first row and column of each interlaced pass, and the steps between its rows and columns.
PASSES = [
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
]


def packed(samples, depth, interlaced):
    parts = (
        [samples[y::down, x::across] for y, x, down, across in PASSES] if interlaced else [samples]
    )
    parts = [part.astype(">u2" if depth == 16 else "u1").view(np.uint8) for part in parts]
    return zlib.compress(b"".join(png.scanlines(part, min(depth, 8)).tobytes() for part in parts))


def png_file(frames, kind, depth, interlaced, key):
    count, height, width = frames.shape[:3]
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, interlaced))]
    if key is not None:
        chunks.append((b"tRNS", key.astype(">u2").tobytes()))
    if count > 1:
        chunks.append((b"acTL", struct.pack(">II", count, 0)))
    for number, frame in enumerate(frames):
        if count > 1:
            control = (max(0, 2 * number - 1), width, height, 0, 0, 1, 10, 0, 0)
            chunks.append((b"fcTL", struct.pack(">5I2H2B", *control)))
        data = packed(frame, depth, interlaced)
        chunks.append(
            (b"fdAT", struct.pack(">I", 2 * number) + data) if number else (b"IDAT", data)
        )
    return png.SIGNATURE + b"".join(png.chunk(*parts) for parts in [*chunks, (b"IEND", b"")])


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("kind", "depth"), LAYOUTS)
def test_every_layout_keeps_its_shades_and_transparency(kind, depth, interlaced, count):
    random, top = np.random.default_rng(0), 2**depth - 1
    colors = random.integers(1, top + 1, (4, CHANNELS[kind]))
    colors[1] = colors[0] ^ 1  # At 16 bits, only the low bytes tell it from the key.
    frames = colors[random.integers(0, 4, (count, 9, 11))]
    key = colors[0] if kind in (GREY, RGB) else None
    shades = frames * 255 / top
    alpha = shades[..., -1] if key is None else 255 * (frames != key).any(axis=3)
    color = shades[..., [0, 1, 2] if kind in (RGB, RGBA) else [0, 0, 0]]

    content = png_file(frames, kind, depth, interlaced, key)
    for source in (content, Image.open(io.BytesIO(content))):
        read = read_picture(source).frames
        np.testing.assert_allclose(read[..., 3], alpha, atol=int(key is None))
        np.testing.assert_allclose(read[..., :3], color, atol=1)
