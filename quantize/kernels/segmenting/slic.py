"""The two steps of SLIC, which is k-means on colour and place with a search near each centre."""

from quantize._typing import Array
from quantize.kernels import simd
from quantize.kernels.jit.loader import float32, helper, int64, kernel, uint32
from quantize.kernels.simd import LANES

# The columns of a label's totals, before the sums of its planes.
SIZE, PLACE, VALUES = 0, 1, 4


@helper
def _window(middle: float, reach: float, length: int) -> tuple[int, int]:
    return max(0, int64(middle - reach + 1)), min(length, int64(middle + reach) + 1)


@kernel
def claim_pixels(
    planes: Array,
    centers: Array,
    reach: Array,
    pull: Array,
    ramp: Array,
    gaps: Array,
    labels: Array,
) -> None:
    """Give each pixel to the nearest centre within `reach`, if that is nearer than its gap.

    `planes` holds three coordinates of colour, and its rows are whole lanes. A centre is z, y, x
    and a colour. `pull` weighs the squared steps along each axis, and `ramp` counts the columns.
    """
    _, depth, height, width = planes.shape
    size = depth * height * width
    for label in range(len(centers)):
        center = centers[label]
        front, back = _window(center[0], reach[0], depth)
        top, bottom = _window(center[1], reach[1], height)
        left, right = _window(center[2], reach[2], width)
        for x in range(left - left % LANES, right, LANES):
            step = simd.load(ramp, x) - center[2]
            across = simd.where(step * step <= reach[2] ** 2, step * step * pull[2], step + 1e30)
            for z in range(front, back):
                deep = pull[0] * (float32(z) - center[0]) ** 2
                for y in range(top, bottom):
                    at = (z * height + y) * width + x
                    gap = across + (deep + pull[1] * (float32(y) - center[1]) ** 2)
                    for plane in range(3):
                        step = simd.load(planes, plane * size + at) - center[3 + plane]
                        gap = gap + step * step
                    best = simd.load(gaps, at)
                    simd.store(labels, at, simd.where(gap < best, label + 1, simd.load(labels, at)))
                    simd.store(gaps, at, simd.minimum(gap, best))


@kernel
def add_up_labels(labels: Array, planes: Array, totals: Array) -> None:
    """Add each pixel to its label's row of `totals`: 1, its z, y and x, and three values."""
    depth, height, width = labels.shape
    for z in range(depth):
        for y in range(height):
            row, x = labels[z, y], 0
            first, second, third = planes[0, z, y], planes[1, z, y], planes[2, z, y]
            while x < width:
                label, start = row[uint32(x)], x
                a = b = c = 0.0
                while x < width and row[uint32(x)] == label:
                    a, b, c = a + first[uint32(x)], b + second[uint32(x)], c + third[uint32(x)]
                    x += 1
                total, run = totals[uint32(label)], x - start
                total[SIZE] += run
                total[PLACE] += run * z
                total[PLACE + 1] += run * y
                total[PLACE + 2] += run * (start + x - 1) / 2
                total[VALUES] += a
                total[VALUES + 1] += b
                total[VALUES + 2] += c
