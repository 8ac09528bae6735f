"""Copy a JPEG, with the further pictures that its MPF index lists and no other trailer."""

import re
import struct
from collections.abc import Iterator

from quantize.image.containers.tiff import Tiff
from quantize.image.copying import allowed

START, END, SCAN, COMMENT = b"\xff\xd8", b"\xff\xd9", b"\xff\xda", b"\xff\xfe"
APP0, APP1, APP2, APP10, APP13, APP14 = (bytes([0xFF, 0xE0 + n]) for n in (0, 1, 2, 10, 13, 14))
# Within a scan, 0xFF is followed by a zero or by a restart marker.
MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")
XMP, PHOTOSHOP, MPF = b"http://ns.adobe.com/xap/1.0/\0", b"Photoshop 3.0\0", b"MPF\0"
# The colour profile, and the two binary descriptions of a gain map.
WHOLE = ((APP2, b"ICC_PROFILE\0"), (APP2, b"urn:iso:std:iso:ts:21496:-1\0"), (APP10, b"AROT\0"))
JFIF_BYTES, ADOBE_BYTES, SEGMENT_HEADER = 12, 12, 4
# The index of the pictures, and how each lies in a panorama or stereo pair.
MPF_TAGS = {0xB000, 0xB001, 0xB002, 0xB101, *range(0xB201, 0xB207)}
MPF_INDEX, MPF_ENTRY = 0xB002, "IIIHH"
GAIN_MAP_DIRECTORY = (
    '<Container:Directory xmlns:Container="http://ns.google.com/photos/1.0/container/" '
    'xmlns:Item="http://ns.google.com/photos/1.0/container/item/"><rdf:Seq>'
    '<rdf:li rdf:parseType="Resource">'
    '<Container:Item Item:Semantic="Primary" Item:Mime="image/jpeg"/></rdf:li>'
    '<rdf:li rdf:parseType="Resource">'
    '<Container:Item Item:Semantic="GainMap" Item:Mime="image/jpeg" Item:Length="{}"/></rdf:li>'
    "</rdf:Seq></Container:Directory>"
)


def copy_jpeg(content: bytes) -> bytes:
    segments = list(_segments(content))
    for number, (marker, body, start) in enumerate(segments):
        if marker == APP2 and body.startswith(MPF):
            before, after = segments[:number], segments[number + 1 :]
            return _with_pictures(content[start + len(MPF) :], body[len(MPF) :], before, after)
    return START + _allowed(segments)


def is_one_picture(content: bytes) -> bool:
    """Whether nothing follows the first picture, such as a gain map or a video."""
    *_, (_, _, end) = _segments(content)
    return len(content.rstrip(b"\0")) <= end + len(END)


Segment = tuple[bytes, bytes, int]  # a marker, its body, and where that starts


def _segments(content: bytes) -> Iterator[Segment]:
    """Those of the first picture. The coded data of a scan comes with an empty marker."""
    at = len(START)
    while (found := MARKER.search(content, at)) and found[0] != END:
        start = found.start() + SEGMENT_HEADER
        at = max(start, found.end() + int.from_bytes(content[found.end() : start]))
        yield found[0], content[start:at], start
        if found[0] == SCAN:
            stop = following.start() if (following := MARKER.search(content, at)) else len(content)
            yield b"", content[at:stop], at
            at = stop
    yield b"", END, at


def _allowed(segments: list[Segment], extra_xmp: str = "") -> bytes:
    parts = []
    for marker, body, _ in segments:
        kept = _allowed_body(marker, body, extra_xmp) if marker >= APP0 else body
        parts.append(_segment(marker, kept) if marker and kept else kept)
    return b"".join(parts)


def _allowed_body(marker: bytes, body: bytes, extra_xmp: str) -> bytes:
    if marker == APP0 and body.startswith(b"JFIF\0"):
        return body[:JFIF_BYTES] + bytes(2)  # a thumbnail of no size
    if marker == APP1 and body.startswith(allowed.EXIF_HEADER):
        return allowed.allowed_exif(body)
    if marker == APP1 and body.startswith(XMP):
        extra = extra_xmp * (b"hdrgm:Version" in body)
        return _named(XMP, allowed.allowed_xmp(body[len(XMP) :], extra))
    if marker == APP2 and body.startswith(MPF):
        tiff = Tiff(body[len(MPF) :])
        return MPF + tiff.written(list(tiff.directories(MPF_TAGS)))
    if marker == APP13 and body.startswith(PHOTOSHOP):
        return _named(PHOTOSHOP, allowed.allowed_resources(body))
    if marker == APP14 and body.startswith(b"Adobe"):
        return body[:ADOBE_BYTES]
    if marker == COMMENT:
        return allowed.allowed_comment(body)
    return body if any(marker == own and body.startswith(name) for own, name in WHOLE) else b""


def _with_pictures(rest: bytes, block: bytes, before: list[Segment], after: list[Segment]) -> bytes:
    """Copy each picture, and mend the index. Its offsets count from `block`, as `rest` does."""
    try:
        tiff = Tiff(block)
        directories = list(tiff.directories(MPF_TAGS))
        index, entry = directories[0].entries[MPF_INDEX], struct.Struct(tiff.order + MPF_ENTRY)
        first, *others = entry.iter_unpack(index.value)
    except (LookupError, ValueError, struct.error):
        others = []
    stored = [
        rest[offset : offset + size]
        for _, size, offset, *_ in others
        if rest.startswith(START, offset)
    ]
    # Editors often leave the index behind when they drop the pictures.
    if not stored or len(stored) < len(others) or sum(map(len, stored)) > len(rest):
        return START + _allowed(before + after)
    pictures = [START + _allowed(list(_segments(picture))) for picture in stored]
    extra = GAIN_MAP_DIRECTORY.format(len(pictures[0])) * (b"hdrgm:" in pictures[0])
    head, tail = START + _allowed(before, extra), _allowed(after, extra)
    offset = len(tiff.written(directories)) + len(tail)
    entries = [entry.pack(first[0], len(head) + SEGMENT_HEADER + len(MPF) + offset, 0, *first[3:])]
    for (kind, _, _, *dependents), picture in zip(others, pictures, strict=True):
        entries.append(entry.pack(kind, len(picture), offset, *dependents))
        offset += len(picture)
    directories[0].entries[MPF_INDEX] = index._replace(value=b"".join(entries))
    return b"".join([head, _segment(APP2, MPF + tiff.written(directories)), tail, *pictures])


def _segment(marker: bytes, body: bytes) -> bytes:
    return marker + struct.pack(">H", len(body) + 2) + body


def _named(name: bytes, body: bytes) -> bytes:
    return body and name + body
