"""Blur volumes (pages, height, width): plainly and fast, or keeping their edges."""

import math

import numpy as np

from quantize._typing import Array
from quantize.kernels.grid import smooth_along
from quantize.kernels.segmenting.resampling import blur_across_rows, blur_along_rows
from quantize.kernels.simd import LANES
from quantize.spatial.smoothing import FIELD_ROUNDS, reach_of, smoothed


def gaussian_taps(sigma: float) -> Array:
    """Weights that add up to 1, rounded so that every platform has the same."""
    offsets = range(-reach_of(sigma), reach_of(sigma) + 1)
    taps = np.array([round(math.exp(-0.5 * (at / sigma) ** 2), 6) for at in offsets])
    return (taps / taps.sum()).astype(np.float32)


def blurred(volumes: Array, sigma: float) -> Array:
    """Along the last three axes, with the outermost pixels repeated."""
    depth, height, width = volumes.shape[-3:]
    taps, out = gaussian_taps(sigma), np.empty(volumes.shape, np.float32)
    line = np.empty(width + LANES, np.float32)
    padded = np.empty(len(line) + len(taps), np.float32)
    rows = np.ascontiguousarray(volumes, np.float32).reshape(-1, width)
    blur_along_rows(rows, taps, padded, line, out.reshape(-1, width))
    for shape in ((-1, height, width), (-1, depth, height * width))[: 1 + (depth > 1)]:
        source, out = out, np.empty_like(out)
        blur_across_rows(source.reshape(shape), taps, out.reshape(shape))
    return out


def smoothed_volume(planes: Array, valid: Array, sigma: float, edge: float) -> Array:
    """`smoothed` for (planes, pages, height, width): within each page, then from page to page."""
    pages = [smoothed(planes[:, z], valid[z], sigma, edge) for z in range(len(valid))]
    if len(pages) == 1:
        return pages[0][:, None]
    taps, page = gaussian_taps(sigma), valid[0].size
    before = len(taps) // 2 * page
    margins = before, before + LANES
    source = np.pad(np.stack(pages, axis=1).reshape(len(planes), -1), [(0, 0), margins])
    target, mask = np.zeros_like(source), np.pad(valid.reshape(-1).astype(np.uint8), margins)
    weights = np.empty((len(taps), LANES), np.float32)
    for _ in range(FIELD_ROUNDS):
        smooth_along(source, mask, taps, page, float(edge), weights, target)
        source, target = target, source
    return source[:, before : before + valid.size].reshape(planes.shape)
