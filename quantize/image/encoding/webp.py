"""Write lossless WebP. Animations are joined here, since libwebp merges equal frames."""

import io
import struct
from itertools import pairwise

from PIL import Image

from quantize._typing import Array
from quantize.errors import OutputError
from quantize.image.encoding.frame_patches import changed_patch
from quantize.image.encoding.png import Coding
from quantize.image.encoding.timing import rounded_delays
from quantize.image.metadata import mark
from quantize.image.picture import Display
from quantize.running.parallel import ordered_map

MAX_SIDE = 16383
HAS_PROFILE, HAS_ALPHA, HAS_EXIF, HAS_XMP, IS_ANIMATED = 0x20, 0x10, 0x08, 0x04, 0x02
# libwebp's method and quality (which here means effort) from each of deflate's levels up. Only
# pictures with flat areas, which come with level 9, gain from a quality above 25.
EFFORTS = {1: (2, 25), 6: (3, 25), 9: (3, 63), 10: (4, 75), 12: (5, 100)}
USUAL_LEVEL = 10  # libwebp's own default
REPLACES_PIXELS = b"\x02"


def encode_webp(palette: Array, frames: Array, display: Display, coding: Coding) -> bytes:
    height, width = frames.shape[1:]
    if max(height, width) > MAX_SIDE:
        raise OutputError(f"WebP holds at most {MAX_SIDE} pixels a side")
    icc, animation = display.profile.icc, display.animation
    exif, xmp = display.tags.exif_and_xmp()
    delays = rounded_delays(animation.delays, 1) if animation else {0: 0}

    def pack_frame(numbers: tuple[int, int]) -> bytes:
        before, number = numbers
        patch = changed_patch(frames[number], frames[before] if before >= 0 else None, align=2)
        picture = _lossless_chunk(palette[patch.indices], coding.level)
        if not animation:
            return picture
        rows, columns = patch.indices.shape
        delay = min(delays[number], 0xFFFFFF)
        header = _triples(patch.left // 2, patch.top // 2, columns - 1, rows - 1, delay)
        return chunk(b"ANMF", header + REPLACES_PIXELS + picture)

    pictures = list(ordered_map(pack_frame, pairwise([-1, *delays])))
    present = {HAS_PROFILE: icc, HAS_EXIF: exif, HAS_XMP: xmp, IS_ANIMATED: animation}
    flags = sum(flag for flag, part in present.items() if part)
    if not (flags or coding.mark):
        return container(pictures)
    flags |= HAS_ALPHA * (palette.shape[1] == 4)
    return container([
        chunk(b"VP8X", struct.pack("<I", flags) + _triples(width - 1, height - 1)),
        chunk(b"ICCP", icc) if icc else b"",
        chunk(b"ANIM", struct.pack("<IH", 0, min(animation.plays, 0xFFFF))) if animation else b"",
        *pictures,
        chunk(b"EXIF", exif) if exif else b"",
        chunk(b"XMP ", xmp) if xmp else b"",
        chunk(mark.CHUNK, coding.mark) if coding.mark else b"",
    ])  # fmt: skip


def container(chunks: list[bytes]) -> bytes:
    return chunk(b"RIFF", b"".join([b"WEBP", *chunks]))


def chunk(kind: bytes, body: bytes) -> bytes:
    return kind + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def _lossless_chunk(pixels: Array, level: int) -> bytes:
    buffer = io.BytesIO()
    method, quality = EFFORTS[max(known for known in EFFORTS if known <= level)]
    Image.fromarray(pixels).save(buffer, "WEBP", lossless=True, method=method, quality=quality)
    return buffer.getvalue()[len(container([])) :]


def _triples(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)
