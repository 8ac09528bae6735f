"""Samples of more than 8 bits, and the colour spaces for them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.image.color.spaces import ColorSpace, srgb_to_light


@dataclass(frozen=True, eq=False)
class Depth:
    """A picture's samples as its file has them. Alpha is brought to 0..255, as everywhere else."""

    samples: Array  # uint16, in the shape of the picture's frames
    levels: Array  # float32: for each sample from black to white, its level in 0..255
    is_stated: bool  # the file says where white is; otherwise the samples suggested it
    unit: float = 1  # what a step of the samples is in the file: less than 1 for floats

    @property
    def white(self) -> int:
        return len(self.levels) - 1

    def to_bytes(self, colors: Array) -> Array:
        """RGB or RGBA samples, of any shape, as they are shown."""
        shown = np.rint(self.levels).astype(np.uint8)[colors]
        shown[..., 3:] = colors[..., 3:]
        return shown

    def remainders(self, colors: Array) -> Array:
        """What `to_bytes` rounds away from red, green and blue."""
        return (self.levels - np.rint(self.levels))[colors[..., :3]]

    def in_file_units(self, colors: Array) -> Array:
        return colors if self.unit == 1 else colors * [*[self.unit] * 3, 1][: colors.shape[1]]


@dataclass(frozen=True, eq=False)
class DeepSpace(ColorSpace):
    """The same points as for bytes, from uint16 samples that reach `white`, and back."""

    white: int = 0xFFFF

    def points(self, pixels: Array) -> Array:
        if pixels.dtype == np.uint8:
            return super().points(pixels).astype(np.float32)
        points = pixels.astype(np.float32)
        if self.curve is None:
            points[:, :3] *= np.float32(255 / self.white)
        else:
            _, before, after, (knee, slope, lift) = self.curve
            mixed = _mix(before, self._light[pixels[:, :3]])
            points[:, :3] = _mix(
                after, np.where(mixed <= knee, mixed * slope + lift, np.cbrt(mixed))
            )
        if pixels.shape[1] == 4:
            points[:, 3] = self.half_range
            return (points - self._grey) * (pixels[:, 3:] / np.float32(255))
        return points

    def colors(self, points: Array) -> Array:
        colors = super().colors(points).astype(np.uint16)
        if points.shape[1] == 4:
            opacity = (points[:, 3:] / self.half_range).clip(1 / 255, 1)
            points = points[:, :3] / opacity + self._grey[:3]
        colors[:, :3] = np.rint(self._to_rgb(points) * (self.white / 255)).clip(0, self.white)
        return colors

    @cached_property
    def _light(self) -> Array:
        return srgb_to_light(np.arange(self.white + 1) / self.white)


def _mix(matrix: Any, values: Array) -> Array:
    """Not a matrix product, whose last bits depend on how BLAS splits the rows."""
    return matrix[:, 3] + sum(values[:, [column]] * matrix[:, column] for column in range(3))
