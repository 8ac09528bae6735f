"""Open picture files with Pillow, and step through their frames as a viewer shows them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from PIL import Image, UnidentifiedImageError

from quantize.errors import InputError
from quantize.image.io.compositing import Frame
from quantize.image.io.deep_frames import decode_deep_netpbm, decode_deep_tiff, netpbm_white
from quantize.image.io.gif_frames import gif_frames
from quantize.image.io.png_frames import DEPTH_IN_FILE, png_frames, png_tags
from quantize.image.io.samples import DEEP_MODES, deep_grey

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


def content_of(image: Any) -> bytes:
    """As much of the file as is read beyond Pillow: all, the header, or nothing.

    A loaded still picture has let go of its file, and may have been changed since.
    """
    is_deep_tiff = image.format == "TIFF" and image.mode not in DEEP_MODES and bits_of(image) > 8
    if not (image.format in ("PNG", "GIF", "PPM", "AVIF", "HEIF") or is_deep_tiff):
        return b""
    is_animated = getattr(image, "is_animated", False)
    if image.fp and image.tile and image.format in ("PNG", "PPM") and not is_animated:
        header = _first_bytes(image.fp, image.tile[0].offset)
        return _first_bytes(image.fp) if _is_deep(image, header) else header
    if image.fp and (image.tile or image.format in ("AVIF", "HEIF")):
        return _first_bytes(image.fp)
    return Path(image.filename).read_bytes() if is_animated and image.filename else b""


def bits_of(image: Any) -> int:
    """The bits of a TIFF's samples; 0 for other formats."""
    return image.tag_v2.get(BITS_PER_SAMPLE, (1,))[0] if image.format == "TIFF" else 0


def frames_of(image: Any, content: bytes, numbers: list[int]) -> Iterator[Frame | Image.Image]:
    """Each frame: decoded here where Pillow would get it wrong, or else loaded by Pillow."""
    if content and image.format == "GIF":
        yield from gif_frames(content, image.size)
    elif content and image.format == "PNG" and (image.is_animated or _is_deep(image, content)):
        image.info |= png_tags(content)
        yield from png_frames(content, len(numbers) if image.is_animated else 0)
    elif content and image.format == "PPM" and _is_deep(image, content):
        yield Frame(decode_deep_netpbm(content))
    else:
        for number in numbers:
            if getattr(image, "n_frames", 1) > 1:
                image.seek(number)
            if content and bits_of(image) > 8 and image.mode in ("RGB", "RGBA"):
                yield Frame(decode_deep_tiff(content, image))
            else:
                image.load()
                yield Frame(deep_grey(image)) if image.mode in DEEP_MODES else image


def _is_deep(image: Any, header: bytes) -> bool:
    """For a PNG or PPM."""
    return header[DEPTH_IN_FILE] == 16 if image.format == "PNG" else netpbm_white(header) > 255


def _first_bytes(stream: IO[bytes], count: int = -1) -> bytes:
    position = stream.tell()
    stream.seek(0)
    content = stream.read(count)
    stream.seek(position)
    return content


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
