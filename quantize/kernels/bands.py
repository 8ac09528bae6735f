"""Arithmetic on the bands of a scene. Each band is a flat plane."""

import math

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.arguments import Fixed
from quantize.kernels.jit.loader import float32, float64, helper, int64, kernel, uint32, uint64
from quantize.kernels.simd import LANES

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
def measure_mixtures(
    raw: Array, valid: Array, offsets: Array, gains: Array, matrix: Array, held: Array, out: Array
) -> None:
    """Each pixel's length after `rescale_planes` and `mix_planes`, rounded as they round.

    There must be at least LANES pixels. `held` is scratch: float32 lanes for each band.
    """
    size, zero = len(valid), simd.splat(0, held)
    for first in range(0, size, LANES):
        at, total = min(first, size - LANES), zero
        is_valid = simd.load(valid, at) != 0
        for band in range(len(raw)):
            steps = simd.convert(simd.load(raw, band * size + at), offsets) - offsets[band]
            scaled = simd.convert(steps * gains[band], held)
            simd.store(held, band * LANES, simd.where(is_valid, scaled, zero))
        for column in range(matrix.shape[1]):
            mixed = zero
            for band in range(len(raw)):
                if matrix[band, column]:
                    mixed = mixed + simd.load(held, band * LANES) * matrix[band, column]
            total = total + mixed * mixed
        simd.store(out, at, simd.sqrt(total))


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
    """Count each class, and add up its pixels' values, less the origins, and their squares.

    `moments` is (classes, bands, 2, LANES). Neighbours are mostly of one class or two, so whole
    lanes are added for each class among them.
    """
    whole, size = len(labels) // LANES * LANES, raw.shape[1]
    zero = simd.splat(0, moments)
    for at in range(0, whole, LANES):
        own, left = simd.load(labels, at), (1 << LANES) - 1
        while left:
            label = int64(labels[at + simd.lowest_bit(left)])
            is_member = own == label
            left &= ~simd.bits(is_member)
            counts[label] += int64(simd.total(simd.where(is_member, 1, zero)))
            for band in range(len(raw) if label else 0):
                values = simd.convert(simd.load(raw, band * size + at), moments) - origins[band]
                values, place = simd.where(is_member, values, zero), (label * len(raw) + band) * 2
                for power in range(2):
                    total = simd.load(moments, (place + power) * LANES)
                    simd.store(
                        moments,
                        (place + power) * LANES,
                        total + (values * values if power else values),
                    )
    for at in range(whole, len(labels)):
        counts[labels[at]] += 1
        for band in range(len(raw) if labels[at] else 0):
            value = float64(raw[band, at]) - origins[band]
            moments[labels[at], band, 0, 0] += value
            moments[labels[at], band, 1, 0] += value * value


@kernel
def unpack_tile(
    tile: Array, bands: Fixed, chosen: Array, is_differenced: int, out: Array, top: int, left: int
) -> None:
    """Copy the `chosen` of a tile's interleaved bands into the planes of `out`, from a place on.

    TIFF's predictor stores each value as its difference from the one before, which wraps around.
    """
    width = min(tile.shape[1] // bands, out.shape[2] - left)
    whole = width // LANES * LANES
    for y in range(min(len(tile), out.shape[1] - top)):
        for plane in range(len(chosen)):
            source, target = tile[y, chosen[plane] :], out[plane, top + y, left:]
            for x in range(width):
                target[x] = source[uint64(x * bands)]
            if is_differenced:
                carried = simd.splat(0, out)
                for x in range(0, whole, LANES):
                    steps = simd.running_total(simd.load(target, x))
                    simd.store(target, x, steps + carried)
                    carried = carried + simd.last(steps)
                for x in range(max(1, whole), width):
                    target[x] += target[x - 1]


@kernel
def estimate_missing(rows: Array, precision: Array, missing: Array, factor: Array) -> None:
    """Replace each NaN by its expected value given the rest of its row, for a Gaussian of mean 0.

    `missing` (columns,) and `factor` (columns, columns + 1) are scratch. Neighbouring pixels
    mostly lack the same bands, so the factor is kept until that changes.
    """
    count = 0
    for at in range(len(rows)):
        row, found, is_same = rows[at], 0, True
        for column in range(len(row)):
            if math.isnan(row[column]):
                is_same = is_same and found < count and missing[found] == column
                missing[found], row[column] = column, 0
                found += 1
        if not is_same:
            count = found
            _factor_part(precision, missing[:found], factor)
        _solve_part(row, precision, missing[:found], factor)


@helper
def _factor_part(matrix: Array, part: Array, factor: Array) -> None:
    """Cholesky's factor of some rows and columns of a matrix."""
    for row in range(len(part)):
        for column in range(row + 1):
            rest = matrix[part[row], part[column]]
            for earlier in range(column):
                rest -= factor[row, earlier] * factor[column, earlier]
            factor[row, column] = rest / factor[column, column] if column < row else math.sqrt(rest)


@helper
def _solve_part(values: Array, precision: Array, part: Array, factor: Array) -> None:
    """The values of `part`, which come as 0, that make all the values most likely."""
    last = factor.shape[1] - 1  # This spare column holds the right-hand side.
    for row in range(len(part)):
        pull, weights = 0.0, precision[part[row]]
        for column in range(len(values)):
            pull -= weights[column] * values[column]
        factor[row, last] = pull
    for row in range(len(part)):
        rest = factor[row, last]
        for earlier in range(row):
            rest -= factor[row, earlier] * values[part[earlier]]
        values[part[row]] = rest / factor[row, row]
    for row in range(len(part) - 1, -1, -1):
        rest = values[part[row]]
        for later in range(row + 1, len(part)):
            rest -= factor[later, row] * values[part[later]]
        values[part[row]] = rest / factor[row, row]
