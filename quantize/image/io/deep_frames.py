"""Decode samples of more than 8 bits, which Pillow cuts short in colour and rescales in a PPM."""

import math
from typing import Any

import numpy as np
from PIL import TiffImagePlugin

from quantize._typing import Array
from quantize.image.containers import netpbm

PREMULTIPLIED = 1


def decode_deep_png(content: bytes, clear_color: bytes) -> Array:
    """`clear_color` is the body of any tRNS chunk, which comes back as alpha."""
    from quantize.raster.io.deep_pictures import png_samples

    samples = png_samples(content)
    if samples.shape[2] % 2 == 0 or len(clear_color) != 2 * samples.shape[2]:
        return samples
    is_shown = (samples != np.frombuffer(clear_color, ">u2")).any(axis=2)
    return np.dstack([samples, is_shown * np.uint16(0xFFFF)])


def decode_deep_tiff(content: bytes, page: Any) -> Array:
    """The RGB or RGBA samples of the page that Pillow has open."""
    from quantize.raster.io.deep_pictures import tiff_samples

    samples = tiff_samples(content, page.tag_v2.offset)[..., : len(page.mode)]
    if PREMULTIPLIED in page.tag_v2.get(TiffImagePlugin.EXTRASAMPLES, ())[:1]:
        gains = np.float32(0xFFFF) / np.maximum(samples[..., 3:], 1)
        samples[..., :3] = np.rint(samples[..., :3] * gains).clip(0, 0xFFFF)
    return samples


def netpbm_white(content: bytes) -> int:
    """The value that stands for white; 0 for bits and floats, which have none."""
    has_white = not content.startswith((*netpbm.BITMAPS, b"Pf"))
    return int(netpbm.header_of(content).words[3]) if has_white else 0


def decode_deep_netpbm(content: bytes) -> Array:
    header = netpbm.header_of(content)
    if content.startswith(netpbm.PLAIN):
        samples = np.array(netpbm.plain_samples(content, header)).astype(np.uint16)
    else:
        samples = np.frombuffer(content, ">u2", math.prod(header.shape), header.end)
    return np.minimum(samples.reshape(header.shape), netpbm_white(content))
