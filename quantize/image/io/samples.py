"""Bring arrays and Pillow images of any depth or mode to 8-bit RGB or RGBA."""

from typing import Any

import numpy as np
from PIL import Image, TiffImagePlugin

from quantize._typing import Array
from quantize.errors import InputError
from quantize.image.color.profile import convert_through, icc_space

# Resampling filters overshoot a little.
FLOAT_SLACK = 1e-3
DEEP_MODES = ("I;16", "I;16L", "I;16B", "I;16N", "I", "F")
WHITE_IS_ZERO = 0


def array_to_color(array: Array) -> Array:
    """(height, width, 3 or 4) bytes from grey, grey with alpha, RGB or RGBA."""
    samples = to_bytes(array if array.ndim == 3 else array[..., None])
    channels = {1: [0, 0, 0], 2: [0, 0, 0, 1]}.get(samples.shape[2])
    return samples.take(channels, axis=2) if channels else samples


def to_bytes(samples: Array) -> Array:
    """Scale booleans, 16-bit samples or floats in 0..1 to bytes."""
    kind, size = samples.dtype.kind, samples.dtype.itemsize
    if kind == "u" and size <= 2:
        return samples if size == 1 else ((samples.astype(np.uint32) + 128) // 257).astype(np.uint8)
    if kind not in "bfiu":
        raise InputError(f"pixels must be uint8, uint16 or floats in 0..1, not {samples.dtype}")
    low, high = samples.min(), samples.max()
    if kind in "iu":
        if low < 0 or high > 255:
            raise InputError(
                f"{samples.dtype} pixels must lie in 0..255, but reach {low if low < 0 else high}; "
                "use uint16 for 16-bit pictures"
            )
        return samples.astype(np.uint8)
    if np.isnan(low):
        raise InputError("the picture holds NaN")
    if low < -FLOAT_SLACK or high > 1 + FLOAT_SLACK:
        raise InputError(f"float pixels must lie in 0..1, but reach {low if low < 0 else high:g}")
    return np.asarray(np.rint(samples * np.float32(255)), np.uint8)


def image_to_color(image: Image.Image, icc: bytes | None, tiff_tags: Any) -> Array:
    """(height, width, 3 or 4) bytes. Grey and CMYK go through their profile to sRGB."""
    if image.mode in DEEP_MODES:
        image = _deep_grey(image, tiff_tags)
    if image.mode == "La":
        image = image.convert("LA")
    mode = "RGBA" if image.has_transparency_data else "RGB"
    color = image if image.mode == mode else image.convert(mode)
    own_space = {"CMYK": b"CMYK", "L": b"GRAY", "LA": b"GRAY"}.get(image.mode)
    if icc and icc_space(icc) == own_space:
        shown = convert_through(image.getchannel(0) if image.mode == "LA" else image, icc)
        if mode == "RGBA":
            shown.putalpha(color.getchannel("A"))
        color = shown
    return np.asarray(color)


def _deep_grey(image: Image.Image, tiff_tags: Any) -> Image.Image:
    """Pillow's own conversion would clip these to white."""
    samples = stored = np.asarray(image)
    if image.mode != "F":
        depth = min(16, tiff_tags.get(TiffImagePlugin.BITSPERSAMPLE, (16,))[0])
        if samples.min() < 0 or samples.max() >= 1 << depth:
            raise InputError("these are measurements, not shades of grey; use `classify`")
        samples = samples / np.float32((1 << depth) - 1)
    grey = to_bytes(samples)
    if tiff_tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == WHITE_IS_ZERO:
        grey = 255 - grey
    if "transparency" in image.info:
        grey = np.dstack([grey, to_bytes(stored != image.info["transparency"])])
    return Image.fromarray(grey)
