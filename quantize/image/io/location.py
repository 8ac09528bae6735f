"""Wipe the location from a copy of a picture's file."""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

from PIL import ExifTags

from quantize.image.encoding import png
from quantize.image.io.tags import EMBEDDED_TAGS

PNG_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
MOST_TEXT_BYTES = 1 << 24
IPTC_TAG = 33723
# IPTC records start a PNG profile or a Photoshop resource, or follow the record of their version.
IPTC_START = re.compile(
    rb"\A\x1c|\x1c\x02\0\0\x02\0[\0-\x04]|(?<=8BIM\x04\x04\0{4}..)\x1c", re.DOTALL
)
TIFF_HEADER = re.compile(rb"II\*\0|MM\0\*|II\+\0\x08\0\0\0|MM\0\+\0\x08\0\0")
TYPE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}
PLACE = (
    rb"\w*(?:GPS|Gps|Latitude|Longitude|Longtitude|Location|Sublocation|Altitude)\w*"
    rb"|City|State|ProvinceState|Country\w*|[Cc]overage"
)
# An XMP attribute or element. It is UTF-8, so a match cannot run over a JPEG marker.
XMP_PLACE = re.compile(
    rb"""\s[\w-]{1,40}:(?:%s)\s*=\s*(?:"[^"\xff]*"|'[^'\xff]*')"""
    rb"|<([\w-]{1,40}:(?:%s))(?:\s[^<>\xff]*)?(?<!/)>[^\xff]{0,20000}?</\1>" % (PLACE, PLACE)
)
XMP_PACKET = re.compile(rb"<rdf:RDF.*?(?:</rdf:RDF>|\Z)", re.DOTALL)
IPTC_PLACES = (26, 27, 90, 92, 95, 100, 101)
# ISO 6709 coordinates in the video that follows a motion photo.
VIDEO_PLACE = re.compile(rb"(?:\xa9xyz....|data\0{3}\x01....)([+-][\d.]+[+-][\d.+-]+)/", re.DOTALL)


def without_location(content: bytes) -> bytes:
    """The same file, with its picture untouched, but no EXIF, XMP or IPTC location.

    Tags are overwritten where they lie, so no offset in any container has to change. That also
    reaches the previews and gain maps that are stored inside a photo.
    """
    if content.startswith(png.SIGNATURE):
        return _png_without_location(content)
    wiped = bytearray(content)
    for header in TIFF_HEADER.finditer(content):
        with suppress(struct.error, OverflowError):  # Picture data can look like a header.
            _Tiff(memoryview(wiped)[header.start() :]).wipe()
    for start, stop in _text_locations(content):
        wiped[start:stop] = b" " * (stop - start)
    return bytes(wiped)


def _text_locations(content: bytes) -> Iterator[tuple[int, int]]:
    for packet in XMP_PACKET.finditer(content):
        yield from (match.span() for match in XMP_PLACE.finditer(content, *packet.span()))
    if b"ftyp" in content:
        yield from (match.span(1) for match in VIDEO_PLACE.finditer(content))
    for first in IPTC_START.finditer(content):
        yield from _iptc_locations(content, first.start())


def _iptc_locations(content: bytes | memoryview, at: int) -> Iterator[tuple[int, int]]:
    while content[at : at + 1] == b"\x1c" and at + 5 <= len(content):
        record, kind, size = struct.unpack_from(">BBH", content, at + 1)
        at += 5 + size
        if record == 2 and kind in IPTC_PLACES and at <= len(content):
            yield at - size, at


class _Tiff:
    """The directories of a TIFF or a BigTIFF, which is also the form of EXIF."""

    def __init__(self, content: memoryview) -> None:
        order = "<" if content[0] == ord("I") else ">"
        is_big = b"+" in bytes(content[2:4])
        count, offset = "QQ" if is_big else "HI"
        self._content = content
        self._count, self._offset = struct.Struct(order + count), struct.Struct(order + offset)
        self._entry = struct.Struct(f"{order}HH{offset}{offset}")
        # A four-byte offset stands at the start of an eight-byte field.
        self._shift = 32 * (is_big and order == ">")

    def wipe(self) -> None:
        """Blank each page's IPTC places, its GPS directory, and the entry that points to that."""
        content = self._content
        step = self._entry.size
        seen = set()
        (directory,) = self._offset.unpack_from(content, self._offset.size)
        while directory and directory not in seen:
            seen.add(directory)
            entries = self._entries(directory)
            first = directory + self._count.size
            (following,) = self._offset.unpack_from(content, first + step * len(entries))
            end = first + step * len(entries) + self._offset.size
            for place in (place for tag, _, _, place in entries if tag == IPTC_TAG):
                for start, stop in _iptc_locations(content, place):
                    content[start:stop] = b" " * (stop - start)
            for number, (tag, kind, count, place) in enumerate(entries):
                if tag == ExifTags.IFD.GPSInfo and kind in (4, 13, 16, 18) and count == 1:
                    self._zero_directory(place >> self._shift * (kind < 16))
                    at = first + step * number
                    content[at:end] = bytes(content[at + step : end]) + bytes(step)
                    self._count.pack_into(content, directory, len(entries) - 1)
                    break
            directory = following

    def _entries(self, at: int) -> list[tuple[int, ...]]:
        (count,) = self._count.unpack_from(self._content, at)
        first, step = at + self._count.size, self._entry.size
        return [self._entry.unpack_from(self._content, first + step * n) for n in range(count)]

    def _zero_directory(self, at: int) -> None:
        fields = self._entries(at)
        values = [(place, TYPE_BYTES.get(kind, 1) * count) for _, kind, count, place in fields]
        for place, size in [*values, (at, self._count.size + self._entry.size * len(fields))]:
            if size > self._offset.size or place == at:  # Smaller values lie in their entries.
                part = self._content[place : place + size]
                part[:] = bytes(len(part))


def _png_without_location(content: bytes) -> bytes:
    """PNG has checksums, and may compress its texts, so its chunks are written anew."""
    parts = [png.SIGNATURE]
    for kind, body in png.read_chunks(io.BytesIO(content)):
        if kind in PNG_TEXT_CHUNKS:
            with suppress(ValueError, zlib.error):  # A text that cannot be searched is dropped.
                parts.append(_text_chunk_without_location(kind, body))
        else:
            parts.append(png.chunk(kind, without_location(body) if kind == b"eXIf" else body))
    return b"".join([*parts, png.chunk(b"IEND", b"")])


def _text_chunk_without_location(kind: bytes, body: bytes) -> bytes:
    keyword, _, text = body.partition(b"\0")
    if not EMBEDDED_TAGS.match(keyword.decode("latin-1")):
        return b"" if re.search(PLACE, keyword) else png.chunk(kind, body)
    is_packed = kind == b"zTXt" or (kind == b"iTXt" and text[:1] == b"\1")
    text = text[2:].split(b"\0", 2)[-1] if kind == b"iTXt" else text[is_packed:]
    if is_packed:
        text = zlib.decompressobj().decompress(text, MOST_TEXT_BYTES)
    # ImageMagick's profiles are a name and a length, then hexadecimal digits.
    is_profile = keyword.startswith(b"Raw")
    tags = bytes.fromhex(text.split(None, 2)[-1].decode()) if is_profile else text
    wiped = without_location(tags)
    if wiped == tags and len(text) < MOST_TEXT_BYTES:
        return png.chunk(kind, body)
    if is_profile:
        return b""
    stored = b"\1\0\0\0" + zlib.compress(wiped, 9) if is_packed else bytes(4) + wiped
    return png.chunk(b"iTXt", keyword + b"\0" + stored)
