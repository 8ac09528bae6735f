"""Decode samples of more than 8 bits, which Pillow cuts short in colour and rescales in a PPM."""

import logging
import math
from typing import Any

import numpy as np
from PIL import TiffImagePlugin

from quantize._typing import Array
from quantize.image.containers import netpbm

PREMULTIPLIED, SEPARATE_PLANES = 1, 2

# libpng remarks on every interlaced file; without a handler, Python would print that.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def decode_deep_png(content: bytes) -> Array:
    """A transparent colour comes back as alpha."""
    from imagecodecs import png_decode

    return np.atleast_3d(png_decode(content))


def decode_deep_tiff(content: bytes, page: Any) -> Array:
    """The RGB or RGBA samples of the page that Pillow has open."""
    from imagecodecs import tiff_decode

    samples = tiff_decode(content, index=page.tell())
    if page.tag_v2.get(TiffImagePlugin.PLANAR_CONFIGURATION) == SEPARATE_PLANES:
        samples = np.moveaxis(samples, 0, 2)
    samples = samples[..., : len(page.mode)]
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
