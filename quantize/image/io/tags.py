"""Carry a picture's tags to a new file."""

import re
import struct
from contextlib import suppress

from PIL import ExifTags, Image

from quantize.image.picture import Tags

XMP_ORIENTATION = re.compile(rb'(tiff:Orientation(?:="|>))\d')
# The tags in a TIFF's first directory that say something other than how its pixels are stored.
DESCRIPTIVE_TAGS = {270, 271, 272, 305, 306, 315, 33432, ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo}
EMBEDDED_TAGS = re.compile(r"XML:com.adobe.xmp|Raw profile type")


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
