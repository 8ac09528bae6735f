"""Write lossless WebP. Animations are joined here, since libwebp merges equal frames."""

import io
import struct
from collections.abc import Iterator

from PIL import Image

from quantize.errors import OutputError
from quantize.image.changes import changed_patch
from quantize.image.picture import Display
from quantize.kernels.native import Array
from quantize.parallel import ordered_map

MAX_SIDE = 16383
HAS_PROFILE, HAS_ALPHA, IS_ANIMATED = 0x20, 0x10, 0x02
REPLACES_PIXELS = b"\x02"


def encode_webp(palette: Array, frames: Array, display: Display, level: int) -> bytes:
    count, height, width = frames.shape
    if max(height, width) > MAX_SIDE:
        raise OutputError(f"WebP holds at most {MAX_SIDE} pixels a side")
    icc, animation = display.profile.icc, display.animation
    if not animation:
        return _still(palette[frames[0]], level, icc)

    def pack_frame(number: int) -> bytes:
        patch = changed_patch(frames[number], frames[number - 1] if number else None, align=2)
        rows, columns = patch.indices.shape
        delay = min(round(animation.delays[number]), 0xFFFFFF)
        header = _triples(patch.left // 2, patch.top // 2, columns - 1, rows - 1, delay)
        picture = dict(read_chunks(_still(palette[patch.indices], level)))[b"VP8L"]
        return chunk(b"ANMF", header + REPLACES_PIXELS + chunk(b"VP8L", picture))

    flags = IS_ANIMATED | HAS_PROFILE * bool(icc) | HAS_ALPHA * (palette.shape[1] == 4)
    return container([
        chunk(b"VP8X", struct.pack("<I", flags) + _triples(width - 1, height - 1)),
        chunk(b"ICCP", icc) if icc else b"",
        chunk(b"ANIM", struct.pack("<IH", 0, min(animation.plays, 0xFFFF))),
        *ordered_map(pack_frame, range(count)),
    ])  # fmt: skip


def container(chunks: list[bytes]) -> bytes:
    return chunk(b"RIFF", b"".join([b"WEBP", *chunks]))


def chunk(kind: bytes, body: bytes) -> bytes:
    return kind + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def read_chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 12
    while at + 8 <= len(content):
        kind, size = struct.unpack_from("<4sI", content, at)
        yield kind, content[at + 8 : at + 8 + size]
        at += 8 + size + size % 2


def _still(pixels: Array, level: int, icc: bytes | None = None) -> bytes:
    buffer = io.BytesIO()
    # For lossless WebP, quality means effort.
    effort = {"method": min(level // 2, 5), "quality": min(100, 9 * level)}
    Image.fromarray(pixels).save(buffer, "WEBP", lossless=True, icc_profile=icc, **effort)
    return buffer.getvalue()


def _triples(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)
