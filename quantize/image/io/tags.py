"""Read the tags that go to a new file: the credit, and on request all others."""

import re
import struct
from contextlib import suppress
from typing import Any

from PIL import ExifTags, Image, TiffTags

from quantize.image.containers import gif, netpbm
from quantize.image.metadata.credit import EXIF_FIELDS, decoded, read_credit
from quantize.image.metadata.iptc import IPTC_RESOURCE
from quantize.image.picture import Tags

XMP_ORIENTATION = re.compile(rb'(tiff:Orientation(?:="|>))\d')
# The tags in a TIFF's first directory that say something other than how its pixels are stored.
DESCRIPTIVE_TAGS = {270, 271, 272, 305, 306, 315, 33432, ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo}
EMBEDDED_TAGS = re.compile(r"XML:com.adobe.xmp|Raw profile type")
IPTC_TAG, PHOTOSHOP_TAG = 33723, 34377
DAMAGED_EXIF = SyntaxError, ValueError, struct.error


def tags_of(image: Any, content: bytes, keep_all: bool) -> Tags:
    """The tags for an upright copy of an image. `content` is its file, if that is at hand."""
    notes = {key: text for key, text in image.info.items() if isinstance(key, str)}
    texts = [
        (key, text)
        for key, text in notes.items()
        if image.format in ("PNG", None) and isinstance(text, str) and not EMBEDDED_TAGS.match(key)
    ]
    texts += [("Comment", decoded(comment)) for comment in _comments(image, content)]
    packet = notes.get("xmp") or raw_profile(notes.get("Raw profile type xmp", ""))
    if image.format == "GIF" and gif.XMP in content:
        packet = b"".join(map(gif.xmp_of, gif.blocks(content)))
    packet = packet.encode() if isinstance(packet, str) else packet
    exif: dict[int, Any] = {}
    with suppress(*DAMAGED_EXIF):  # Viewers ignore damaged tags too.
        stored = exif_of(image)
        exif = {tag: stored[tag] for tag in EXIF_FIELDS if tag in stored}
    credit = read_credit(texts, exif, packet, iptc_of(image))
    if not keep_all:
        return Tags(credit)
    return Tags(credit, _upright_exif(image), XMP_ORIENTATION.sub(rb"\g<1>1", packet), tuple(texts))


def orientation_of(image: Image.Image) -> int:
    try:
        orientation = exif_of(image).get(ExifTags.Base.Orientation, 1)
    except DAMAGED_EXIF:
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def raw_profile(text: str) -> bytes:
    """ImageMagick and GIMP store tags in a PNG as a name, a length and hexadecimal digits."""
    try:
        return bytes.fromhex("".join(text.split()[2:]))
    except ValueError:
        return b""


def iptc_of(image: Any) -> bytes:
    if image.format == "TIFF":
        tags = image.tag_v2
        if IPTC_TAG in tags:  # Most programs declare these bytes as numbers.
            tags.tagtype[IPTC_TAG] = TiffTags.UNDEFINED
        block = tags.get(IPTC_TAG) or tags.get(PHOTOSHOP_TAG)
        return block if isinstance(block, bytes) else b""
    if image.format in ("JPEG", "MPO"):
        return image.info.get("photoshop", {}).get(IPTC_RESOURCE, b"")
    stored = image.info.get("Raw profile type iptc") or image.info.get("Raw profile type 8bim", "")
    return raw_profile(stored)


def _comments(image: Any, content: bytes) -> list[bytes]:
    """Pillow's `info` has only one of them."""
    if image.format == "GIF" and content:
        return gif.comments(content)
    if image.format == "PPM" and content:
        return netpbm.comments(content)
    if image.format in ("JPEG", "MPO"):
        return [body for name, body in image.applist if name == "COM"]
    return [text for text in [image.info.get("comment")] if isinstance(text, bytes)]


def exif_of(image: Image.Image) -> Image.Exif:
    if stored := raw_profile(image.info.get("Raw profile type APP1", "")):
        exif = Image.Exif()
        exif.load(stored)
        return exif
    # PNG's own method would decode the pixels, to look for tags behind them.
    return Image.Image.getexif(image)


def _unchanged(value: Any) -> Any:
    """Pillow reads text as Latin-1, but would write whatever is not ASCII as question marks."""
    is_foreign = isinstance(value, str) and not value.isascii()
    return value.encode("latin-1", "replace") if is_foreign else value


def _upright_exif(image: Image.Image) -> bytes:
    exif = Image.Exif()
    with suppress(*DAMAGED_EXIF):
        stored = exif_of(image)
        for tag in DESCRIPTIVE_TAGS & set(stored) if image.format == "TIFF" else stored:
            is_directory = tag in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)
            exif[tag] = stored.get_ifd(tag) if is_directory else _unchanged(stored[tag])
        if ExifTags.IFD.Interop in exif.get(ExifTags.IFD.Exif, {}):
            exif[ExifTags.IFD.Exif][ExifTags.IFD.Interop] = stored.get_ifd(ExifTags.IFD.Interop)
    exif.pop(ExifTags.Base.Orientation, None)
    return exif.tobytes().removeprefix(b"Exif\0\0") if exif else b""
