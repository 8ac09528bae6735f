"""Write PNG and APNG, and walk a PNG's chunks."""

import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import IO, NamedTuple

import deflate
import numpy as np

from quantize._typing import Array
from quantize.image.encoding.frame_patches import changed_patch, clear_index
from quantize.image.metadata import mark
from quantize.image.picture import Display
from quantize.kernels.compressing.filters import BY_ENTROPY, NO_FILTER, PAETH, filter_rows
from quantize.running.parallel import ordered_map, spans

SIGNATURE = b"\x89PNG\r\n\x1a\n"
XMP_KEYWORD = "XML:com.adobe.xmp"
GREY, TRUE_COLOR, PALETTE, HAS_ALPHA = 0, 2, 3, 4
INCHES_PER_METRE = 1 / 0.0254
STRIP_ROWS = 64
# Chooses each row's filter by what its bytes cost in a code for the whole picture, as deflate's is.
BY_COST = -1


@dataclass(frozen=True)
class Coding:
    """Choices that change a file's bytes but not its picture."""

    level: int = 6  # how hard the lossless coder tries, from 1 to 12
    row_filter: int = NO_FILTER
    whole_bytes: bool = False  # 8 bits an index, even where fewer would do
    direct: bool = False  # grey or true colour, even where a palette would do
    mark: bytes = b""  # see metadata/mark.py


class Storage(NamedTuple):
    """How a PNG holds its pixels."""

    kind: int
    depth: int
    samples: Array | None  # the bytes of each colour; None if indices are stored
    chunks: bytes = b""


def encode_png(palette: Array, frames: Array, display: Display, coding: Coding) -> bytes:
    """The smallest bit depth that holds the palette; true colour above 256 colours."""
    count, height, width = frames.shape
    if coding.direct:
        storage = _fewest_samples(palette, may_be_grey=not display.profile.icc)
    elif len(palette) > 256:
        storage = Storage(TRUE_COLOR + HAS_ALPHA * (palette.shape[1] == 4), 8, palette)
    else:
        depth = 8 if coding.whole_bytes else bit_depth(len(palette))
        if count > 1 and clear_index(palette) is None and len(palette) < 1 << depth:
            opaque = np.pad(palette, [(0, 0), (0, 4 - palette.shape[1])], constant_values=255)
            palette = np.pad(opaque, [(0, 1), (0, 0)])  # Lets frames skip what does not change.
        alphas = palette[:, 3:].tobytes().rstrip(b"\xff")
        tables = chunk(b"PLTE", palette[:, :3].tobytes()) + (alphas and chunk(b"tRNS", alphas))
        storage = Storage(PALETTE, depth, None, tables)
    header = struct.pack(">IIBBBBB", width, height, storage.depth, storage.kind, 0, 0, 0)
    parts = [SIGNATURE, chunk(b"IHDR", header), *_display_chunks(display), storage.chunks]
    if display.animation:
        parts.append(chunk(b"acTL", struct.pack(">II", count, display.animation.plays)))

    pack = partial(_packed_frame, palette, frames, storage, coding)
    for number, (box, blend, stream) in enumerate(ordered_map(pack, range(count))):
        if display.animation:
            sequence = struct.pack(">I", max(0, 2 * number - 1))
            timing = _seconds(display.animation.delays[number])
            parts.append(chunk(b"fcTL", sequence + box + timing + bytes([0, blend])))
        if number:
            parts.append(chunk(b"fdAT", struct.pack(">I", 2 * number) + stream))
        else:
            parts.append(chunk(b"IDAT", stream))
    return b"".join([*parts, coding.mark and chunk(mark.CHUNK, coding.mark), chunk(b"IEND", b"")])


def _fewest_samples(palette: Array, may_be_grey: bool) -> Storage:
    """Without the channels and bits that these colours do not need. Only bytes may have alpha."""
    is_grey = may_be_grey and bool((palette[:, 1:3] == palette[:, :1]).all())
    kind, samples = (GREY, palette[:, :1]) if is_grey else (TRUE_COLOR, palette[:, :3])
    if palette.dtype == np.uint16:
        return Storage(kind, 16, samples.astype(">u2", order="C").view(np.uint8))
    see_through = np.flatnonzero(palette[:, 3:] < 255)
    if len(see_through):
        key = samples[see_through[0]]
        # One clear colour can be named instead, unless an opaque one is the same.
        if len(see_through) > 1 or palette[see_through[0], 3] or (samples == key).all(1).sum() > 1:
            return Storage(kind + HAS_ALPHA, 8, np.hstack([samples, palette[:, 3:]]))
        return Storage(kind, 8, samples.copy(), chunk(b"tRNS", key.astype(">u2").tobytes()))
    depths = (
        depth for depth in (1, 2, 4) if is_grey and not (samples % (255 // (2**depth - 1))).any()
    )
    depth = next(depths, 8)
    return Storage(kind, depth, samples >> 8 - depth)


def _packed_frame(
    palette: Array, frames: Array, storage: Storage, coding: Coding, number: int
) -> tuple[bytes, bool, bytes]:
    """A frame's rectangle, whether it is blended over the last frame, and its zlib stream."""
    patch = changed_patch(frames[number], frames[number - 1] if number else None)
    box = struct.pack(">4I", *patch.indices.shape[::-1], patch.left, patch.top)
    if len(palette) > 256 and not coding.direct:
        # A strip at a time, because true colour is three or four times the size of the indices.
        packer = zlib.compressobj(4)
        strips = spans(len(patch.indices), STRIP_ROWS)
        rows = (scanlines(palette.take(patch.indices[strip], axis=0), 8) for strip in strips)
        return box, False, b"".join(packer.compress(row.data) for row in rows) + packer.flush()
    choices = [(False, patch.indices)]
    clear = clear_index(palette)
    if number and clear is not None and (palette[patch.indices[patch.changed], 3] == 255).all():
        choices.append((True, patch.see_through(clear)))
    streams = [(blend, _deflated(indices, storage, coding)) for blend, indices in choices]
    return box, *min(streams, key=lambda stream: len(stream[1]))


def _deflated(indices: Array, storage: Storage, coding: Coding) -> bytes:
    samples = indices if storage.samples is None else storage.samples.take(indices, axis=0)
    rows = scanlines(samples, min(storage.depth, 8))
    if coding.row_filter:
        step = 1 if storage.samples is None else storage.samples.shape[1]
        rows = _filtered(rows, step, coding.row_filter)
    return deflate.zlib_compress(rows, coding.level)


def _filtered(rows: Array, step: int, rule: int) -> Array:
    """`step` is the bytes of a pixel."""
    counts = np.arange(rows.shape[1] + 1)
    gains = (16 * counts * np.log2(np.maximum(counts, 1))).astype(np.int64)
    unfiltered, seen = np.pad(rows[:, 1:], [(1, 0), (step, 0)]), np.zeros(257 * 256, np.int32)
    filter_rows(unfiltered, step, BY_ENTROPY if rule == BY_COST else rule, seen, gains, rows)
    if rule == BY_COST:
        strips = spans(len(rows), STRIP_ROWS)
        found = 1 + sum(np.bincount(rows[strip].ravel(), minlength=256) for strip in strips)
        costs = (16 * np.log2(rows.size / found)).astype(np.int16)
        for strip in strips:
            part = unfiltered[strip.start : strip.stop + 1]
            choices = np.empty((PAETH + 1, *rows[strip].shape), np.uint8)
            for kind, choice in enumerate(choices):
                filter_rows(part, step, kind, seen, gains, choice)
            rows[strip] = choices[
                costs[choices].sum(axis=2).argmin(axis=0), range(choices.shape[1])
            ]
    return rows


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
    if display.tags.exif:
        yield chunk(b"eXIf", display.tags.exif)
    yield from (text_chunk(*text) for text in display.tags.all_texts())
    if display.tags.xmp:
        yield chunk(b"iTXt", XMP_KEYWORD.encode() + bytes(5) + display.tags.xmp)


def text_chunk(keyword: str, text: str) -> bytes:
    """The plain kind of text, which every reader knows, if its Latin-1 is enough."""
    name = keyword.encode("latin-1")
    if re.fullmatch("[\x01-\xff]*", text):
        return chunk(b"tEXt", name + b"\0" + text.encode("latin-1"))
    return chunk(b"iTXt", name + bytes(5) + text.encode())


def _seconds(milliseconds: float) -> bytes:
    """The nearest fraction of two 16-bit numbers."""
    seconds = min(Fraction(milliseconds) / 1000, Fraction(0xFFFF))
    nearest = seconds.limit_denominator(int(0xFFFF / max(seconds, Fraction(1))))
    return struct.pack(">HH", nearest.numerator, nearest.denominator)
