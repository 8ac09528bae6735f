"""The frames of an APNG or a 16-bit PNG. Pillow holds neither deep colour nor a clear canvas."""

import io
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.image.encoding import png
from quantize.image.io.compositing import Disposal, Frame, Layer, composited
from quantize.image.io.deep_frames import decode_deep_png

DEPTH_IN_FILE = 24
DISPOSALS: tuple[Disposal, ...] = ("keep", "clear", "restore")
TAG_CHUNKS = (b"tEXt", b"zTXt", b"iTXt", b"eXIf")
SEQUENCE_BYTES = 4


def png_frames(content: bytes, count: int) -> Iterator[Frame]:
    """`count` is what the header promises, without a still picture for old viewers."""
    chunks = list(png.read_chunks(io.BytesIO(content)))
    header = dict(chunks)[b"IHDR"]
    tables = [(kind, body) for kind, body in chunks if kind in (b"PLTE", b"tRNS")]
    width, height = struct.unpack(">II", header[:8])
    is_deep = content[DEPTH_IN_FILE] == 16

    def decode(size: bytes, data: list[bytes]) -> Array:
        still = _file([(b"IHDR", size + header[8:]), *tables, (b"IDAT", b"".join(data))])
        if is_deep:
            return decode_deep_png(still, dict(tables).get(b"tRNS", b""))
        return np.asarray(Image.open(io.BytesIO(still), formats=["PNG"]).convert("RGBA"))

    def layer(control: bytes, data: list[bytes]) -> Layer:
        fields = struct.unpack_from(">4I2H2B", control, SEQUENCE_BYTES)
        columns, rows, left, top, time, per_second, disposal, blends = fields
        if left + columns > width or top + rows > height:
            raise ValueError("a frame lies outside the picture")
        delay = time / (per_second or 100) * 1000
        pixels = _as_rgba(decode(control[4:12], data))
        return Layer(pixels, left, top, delay, bool(blends), DISPOSALS[disposal])

    stored: list[tuple[bytes, list[bytes]]] = [(b"", [])]
    for kind, body in chunks:
        if kind == b"fcTL":
            stored.append((body, []))
        elif kind in (b"IDAT", b"fdAT"):
            stored[-1][1].append(body[SEQUENCE_BYTES:] if kind == b"fdAT" else body)
    if not count:
        return iter([Frame(decode(header[:8], [body for kind, body in chunks if kind == b"IDAT"]))])
    if len(stored) <= count:
        raise EOFError("frames are missing")
    layers = (layer(*frame) for frame in stored[1 : count + 1])
    return composited(layers, width, height, np.uint16 if is_deep else np.uint8)


def png_tags(content: bytes) -> dict[Any, Any]:
    """Pillow's `info` on the tags. It finds those behind the pixels only by decoding them."""
    pixel = io.BytesIO()
    Image.new("1", (1, 1)).save(pixel, "PNG")
    pixel.seek(0)
    tags = (chunk for chunk in png.read_chunks(io.BytesIO(content)) if chunk[0] in TAG_CHUNKS)
    image = Image.open(io.BytesIO(_file([*png.read_chunks(pixel), *tags])), formats=["PNG"])
    image.load()
    return image.info


def _file(chunks: list[tuple[bytes, bytes]]) -> bytes:
    return png.SIGNATURE + b"".join(png.chunk(*chunk) for chunk in [*chunks, (b"IEND", b"")])


def _as_rgba(pixels: Array) -> Array:
    if pixels.shape[2] % 2:
        pixels = np.pad(pixels, [(0, 0), (0, 0), (0, 1)], constant_values=0xFFFF)
    return pixels if pixels.shape[2] == 4 else pixels[..., [0, 0, 0, 1]].copy()
