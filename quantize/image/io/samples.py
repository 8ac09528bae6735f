"""Bring arrays and Pillow images of any mode to RGB or RGBA, and find white in deep samples."""

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.errors import InputError
from quantize.image.color.depth import Depth
from quantize.image.color.profile import convert_through, icc_space

# Resampling filters overshoot a little.
FLOAT_SLACK = 1e-3
DEEP_MODES = ("I;16", "I;16L", "I;16B", "I;16N", "I", "F")
FULL_WHITE = 0xFFFF
# Cameras and scanners store samples of so many bits in 16, without scaling them or saying so.
USUAL_BITS = (8, 10, 12, 14, 16)


def as_color(samples: Array) -> Array:
    """RGB or RGBA from grey, grey with alpha, RGB or RGBA along the last axis."""
    channels = {1: [0, 0, 0], 2: [0, 0, 0, 1]}.get(samples.shape[-1])
    return samples.take(channels, axis=-1) if channels else samples


def to_bytes(samples: Array) -> Array:
    """Bytes from booleans, whole numbers in 0..255 or floats in 0..1."""
    kind = samples.dtype.kind
    if samples.dtype == np.uint8:
        return samples
    if kind not in "bfiu":
        raise InputError(f"pixels must be uint8, uint16 or floats in 0..1, not {samples.dtype}")
    if kind in "bf":
        return np.asarray(np.rint(_checked_floats(samples) * np.float32(255)), np.uint8)
    low, high = samples.min(), samples.max()
    if low < 0 or high > 255:
        raise InputError(
            f"{samples.dtype} pixels must lie in 0..255, but reach {low if low < 0 else high}; "
            "use uint16 for 16-bit pictures"
        )
    return samples.astype(np.uint8)


def image_to_color(image: Image.Image, icc: bytes | None) -> Array:
    """(height, width, 3 or 4) bytes. Grey and CMYK go through their profile to sRGB."""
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


def deep_grey(image: Image.Image) -> Array:
    """The samples of an image in one of DEEP_MODES, which Pillow's own conversion would clip."""
    samples = np.asarray(image)[..., None]
    if image.mode == "F":
        return np.rint(_checked_floats(samples).clip(0, 1) * FULL_WHITE).astype(np.uint16)
    if samples.min() < 0 or samples.max() > FULL_WHITE:
        raise InputError("these are measurements, not shades of grey; use `classify`")
    if "transparency" in image.info:
        samples = np.dstack([samples, (samples != image.info["transparency"]) * FULL_WHITE])
    return samples.astype(np.uint16)


def depth_of(samples: Array, white: int | None = None, grey_icc: bytes | None = None) -> Depth:
    """From uint16 frames of RGB or RGBA, which it takes over, and white if the file states it."""
    levels = np.linspace(0, 255, (white or _likely_white(samples[..., :3])) + 1)
    if samples.shape[3] == 4:
        alpha = samples[..., 3]
        opaque = len(levels) - 1 if alpha.max() < len(levels) else FULL_WHITE
        alpha[:] = np.rint(alpha * np.float32(255 / opaque))
        if alpha.min() == 255:
            samples = np.ascontiguousarray(samples[..., :3])
    if grey_icc:
        ramp = Image.fromarray(np.arange(256, dtype=np.uint8)[None])
        levels = np.interp(levels, range(256), image_to_color(ramp, grey_icc)[0, :, 1])
    return Depth(samples, levels.astype(np.float32), is_stated=white is not None)


def _likely_white(colors: Array) -> int:
    """The top of the fewest usual bits that hold every sample."""
    brightest = int(colors.max())
    white = next(2**bits - 1 for bits in USUAL_BITS if brightest < 2**bits)
    # A dark picture that was widened from 8 bits has each byte twice.
    return FULL_WHITE if white == FULL_WHITE or not (colors % 257).any() else white


def _checked_floats(samples: Array) -> Array:
    low, high = samples.min(), samples.max()
    if np.isnan(low):
        raise InputError("the picture holds NaN")
    if low < -FLOAT_SLACK or high > 1 + FLOAT_SLACK:
        raise InputError(f"float pixels must lie in 0..1, but reach {low if low < 0 else high:g}")
    return samples
