"""Measure labelled regions."""

from quantize._typing import Array
from quantize.kernels.jit.loader import kernel, uint32

# The columns of a region's totals, after the sums of its channels.
PIXELS, OPAQUE_PIXELS, X_SUM, Y_SUM, LEFT, TOP, RIGHT, BOTTOM = range(4, 12)


@kernel
def measure_regions(labels: Array, pixels: Array, totals: Array) -> None:
    """Fill a row of zeros for each label. RIGHT and BOTTOM lie just outside the region."""
    height, width = labels.shape
    for y in range(height):
        for x in range(width):
            total, pixel = totals[uint32(labels[y, x])], pixels[y * width + x]
            alpha = pixel[3] if len(pixel) == 4 else 255
            for channel in range(3):
                total[channel] += pixel[channel]
            if not total[PIXELS]:
                total[LEFT], total[TOP] = x, y
            total[3] += alpha
            total[PIXELS] += 1
            total[OPAQUE_PIXELS] += alpha == 255
            total[X_SUM] += x
            total[Y_SUM] += y
            total[LEFT], total[RIGHT] = min(total[LEFT], x), max(total[RIGHT], x + 1)
            total[BOTTOM] = y + 1
