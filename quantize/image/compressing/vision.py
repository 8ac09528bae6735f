"""A small model of the eye: a colour space, and where errors show."""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.image.color.spaces import NO_TOE, cube_root_space
from quantize.kernels.compressing.strip import CELL
from quantize.kernels.compressing.texture import describe_cells
from quantize.running.parallel import ordered_map, spans

# The cone responses of JPEG XL's XYB space. A little added light keeps noise in the darkest
# colours from looking important.
CONES = np.array([
    [0.3000, 0.6220, 0.0780, 0.005],
    [0.2300, 0.6920, 0.0780, 0.005],
    [0.2434, 0.2048, 0.5518, 0.005],
])  # fmt: skip
RED_GREEN_WEIGHT, BLUE_YELLOW_WEIGHT = 9, 1.17
OPPONENTS = np.array([[0.5, 0.5, 0], [0.5, -0.5, 0], [-0.5, -0.5, 1]])
PERCEPTUAL = cube_root_space(
    CONES, OPPONENTS * [[1], [RED_GREEN_WEIGHT], [BLUE_YELLOW_WEIGHT]], NO_TOE
)

# Contrast among neighbouring cells hides errors; finer grain was found not to.
MASKING_VARIANCE, MASKING_POWER = 7e-4, 0.15


@dataclass(frozen=True, eq=False)
class Texture:
    """One value for each cell of a frame."""

    sensitivity: Array  # 1 where it is smooth, less where detail hides errors
    visible: Array  # whether any pixel is not fully transparent
    flats: Array  # uint32: the packed colour of a cell with only one, or 0


def texture_of(frame: Array) -> Texture:
    height, width, channels = frame.shape

    def describe(rows: slice) -> tuple[Array, Array]:
        shape = -(-(rows.stop - rows.start) // CELL), -(-width // CELL)
        found = np.empty((2, *shape), np.float32), np.empty(shape, np.uint32)
        describe_cells(frame[rows].reshape(-1, channels), width, *found)
        return found

    cells, flats = zip(
        *ordered_map(describe, spans(height, CELL * max(1, (1 << 18) // width))), strict=True
    )
    means, visible = np.concatenate(cells, axis=1)
    variance = np.maximum(_around(means * means) - _around(means) ** 2, 0)
    sensitivity = (1 + variance / MASKING_VARIANCE) ** -MASKING_POWER
    # Powers round differently from one processor to the next; files should not.
    return Texture(sensitivity.round(2), visible > 0, np.concatenate(flats))


def _around(values: Array) -> Array:
    """The mean of each 3 x 3 neighbourhood."""
    padded = np.pad(values, 1, "edge")
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    return (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9
