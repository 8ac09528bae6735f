"""Arithmetic on the bands of a scene. Each band is a flat plane."""

import math

from quantize._typing import Array
from quantize.kernels.jit.loader import float32, float64, kernel, uint32

# Planes are mixed this many pixels at a time, which keeps them in the cache.
STRETCH = 1024


@kernel
def rescale_planes(raw: Array, valid: Array, offsets: Array, gains: Array, out: Array) -> None:
    """(raw - offset) * gain, and 0 where there is no data."""
    for band in range(len(raw)):
        source, target, offset, gain = raw[band], out[band], offsets[band], gains[band]
        for at in range(len(valid)):
            value = float32((float64(source[at]) - offset) * gain)
            target[at] = value if valid[at] else float32(0)


@kernel
def draw_in_tails(values: Array, knee: float) -> None:
    """Leave small values nearly alone, and make those beyond the knee grow as a square root."""
    for at in range(len(values)):
        size = values[at] * float32(1 / knee)
        values[at] /= math.sqrt(math.sqrt(float32(1) + size * size))


@kernel
def mix_planes(planes: Array, matrix: Array, out: Array) -> None:
    """Add `matrix.T @ planes` to `out`. Unlike BLAS, it rounds a pixel alike in any window."""
    for first in range(0, planes.shape[1], STRETCH):
        for row in range(len(planes)):
            source = planes[row, first : first + STRETCH]
            for column in range(len(out)):
                target, factor = out[column, first : first + STRETCH], matrix[row, column]
                for at in range(len(source) if factor else 0):
                    target[at] += source[at] * factor


@kernel
def weigh_patches(padded: Array, weights: Array, out: Array) -> None:
    """Add to `out` the weighted sum of each pixel's patch. Its own value stands in for NaN."""
    side, width = len(weights), out.shape[1]
    for y in range(len(out)):
        own, target = padded[y + side // 2, side // 2 :], out[y]
        for down in range(side):
            for across in range(side):
                others, weight = padded[y + down, across:], weights[down, across]
                for x in range(width):
                    target[x] += weight * (own[x] if math.isnan(others[x]) else others[x])


@kernel
def look_up_classes(table: Array, clusters: Array, valid: Array, out: Array) -> None:
    """Each cluster's class, and 0 where there is no data."""
    for at in range(len(out)):
        out[at] = table[uint32(clusters[at])] * valid[at]


@kernel
def add_up_bands(raw: Array, labels: Array, origins: Array, counts: Array, moments: Array) -> None:
    """Count each class, and add up its pixels' values, less the origins, and their squares."""
    for at in range(len(labels)):
        counts[labels[at]] += 1
        if labels[at]:
            totals = moments[uint32(labels[at])]
            for band in range(len(raw)):
                value = float64(raw[band, at]) - origins[band]
                totals[band, 0] += value
                totals[band, 1] += value * value
