"""The colours that are tried in place of each colour of a palette."""

import numpy as np

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.loader import float32, kernel
from quantize.kernels.simd import LANES


@kernel
def list_choices(planes: Array, gaps: Array, choices: Array) -> None:
    """Give each colour a lane, and fill its row of `choices` with the nearest colour in each lane.

    A colour that keeps its lane can be followed from pixel to pixel as a run. It takes the lane
    whose colours are furthest from it, so that near colours seldom shut each other out.
    """
    count = planes.shape[1]
    for color in range(count):
        simd.store(gaps, color * LANES, simd.splat(np.inf, gaps))
        simd.store(choices, color * LANES, simd.splat(color, choices))
    for color in range(count):
        nearest = simd.load(gaps, color * LANES)
        lane = simd.lowest_bit(simd.bits(nearest == simd.largest(nearest)))
        for other in range(count):
            gap = float32(-(other == color))
            for axis in range(len(planes)):
                gap += (planes[axis, other] - planes[axis, color]) ** 2
            if gap < gaps[other, lane]:
                gaps[other, lane], choices[other, lane] = gap, color
