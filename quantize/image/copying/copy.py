"""A copy of a picture's file that shows the same picture and carries no location."""

import io
import re
import struct
from contextlib import suppress

from PIL import ExifTags

from quantize.errors import InputError
from quantize.image.containers.signatures import format_by_start
from quantize.image.copying.bitmaps import copy_bmp, copy_netpbm
from quantize.image.copying.gif import copy_gif
from quantize.image.copying.heif import copy_heif
from quantize.image.copying.jpeg import copy_jpeg
from quantize.image.copying.png import copy_png
from quantize.image.copying.tiff import copy_tiff
from quantize.image.copying.webp import copy_webp
from quantize.image.io.decode import open_image, pillow_limit
from quantize.image.io.tags import exif_of, iptc_of, tags_of
from quantize.image.metadata import iptc
from quantize.support.limits import MAX_PIXELS

COPIERS = {
    "jpeg": copy_jpeg,
    "png": copy_png,
    "gif": copy_gif,
    "webp": copy_webp,
    "tiff": copy_tiff,
    "bmp": copy_bmp,
    "ppm": copy_netpbm,
    "avif": copy_heif,
    "heic": copy_heif,
}
# The usual names of a place. They only word the record; nothing is removed by them.
PLACE_NAME = re.compile(rb"(GPS|Gps)\w*Lat|[Ll]atitude|(Lat|:lat|:Location\w*|:City|:Country)[=>]")
PLACE_TAGS = {ExifTags.IFD.GPSInfo, 33922, 34264}  # and GeoTIFF's two ways of placing a picture
PLACE_DATASETS = {(2, 90), (2, 92), (2, 95), (2, 100), (2, 101)}
VIDEO_PLACE = re.compile(rb"\xa9xyz.{4}[+-]\d\d", re.DOTALL)


def without_location(content: bytes) -> bytes:
    """The same pixels, with only what showing them needs and the tags in `allowed`."""
    try:
        return COPIERS[format_by_start(content) or "an unknown format"](content)
    except (LookupError, ValueError, OverflowError, struct.error) as error:
        raise InputError(
            f"it cannot be copied without its tags ({error}); --keep-metadata copies it whole"
        ) from error


def location_removed(original: bytes, copy: bytes) -> bool | None:
    """True if a location went, False if nothing did, and None if what went may have held one."""
    if copy == original:
        return False
    with suppress(InputError, OSError, SyntaxError, ValueError), pillow_limit(MAX_PIXELS):
        image = open_image(io.BytesIO(original))
        tags = tags_of(image, original, keep_all=True)
        names = tags.xmp + " ".join(dict(tags.texts)).encode()
        if (
            PLACE_NAME.search(names)
            or PLACE_DATASETS & dict(iptc.datasets(iptc_of(image))).keys()
            or PLACE_TAGS & set(exif_of(image))
            or VIDEO_PLACE.search(original)
        ):
            return True
    return None
