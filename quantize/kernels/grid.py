"""Neighbourhood operations on planes of pixels. Label 0 means no data."""

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.loader import float32, int64, kernel
from quantize.kernels.simd import LANES


@kernel
def smooth_along(
    planes: Array, valid: Array, taps: Array, step: int, edge: float, weights: Array, out: Array
) -> None:
    """Average each pixel with those `step` places apart that are valid and alike.

    Planes are flat, with enough padding at both ends. A neighbour's weight is its tap, fading to
    nothing as its squared distance nears `edge`. `weights` is scratch: lanes for each tap.
    """
    size, radius = planes.shape[1], len(taps) // 2
    for at in range(radius * step, size - radius * step - LANES + 1, LANES):
        total = simd.splat(1e-30, planes)
        for tap in range(len(taps)):
            other, distance = at + (tap - radius) * step, simd.splat(0, planes)
            for plane in range(len(planes)):
                gap = simd.load(planes, plane * size + other) - simd.load(planes, plane * size + at)
                distance = distance + gap * gap
            likeness = simd.maximum(1 - distance * float32(1 / edge), 0)
            weight = likeness * likeness * taps[tap] * simd.convert(simd.load(valid, other), planes)
            simd.store(weights, tap * LANES, weight)
            total = total + weight
        for plane in range(len(planes)):
            summed = simd.splat(0, planes)
            for tap in range(len(taps)):
                values = simd.load(planes, plane * size + at + (tap - radius) * step)
                summed = summed + values * simd.load(weights, tap * LANES)
            simd.store(out, plane * size + at, summed / total)


@kernel
def vote_in_squares(padded: Array, side: int, votes: Array, out: Array) -> None:
    """Give each pixel the commonest label around it: its own on a tie, or else the lowest."""
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            own, agreeing = padded[y + side // 2, x + side // 2], 0
            for down in range(side):
                line = padded[y + down, x:]
                for across in range(side):
                    agreeing += line[across] == own
            best, most = own, agreeing
            if own and 2 * agreeing < side * side:
                for down in range(side):
                    line = padded[y + down, x:]
                    for across in range(side):
                        votes[line[across]] += 1
                for down in range(side):
                    line = padded[y + down, x:]
                    for across in range(side):
                        label, count = line[across], int64(votes[line[across]])
                        wins = count > most or (count == most and best != own and label < best)
                        best, most = (label, count) if label and wins else (best, most)
                        votes[label] = 0
            out[y, x] = best
