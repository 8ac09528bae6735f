"""Average within fields, without blurring across their edges or into missing data."""

import math

import numpy as np

from quantize._typing import Array
from quantize.kernels.grid import smooth_along
from quantize.kernels.simd import LANES

REACH_IN_SIGMAS = 2.5
# Later rounds even out what the first took for edges but was only texture.
FIELD_ROUNDS = 3
# The squared distance that marks an edge is this many times the variance of all the pixels, but
# within these multiples of the usual squared distance between neighbours, which is noise.
EDGE_IN_VARIANCES, EDGE_IN_NOISE = 8.0, (12.0, 100.0)
LEAST_EDGE_IN_VARIANCES = 0.05


def reach_of(sigma: float, edge: float = math.inf) -> int:
    """How many pixels away a value can have an effect."""
    return math.ceil(REACH_IN_SIGMAS * sigma) * _rounds(edge)


def edge_between(pixels: Array, neighbors: Array) -> float:
    """The squared distance that marks an edge, from rows of pixels and of their neighbours."""
    noise = np.median(np.square(pixels - neighbors).sum(axis=1))
    variance = pixels.var(axis=0, dtype=float).sum()
    edge = np.clip(EDGE_IN_VARIANCES * variance, *np.multiply(EDGE_IN_NOISE, noise))
    return float(max(edge, LEAST_EDGE_IN_VARIANCES * variance, 1e-30))


def smoothed(planes: Array, valid: Array, sigma: float, edge: float = math.inf) -> Array:
    """A bilateral filter on finite (planes, height, width), along rows and then along columns.

    Without an `edge`, it is a Gaussian blur of the valid pixels.
    """
    radius = reach_of(sigma)
    if not radius:
        return planes
    count, height, width = planes.shape
    offsets = range(-radius, radius + 1)
    taps = np.array([round(math.exp(-0.5 * (at / sigma) ** 2), 6) for at in offsets], np.float32)
    # The margin after each row is also the margin before the next.
    shape = height + 2 * radius + LANES // (width + radius) + 1, width + radius
    inside = np.s_[..., radius : radius + height, :width]
    first, second = np.zeros((2, count, *shape), np.float32)
    mask = np.zeros(shape, np.uint8)
    first[inside], mask[inside] = planes, valid
    weights = np.empty((len(taps), LANES), np.float32)
    for source, target, step in ((first, second, 1), (second, first, shape[1])) * _rounds(edge):
        flat = source.reshape(count, -1), mask.reshape(-1)
        smooth_along(*flat, taps, step, float(edge), weights, target.reshape(count, -1))
    return first[inside]


def _rounds(edge: float) -> int:
    return 1 if math.isinf(edge) else FIELD_ROUNDS
