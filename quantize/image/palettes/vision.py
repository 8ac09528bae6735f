"""A small model of the eye: a colour space, and where errors show."""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.image.color.spaces import NO_TOE, cube_root_space
from quantize.kernels.compressing.strip import CELL
from quantize.kernels.compressing.texture import describe_cells
from quantize.running.parallel import ordered_map, spans

# The constants here and in the parse were tuned together, for the fewest bytes at which photos and
# artwork show no more wash, bands or patterns than with pngquant; docs/methods.md has the method.

# The cone responses of JPEG XL's XYB space.
CONES = np.array([
    [0.3000, 0.6220, 0.0780],
    [0.2300, 0.6920, 0.0780],
    [0.2434, 0.2048, 0.5518],
])  # fmt: skip
# Cones overlap so much that errors in vivid colours look cheap in their space, and those wash out.
# So red, green and blue are mixed only this far towards them before their roots are taken.
CONE_SHARE = 0.17
# A little added light keeps noise in the darkest colours from looking important.
ADDED_LIGHT = 0.0042
# Lightness, red against green, and blue against yellow, from the roots of a nearly grey colour.
OPPONENTS = np.array([[0.25, 0.66, 0.09], [0.36, -0.36, 0], [-0.13, -0.27, 0.4]])
MIXING = CONE_SHARE * CONES + (1 - CONE_SHARE) * np.eye(3)
PERCEPTUAL = cube_root_space(
    np.column_stack([MIXING, [ADDED_LIGHT] * 3]), OPPONENTS @ np.linalg.inv(MIXING), NO_TOE
)

# Contrast among neighbouring cells hides errors; finer grain was found not to.
MASKING_VARIANCE, MASKING_POWER = 5e-5, 0.14
# In skies and fades, with less contrast than this, the eye finds any pattern: errors count more.
EVEN_VARIANCE, EVEN_EMPHASIS = 4.5e-5, 3.9
# A steady slope, as in a soft shadow, is even too: its contrast counts little beside its bends.
SLOPE_SHARE, BEND_WEIGHT = 0.08, 2


@dataclass(frozen=True, eq=False)
class Texture:
    """One value for each cell of a frame."""

    sensitivity: Array  # above 1 where it is even, and below 1 where detail hides errors
    visible: Array  # whether any pixel is not fully transparent
    flats: Array  # uint32: the packed colour of a cell with only one, or 0

    def part(self, rows: slice, columns: slice) -> "Texture":
        return Texture(
            *(each[rows, columns] for each in (self.sensitivity, self.visible, self.flats))
        )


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
    local = around(means)
    variance = np.maximum(around(means * means) - local**2, 0)
    detail = SLOPE_SHARE * variance + BEND_WEIGHT * around((means - local) ** 2)
    sensitivity = (1 + variance / MASKING_VARIANCE) ** -MASKING_POWER
    sensitivity *= 1 + EVEN_EMPHASIS / (1 + (np.minimum(variance, detail) / EVEN_VARIANCE) ** 2)
    # Powers round differently from one processor to the next; files should not.
    return Texture(sensitivity.round(2), visible > 0, np.concatenate(flats))


def around(values: Array) -> Array:
    """The mean of each 3 x 3 neighbourhood, over the last two axes."""
    padded = np.concatenate([values[..., :1, :], values, values[..., -1:, :]], axis=-2)
    rows = padded[..., :-2, :] + padded[..., 1:-1, :] + padded[..., 2:, :]
    padded = np.concatenate([rows[..., :1], rows, rows[..., -1:]], axis=-1)
    return (padded[..., :-2] + padded[..., 1:-1] + padded[..., 2:]) / 9
