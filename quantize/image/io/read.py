"""The one reader: a path, bytes, a Pillow image or an array becomes a `Picture`."""

import io
import os
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from quantize._typing import Array
from quantize.errors import InputError, QuantizeError
from quantize.image.color.profile import PNG_UNIT, ColorProfile, icc_space
from quantize.image.encoding.png import read_chunks
from quantize.image.indexed import IndexedImage
from quantize.image.io.decode import frame_numbers, frames_of, open_image, pillow_limit
from quantize.image.io.samples import DEEP_MODES, array_to_color, image_to_color
from quantize.image.io.tags import tags_of
from quantize.image.picture import Animation, Display, Picture, describe_size, whole_pixels
from quantize.running.parallel import spans
from quantize.support.files import PathLike
from quantize.support.inputs import protect
from quantize.support.limits import MAX_PIXELS

ImageLike = PathLike | bytes | Image.Image | Array | Picture | IndexedImage

# Converting a strip at a time keeps the temporary copies small and in the cache.
STRIP_PIXELS = 1 << 17
LIMIT_HINT = "; --max-pixels raises it"
# Pillow opens 16-bit colour as 8-bit, and only the layout of its tiles tells.
DEEP_TILES = re.compile(r";16[BLN]")


def read_picture(
    image: ImageLike, max_pixels: int = MAX_PIXELS, keep_tags: bool = False
) -> Picture:
    """Decode every frame, upright. All frames together may hold at most `max_pixels`."""
    if isinstance(image, Picture):
        return image
    if isinstance(image, IndexedImage):
        return Picture(_without_needless_alpha(image.palette[image.frames]), image.display)
    if isinstance(image, str | os.PathLike | bytes):
        protect(image)
        with (
            _explaining_faults(max_pixels),
            io.BytesIO(image) if isinstance(image, bytes) else Path(image).open("rb") as stream,
        ):
            return _from_image(open_image(stream), max_pixels, keep_tags)
    if isinstance(image, Image.Image):
        with _explaining_faults(max_pixels), _keeping_position(image):
            return _from_image(image, max_pixels, keep_tags)
    return _from_array(np.asarray(image), max_pixels)


@contextmanager
def _explaining_faults(max_pixels: int) -> Iterator[None]:
    try:
        with pillow_limit(max_pixels):
            yield
    except (QuantizeError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise _too_large("the picture", max_pixels) from error
    except Exception as error:  # Pillow's decoders raise a dozen types for damaged files.
        cause = getattr(error, "strerror", None) or f"the file is cut short or damaged ({error})"
        raise InputError(cause) from error


@contextmanager
def _keeping_position(image: Image.Image) -> Iterator[None]:
    position = image.tell()
    try:
        yield
    finally:
        if getattr(image, "n_frames", 1) > 1:
            image.seek(0)
            image.seek(position)


def _from_array(array: Array, max_pixels: int) -> Picture:
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)):
        raise InputError(
            "a picture is a path, a Pillow image, or an array of shape (height, width) "
            f"or (height, width, 1 to 4 channels), not of shape {array.shape}"
        )
    height, width = array.shape[:2]
    _check_size(1, width, height, max_pixels)
    if array.dtype != np.uint8 or array.shape[2:] not in ((3,), (4,)):
        array = _by_strips(lambda rows: array_to_color(array[rows]), height, width)
    return Picture(_without_needless_alpha(np.ascontiguousarray(array)[None]))


def _from_image(image: Image.Image, max_pixels: int, keep_tags: bool) -> Picture:
    _check_size(1, *image.size, max_pixels)
    profile, numbers = _profile(image), frame_numbers(image)
    was_deep = image.mode in DEEP_MODES or bool(DEEP_TILES.search(str(getattr(image, "tile", ""))))
    comments = [text for text in [image.info.get("comment")] if isinstance(text, bytes)]
    frames: list[Array] = []
    delays = []
    for frame in frames_of(image, numbers):
        _check_size(len(numbers), *frame.size, max_pixels)
        frames.append(_upright_pixels(frame, image))
        delays.append(float(frame.info.get("duration", 0)))
        if frames[-1].shape[:2] != frames[0].shape[:2]:
            raise InputError(f"its {len(numbers)} pages differ in size; save each as its own file")
    is_animation = len(frames) > 1 and image.format in ("GIF", "PNG", "WEBP", "AVIF")
    animation = Animation(tuple(delays), _plays(image)) if is_animation else None
    display = Display(profile, animation, _dpi(image), tags_of(image, keep_tags, comments))
    return Picture(_without_needless_alpha(_stacked(frames)), display, image.format, was_deep)


def _upright_pixels(frame: Image.Image, file: Image.Image) -> Array:
    frame.load()
    width, height = frame.size
    icc = file.info.get("icc_profile")
    tiff_tags = getattr(file, "tag_v2", {})

    def read_rows(rows: slice) -> Array:
        return image_to_color(frame.crop((0, rows.start, width, rows.stop)), icc, tiff_tags)

    return _by_strips(read_rows, height, width, _orientation(file))


def _by_strips(
    read_rows: Callable[[slice], Array], height: int, width: int, orientation: int = 1
) -> Array:
    """Gather stored rows into one array, turned as the EXIF orientation says."""
    upright = stored = np.empty(0, np.uint8)
    for rows in spans(height, max(16, STRIP_PIXELS // width)):
        strip = read_rows(rows)
        if not rows.start:
            shape = (width, height) if orientation >= 5 else (height, width)
            upright = np.empty((*shape, strip.shape[2]), np.uint8)
            stored = whole_pixels(upright).swapaxes(0, int(orientation >= 5))
            stored = stored[:: -1 if orientation in (3, 4, 6, 7) else 1]
            stored = stored[:, :: -1 if orientation in (2, 3, 7, 8) else 1]
        stored[rows] = whole_pixels(np.ascontiguousarray(strip))
    return upright


def _stacked(frames: list[Array]) -> Array:
    if len(frames) == 1:
        return frames.pop()[None]
    channels = max(frame.shape[2] for frame in frames)
    stack = np.empty((len(frames), *frames[0].shape[:2], channels), np.uint8)
    while frames:  # Each frame is freed as soon as it is copied.
        frame = frames.pop()
        stack[len(frames), ..., 3:] = 255
        stack[len(frames), ..., : frame.shape[2]] = frame
    return stack


def _without_needless_alpha(frames: Array) -> Array:
    if frames.shape[3] == 4 and frames[..., 3].min() == 255:
        return frames[..., :3].view("V3").copy().view(np.uint8)
    return frames


def _check_size(frames: int, width: int, height: int, max_pixels: int) -> None:
    if not width or not height:
        raise InputError("the picture has no pixels")
    if frames * width * height > max_pixels:
        raise _too_large(describe_size(frames, height, width), max_pixels)


def _too_large(what: str, max_pixels: int) -> InputError:
    limit = f"{max_pixels / 1e6:g} megapixels"
    return InputError(f"{what} is above the limit of {limit}{LIMIT_HINT}")


def _orientation(image: Image.Image) -> int:
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, struct.error):
        return 1  # Viewers ignore damaged tags too.
    return int(orientation) if orientation in range(1, 9) else 1


def _profile(image: Any) -> ColorProfile:
    icc = image.info.get("icc_profile")
    info = image.info
    chunks = {}
    if image.format == "PNG" and image.fp is not None:
        image.fp.seek(0)
        chunks = {kind: body for kind, body in read_chunks(image.fp, b"IDAT") if kind == b"cICP"}
    is_grey = Image.getmodebase(image.mode) == "L" and image.mode != "P"
    if icc_space(icc) == b"RGB" and not is_grey and image.mode != "CMYK":
        return ColorProfile(icc, tuple(chunks.items()))
    if "srgb" in info:
        chunks[b"sRGB"] = bytes([info["srgb"]])
    elif not (is_grey and icc_space(icc) == b"GRAY"):
        for kind, name in ((b"gAMA", "gamma"), (b"cHRM", "chromaticity")):
            if name in info:
                chunks[kind] = np.rint(np.ravel(info[name]) * PNG_UNIT).astype(">u4").tobytes()
    return ColorProfile(None, tuple(chunks.items()))


def _plays(image: Image.Image) -> int:
    loop = image.info.get("loop")
    if image.format == "GIF":  # It counts the repeats after the first play.
        return 1 if loop is None else int(loop and loop + 1)
    return int(loop or 0)


def _dpi(image: Image.Image) -> tuple[float, float] | None:
    across, down = (float(value) for value in image.info.get("dpi", (0, 0)))
    # Pillow reports 1 for a TIFF that states no resolution.
    if not (1 < across < 1e6 and 1 < down < 1e6):
        return None
    return (down, across) if _orientation(image) >= 5 else (across, down)
