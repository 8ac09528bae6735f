"""Write palette PNG and APNG, and walk a PNG's chunks."""

import struct
from collections.abc import Iterator
from fractions import Fraction
from typing import IO

import deflate
import numpy as np

from quantize.image.changes import changed_patch
from quantize.image.picture import Display
from quantize.kernels.native import Array
from quantize.parallel import ordered_map

SIGNATURE = b"\x89PNG\r\n\x1a\n"
TRUE_COLOR, PALETTE, TRUE_COLOR_ALPHA = 2, 3, 6
INCHES_PER_METRE = 1 / 0.0254
DEFAULT_LEVEL = 6


def encode_png(palette: Array, frames: Array, display: Display, level: int) -> bytes:
    """The smallest bit depth that holds the palette; true colour above 256 colours."""
    count, height, width = frames.shape
    is_indexed = len(palette) <= 256
    depth = bit_depth(len(palette))
    kind = PALETTE if is_indexed else TRUE_COLOR if palette.shape[1] == 3 else TRUE_COLOR_ALPHA
    parts = [
        SIGNATURE,
        chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0)),
    ]
    parts += _display_chunks(display)
    if is_indexed:
        parts.append(chunk(b"PLTE", palette[:, :3].tobytes()))
        if alphas := palette[:, 3:].tobytes().rstrip(b"\xff"):
            parts.append(chunk(b"tRNS", alphas))

    def pack_frame(number: int) -> tuple[bytes, bytes]:
        patch = changed_patch(frames[number], frames[number - 1] if number else None)
        samples = patch.indices if is_indexed else palette[patch.indices]
        box = struct.pack(">4I", *patch.indices.shape[::-1], patch.left, patch.top)
        return box, deflate.zlib_compress(scanlines(samples, depth), level)

    if display.animation:
        parts.append(chunk(b"acTL", struct.pack(">II", count, display.animation.plays)))
    for number, (box, stream) in enumerate(ordered_map(pack_frame, range(count))):
        if display.animation:
            sequence = struct.pack(">I", max(0, 2 * number - 1))
            timing = _seconds(display.animation.delays[number])
            parts.append(chunk(b"fcTL", sequence + box + timing + bytes(2)))
        if number:
            parts.append(chunk(b"fdAT", struct.pack(">I", 2 * number) + stream))
        else:
            parts.append(chunk(b"IDAT", stream))
    return b"".join([*parts, chunk(b"IEND", b"")])


def bit_depth(colors: int) -> int:
    return next((depth for depth in (1, 2, 4) if colors <= 1 << depth), 8)


def scanlines(samples: Array, depth: int) -> Array:
    """Rows of packed samples, each led by the byte that means "no filter"."""
    samples = samples.reshape(len(samples), -1)
    per_byte = 8 // depth
    rows = np.zeros((len(samples), 1 + -(-samples.shape[1] // per_byte)), np.uint8)
    for place in range(per_byte):
        part, shift = samples[:, place::per_byte], 8 - depth * (place + 1)
        rows[:, 1 : 1 + part.shape[1]] |= part * np.uint8(1 << shift) if shift else part
    return rows


def chunk(kind: bytes, body: bytes) -> bytes:
    checksum = deflate.crc32(body, deflate.crc32(kind))
    return b"".join([struct.pack(">I", len(body)), kind, body, struct.pack(">I", checksum)])


def read_chunks(stream: IO[bytes], until: bytes = b"IEND") -> Iterator[tuple[bytes, bytes]]:
    """The kind and body of each chunk before the first of the kind `until`."""
    stream.read(len(SIGNATURE))
    while len(header := stream.read(8)) == 8 and header[4:] != until:
        yield header[4:], stream.read(int.from_bytes(header[:4]))
        stream.read(4)


def _display_chunks(display: Display) -> Iterator[bytes]:
    for kind, body in display.profile.png_chunks:
        yield chunk(kind, body)
    if display.profile.icc:
        yield chunk(b"iCCP", b"icc\0\0" + deflate.zlib_compress(display.profile.icc, 9))
    if display.dpi:
        per_metre = (round(dots * INCHES_PER_METRE) for dots in display.dpi)
        yield chunk(b"pHYs", struct.pack(">IIB", *per_metre, 1))


def _seconds(milliseconds: float) -> bytes:
    """The nearest fraction of two 16-bit numbers."""
    seconds = min(Fraction(milliseconds) / 1000, Fraction(0xFFFF))
    nearest = seconds.limit_denominator(int(0xFFFF / max(seconds, Fraction(1))))
    return struct.pack(">HH", nearest.numerator, nearest.denominator)
