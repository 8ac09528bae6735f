"""Open picture files with Pillow, and step through their frames as a viewer shows them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from PIL import Image, UnidentifiedImageError

from quantize.errors import InputError
from quantize.image.io.png_frames import png_frames

# Pillow knows more formats, but some of them start other programs.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "AVIF", "PPM")
HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
BITS_PER_SAMPLE, SUBFILE_TYPE, THUMBNAIL_OR_MASK = 258, 254, 0b101

_limits: list[int | None] = []
_limits_lock = threading.Lock()


@contextmanager
def pillow_limit(max_pixels: int) -> Iterator[None]:
    """Raise Pillow's own, lower, limit on pixels for as long as any thread is reading."""
    with _limits_lock:
        _limits.append(Image.MAX_IMAGE_PIXELS)
        Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, max_pixels)
    try:
        yield
    finally:
        with _limits_lock:
            original = _limits.pop()
            if not _limits:
                Image.MAX_IMAGE_PIXELS = original


def open_image(stream: IO[bytes]) -> Image.Image:
    """Read a picture's header, whatever its file is called."""
    head = stream.read(32)
    stream.seek(0)
    if not head:
        raise InputError("the file is empty")
    is_heif = head[4:8] == b"ftyp" and head[8:12] in HEIF_BRANDS and b"avif" not in head
    if is_heif:
        _register_heif()
    try:
        return Image.open(stream, formats=["HEIF"] if is_heif else list(FORMATS))
    except UnidentifiedImageError:
        if head[:4] in TIFF_MARKS:
            cause = "damaged, or a TIFF of many bands or of floats, which `classify` reads"
            raise InputError(cause) from None
        raise InputError("not a picture in a known format, or its header is damaged") from None


def frame_numbers(image: Image.Image) -> list[int]:
    """The frames or pages, without the previews and gain maps that are stored like them."""
    if image.format == "MPO" and not _is_stereo_or_panorama(image):
        return [0]
    numbers = list(range(getattr(image, "n_frames", 1)))
    if image.format == "TIFF":
        return [number for number in numbers if _is_page(image, number)] or [0]
    return numbers[1:] if image.info.get("default_image") else numbers


def frames_of(image: Image.Image, numbers: list[int]) -> Iterator[Image.Image]:
    """Each frame, loaded. It is valid until the next is asked for."""
    if image.format == "PNG":
        yield from png_frames(image, numbers)
        return
    for number in numbers:
        if getattr(image, "n_frames", 1) > 1:
            image.seek(number)
        if image.format == "TIFF":
            _mend_deep_planes(image)
        yield image


def _register_heif() -> None:
    try:
        import pillow_heif
    except ImportError:
        raise InputError("reading HEIC needs the extra `heif`: pip install pillow-heif") from None
    pillow_heif.register_heif_opener()


def _is_page(image: Any, number: int) -> bool:
    image.seek(number)
    return not image.tag_v2.get(SUBFILE_TYPE, 0) & THUMBNAIL_OR_MASK


def _is_stereo_or_panorama(image: Any) -> bool:
    entries = image.mpinfo[0xB002]
    return any(entry["Attribute"]["MPType"].startswith("Multi-Frame") for entry in entries)


def _mend_deep_planes(image: Any) -> None:
    """Before 13.1, Pillow takes the uncompressed planes of a 16-bit TIFF for 8-bit ones."""
    if image.tag_v2.get(BITS_PER_SAMPLE, (1,))[0] == 16:
        depth = ";16L" if image.tag_v2.prefix == b"II" else ";16B"
        image.tile = [
            tile._replace(args=(tile.args[0] + depth, *tile.args[1:]))
            if tile.codec_name == "raw" and len(tile.args[0]) == 1
            else tile
            for tile in image.tile
        ]
