"""The one reader: a path, bytes, a Pillow image or an array becomes a `Picture`."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import PHOTOMETRIC_INTERPRETATION

from quantize._typing import Array
from quantize.errors import InputError, QuantizeError
from quantize.image.color.depth import Depth
from quantize.image.color.profile import icc_space
from quantize.image.indexed import IndexedImage
from quantize.image.io.color_tags import profile_of
from quantize.image.io.compositing import Frame
from quantize.image.io.decode import (
    bits_of,
    content_of,
    frame_numbers,
    frames_of,
    open_image,
    pillow_limit,
)
from quantize.image.io.deep_frames import netpbm_white
from quantize.image.io.samples import FULL_WHITE, as_color, depth_of, image_to_color, to_bytes
from quantize.image.io.tags import orientation_of, tags_of
from quantize.image.metadata import mark
from quantize.image.picture import Animation, Display, Picture, describe_size, whole_pixels
from quantize.running.parallel import spans
from quantize.support.files import PathLike
from quantize.support.inputs import protect
from quantize.support.limits import MAX_PIXELS

ImageLike = PathLike | bytes | Image.Image | Array | Picture | IndexedImage

# Converting a strip at a time keeps the temporary copies small and in the cache.
STRIP_PIXELS = 1 << 17
LIMIT_HINT = "; --max-pixels raises it"
WHITE_IS_ZERO = 0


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
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - mark.TAIL_BYTES))
            quality = mark.marked_quality(stream.read(mark.TAIL_BYTES))
            stream.seek(0)
            picture = _from_image(open_image(stream), max_pixels, keep_tags)
            return replace(picture, marked_quality=quality)
    if isinstance(image, Image.Image):
        with _explaining_faults(max_pixels), _keeping_position(image):
            return _from_image(image, max_pixels, keep_tags)
    return _from_array(np.asarray(image), max_pixels)


def check_header(path: Path, max_pixels: int) -> None:
    """Raise as `read_picture` would for a file that is no picture, or too large a one."""
    with _explaining_faults(max_pixels), path.open("rb") as stream:
        _check_size(1, *open_image(stream).size, max_pixels)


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
    array = np.atleast_3d(array)
    if array.dtype.kind == "u" and array.itemsize == 2:
        return Picture.from_depth(depth_of(as_color(array).astype(np.uint16, order="C")[None]))
    if array.dtype != np.uint8 or array.shape[2] < 3:
        array = _by_strips(lambda rows: as_color(to_bytes(array[rows])), height, width)
    return Picture(_without_needless_alpha(np.ascontiguousarray(array)[None]))


def _from_image(image: Image.Image, max_pixels: int, keep_tags: bool) -> Picture:
    _check_size(1, *image.size, max_pixels)
    content = content_of(image)
    profile, numbers = profile_of(image, content), frame_numbers(image)
    _check_size(len(numbers), *image.size, max_pixels)
    # Codes outrank the profile through which grey would be converted.
    icc = None if b"cICP" in dict(profile.png_chunks) else image.info.get("icc_profile")
    frames: list[Array] = []
    delays, starts = [], []
    for frame in frames_of(image, content, numbers):
        _check_size(len(numbers), *image.size, max_pixels)
        frames.append(_upright_pixels(frame, image, icc))
        delays.append(frame.delay if isinstance(frame, Frame) else frame.info.get("duration", 0))
        starts.append(image.info.get("timestamp", 0))
        if frames[-1].shape[:2] != frames[0].shape[:2] or frames[-1].dtype != frames[0].dtype:
            what = "size" if frames[-1].dtype == frames[0].dtype else "depth"
            raise InputError(
                f"its {len(numbers)} pages differ in {what}; save each as its own file"
            )
    if image.format == "AVIF":  # Pillow rounds each delay, and the errors would add up.
        delays[:-1] = np.diff(starts)
    is_animation = len(frames) > 1 and image.format in ("GIF", "PNG", "WEBP", "AVIF")
    animation = Animation(tuple(map(float, delays)), _plays(image)) if is_animation else None
    display = Display(profile, animation, _dpi(image), tags_of(image, content, keep_tags))
    stack = _stacked(frames)
    if stack.dtype == np.uint8:
        picture = Picture(_without_needless_alpha(stack), display, image.format, bits_of(image) > 8)
        return replace(picture, gif_content=content) if image.format == "GIF" else picture
    depth = _depth(stack, image, content, icc, has_color_space=profile.is_stated or bool(icc))
    return Picture.from_depth(depth, display, image.format)


def _depth(
    samples: Array, image: Any, content: bytes, icc: bytes | None, has_color_space: bool
) -> Depth:
    """A picture that names its colour space was made to be shown, so it uses the full range."""
    white = netpbm_white(content) if content and image.format == "PPM" else 2 ** bits_of(image) - 1
    is_inverted = (
        image.format == "TIFF" and image.tag_v2.get(PHOTOMETRIC_INTERPRETATION) == WHITE_IS_ZERO
    )
    is_full = has_color_space or is_inverted or image.mode == "F"
    stated = white if 255 < white < FULL_WHITE else FULL_WHITE if is_full else None
    if stated and is_inverted:
        samples = stated - samples
    is_grey = icc_space(icc) == b"GRAY" and (samples[..., :3] == samples[..., :1]).all()
    depth = depth_of(samples, stated, icc if is_grey else None)
    return replace(depth, unit=1 / FULL_WHITE) if image.mode == "F" else depth


def _upright_pixels(frame: Frame | Image.Image, file: Image.Image, icc: bytes | None) -> Array:
    """RGB or RGBA, as bytes or as 16-bit samples."""
    orientation = orientation_of(file)
    if not isinstance(frame, Frame):
        width, height = frame.size
        crop = frame.crop
        return _by_strips(
            lambda rows: image_to_color(crop((0, rows.start, width, rows.stop)), icc),
            height,
            width,
            orientation,
        )
    pixels = frame.pixels
    if pixels.dtype == np.uint8 and icc_space(icc) == b"GRAY" and file.mode in ("L", "LA"):
        pixels = image_to_color(Image.fromarray(pixels).convert("LA"), icc)
    if orientation == 1 and pixels.shape[2] >= 3:
        return np.ascontiguousarray(pixels)
    height, width = pixels.shape[:2]
    return _by_strips(lambda rows: as_color(pixels[rows]), height, width, orientation)


def _by_strips(
    read_rows: Callable[[slice], Array], height: int, width: int, orientation: int = 1
) -> Array:
    """Gather stored rows into one array, turned as the EXIF orientation says."""
    upright = stored = np.empty(0, np.uint8)
    for rows in spans(height, max(16, STRIP_PIXELS // width)):
        strip = read_rows(rows)
        if not rows.start:
            shape = (width, height) if orientation >= 5 else (height, width)
            upright = np.empty((*shape, strip.shape[2]), strip.dtype)
            stored = whole_pixels(upright).swapaxes(0, int(orientation >= 5))
            stored = stored[:: -1 if orientation in (3, 4, 6, 7) else 1]
            stored = stored[:, :: -1 if orientation in (2, 3, 7, 8) else 1]
        stored[rows] = whole_pixels(np.ascontiguousarray(strip))
    return upright


def _stacked(frames: list[Array]) -> Array:
    if len(frames) == 1:
        return frames.pop()[None]
    channels = max(frame.shape[2] for frame in frames)
    stack = np.empty((len(frames), *frames[0].shape[:2], channels), frames[0].dtype)
    while frames:  # Each frame is freed as soon as it is copied.
        frame = frames.pop()
        stack[len(frames), ..., 3:] = np.iinfo(stack.dtype).max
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
    return (down, across) if orientation_of(image) >= 5 else (across, down)
