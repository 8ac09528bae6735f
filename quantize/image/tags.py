"""Carry a picture's tags to a new file, or wipe the location from a copy of the old one."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress

from PIL import ExifTags, Image

from quantize.image import png
from quantize.image.picture import Tags

XMP_ORIENTATION = re.compile(rb'(tiff:Orientation(?:="|>))\d')
# The tags in a TIFF's first directory that say something other than how its pixels are stored.
DESCRIPTIVE_TAGS = {270, 271, 272, 305, 306, 315, 33432, ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo}
PNG_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
EMBEDDED_TAGS = re.compile(r"XML:com.adobe.xmp|Raw profile type")

TIFF_HEADER = re.compile(rb"II\*\0|MM\0\*")
TYPE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}
PLACE = (
    rb"\w*(?:GPS|Gps|Latitude|Longitude|Longtitude|Location|Sublocation|Altitude)\w*"
    rb"|City|State|ProvinceState|Country\w*"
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


def tags_of(image: Image.Image) -> Tags:
    """The tags for an upright copy of a loaded image."""
    exif = Image.Exif()
    with suppress(SyntaxError, ValueError, struct.error):
        stored = image.getexif()
        for tag in DESCRIPTIVE_TAGS & set(stored) if image.format == "TIFF" else stored:
            is_directory = tag in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)
            exif[tag] = stored.get_ifd(tag) if is_directory else stored[tag]
        if ExifTags.IFD.Interop in exif.get(ExifTags.IFD.Exif, {}):
            exif[ExifTags.IFD.Exif][ExifTags.IFD.Interop] = stored.get_ifd(ExifTags.IFD.Interop)
    exif.pop(ExifTags.Base.Orientation, None)
    texts = getattr(image, "text", {})
    return Tags(
        exif.tobytes().removeprefix(b"Exif\0\0") if exif else b"",
        XMP_ORIENTATION.sub(rb"\g<1>1", image.info.get("xmp") or b""),
        tuple((key, text.encode()) for key, text in texts.items() if not EMBEDDED_TAGS.match(key)),
    )


def without_location(content: bytes) -> bytes:
    """The same file, with its picture untouched, but no EXIF, XMP or IPTC location.

    Tags are overwritten where they lie, so no offset in any container has to change. That also
    reaches the previews and gain maps that are stored inside a photo.
    """
    if content.startswith(png.SIGNATURE):
        return _png_without_location(content)
    wiped = bytearray(content)
    for header in TIFF_HEADER.finditer(content):
        with suppress(struct.error):  # Picture data can look like a header.
            _wipe_gps(memoryview(wiped)[header.start() :])
    for start, stop in _text_locations(content):
        wiped[start:stop] = b" " * (stop - start)
    return bytes(wiped)


def _text_locations(content: bytes) -> Iterator[tuple[int, int]]:
    for packet in XMP_PACKET.finditer(content):
        yield from (match.span() for match in XMP_PLACE.finditer(content, *packet.span()))
    if b"ftyp" in content:
        yield from (match.span(1) for match in VIDEO_PLACE.finditer(content))
    # IPTC records follow the one that gives their version.
    for first in re.finditer(
        rb"\x1c\x02\0\0\x02\0[\0-\x04]|(?<=8BIM\x04\x04\0{4}..)\x1c", content, re.S
    ):
        at = first.start()
        while content[at : at + 1] == b"\x1c" and at + 5 <= len(content):
            record, kind, size = struct.unpack_from(">BBH", content, at + 1)
            at += 5 + size
            if record == 2 and kind in IPTC_PLACES and at <= len(content):
                yield at - size, at


def _wipe_gps(tiff: memoryview) -> None:
    """Zero the GPS directory of each page, and the entry that points to it."""
    order = "<" if tiff[0] == ord("I") else ">"
    seen = set()
    (directory,) = struct.unpack_from(order + "I", tiff, 4)
    while directory and directory not in seen:
        seen.add(directory)
        entries = _entries(tiff, order, directory)
        end = directory + 2 + 12 * len(entries)
        (following,) = struct.unpack_from(order + "I", tiff, end)
        for number, (tag, kind, count, gps) in enumerate(entries):
            if tag == ExifTags.IFD.GPSInfo and kind in (4, 13) and count == 1:
                fields = _entries(tiff, order, gps)
                for _, field_kind, length, place in fields:
                    if (size := TYPE_BYTES.get(field_kind, 1) * length) > 4:
                        _zero(tiff[place : place + size])
                _zero(tiff[gps : gps + 2 + 12 * len(fields)])
                at = directory + 2 + 12 * number
                tiff[at : end + 4] = bytes(tiff[at + 12 : end + 4]) + bytes(12)
                struct.pack_into(order + "H", tiff, directory, len(entries) - 1)
                break
        directory = following


def _entries(tiff: memoryview, order: str, at: int) -> list[tuple[int, ...]]:
    (count,) = struct.unpack_from(order + "H", tiff, at)
    return [struct.unpack_from(order + "HHII", tiff, at + 2 + 12 * n) for n in range(count)]


def _zero(part: memoryview) -> None:
    part[:] = bytes(len(part))


def _png_without_location(content: bytes) -> bytes:
    """PNG has checksums, and may compress its texts; those that could hold a place are dropped."""
    parts = [png.SIGNATURE]
    for kind, body in png.read_chunks(io.BytesIO(content)):
        keyword = body.partition(b"\0")[0] if kind in PNG_TEXT_CHUNKS else b""
        if not EMBEDDED_TAGS.match(keyword.decode("latin-1")) and not re.search(PLACE, keyword):
            parts.append(png.chunk(kind, without_location(body) if kind == b"eXIf" else body))
    return b"".join([*parts, png.chunk(b"IEND", b"")])
