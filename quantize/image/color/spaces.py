"""The spaces in which colours are compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quantize._typing import Array
from quantize.errors import require_choice
from quantize.kernels.color import CubeRootSpace, convert_colors

SCRATCH_PIXELS = 256


def srgb_to_light(values: Array) -> Array:
    """Linear light from sRGB values, both in 0..1."""
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def light_to_srgb(light: Array) -> Array:
    light = light.clip(0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


@dataclass(frozen=True, eq=False)
class ColorSpace:
    """Turns pixels into points and centres back into colours. Without `curve`, plain RGB.

    A colour with alpha gets a fourth coordinate, and is drawn towards mid-grey as it fades.
    Squared distance is then the mean of that on a black and on a white background.
    """

    curve: CubeRootSpace | None = None

    def points(self, pixels: Array) -> Array:
        """One point for each row of RGB or RGBA bytes."""
        if self.curve is None and pixels.shape[1] == 3:
            return pixels
        if self.curve is None:
            points = pixels.astype(np.float32)
        else:
            points = np.zeros(pixels.shape, np.float32)
            convert_colors(pixels, self.curve, np.ones((3, SCRATCH_PIXELS), np.float32), points)
        if pixels.shape[1] == 4:
            points[:, 3] = self.half_range
            points -= self._grey
            points *= pixels[:, 3:] / np.float32(255)
        return points

    def colors(self, points: Array) -> Array:
        """The nearest bytes to each point."""
        if points.shape[1] == 3:
            return _to_bytes(self._to_rgb(points))
        opacity = (points[:, 3:] / self.half_range).clip(1 / 255, 1)
        rgb = self._to_rgb(points[:, :3] / opacity + self._grey[:3])
        return _to_bytes(np.hstack([rgb, opacity * 255]))

    @cached_property
    def half_range(self) -> float:
        """Half the distance from black to white."""
        return float(np.sqrt(np.square(self._extremes[1] - self._extremes[0]).sum())) / 2

    @cached_property
    def _extremes(self) -> Array:
        return self.points(np.array([[0] * 3, [255] * 3], np.uint8)).astype(np.float64)

    @cached_property
    def _grey(self) -> Array:
        return np.append(self._extremes.mean(axis=0), 0).astype(np.float32)

    def _to_rgb(self, points: Array) -> Array:
        if self.curve is None:
            return points
        _, before, after, (knee, slope, lift) = self.curve
        roots = _unmix(after, points)
        mixed = np.where(roots <= knee * slope + lift, (roots - lift) / slope, roots**3)
        return light_to_srgb(_unmix(before, mixed)) * 255


def cube_root_space(before: Array, after: Array, toe: tuple[float, float, float]) -> ColorSpace:
    """A space of the Lab family; see `CubeRootSpace`. The offset columns may be left out."""
    matrices = (np.pad(matrix, [(0, 0), (0, 4 - matrix.shape[1])]) for matrix in (before, after))
    parts = srgb_to_light(np.arange(256) / 255), *matrices, np.array(toe)
    return ColorSpace(CubeRootSpace(*(part.astype(np.float32) for part in parts)))


def _unmix(matrix: Array, mixed: Array) -> Array:
    inverse = np.linalg.inv(matrix[:, :3].astype(np.float64))
    return ((mixed - matrix[:, 3])[:, None] * inverse).sum(axis=2)


def _to_bytes(values: Array) -> Array:
    """Halves round up, as they do in textbooks."""
    return np.floor(values + 0.5).clip(0, 255).astype(np.uint8)


RGB_TO_XYZ = np.array([
    [0.412453, 0.357580, 0.180423],
    [0.212671, 0.715160, 0.072169],
    [0.019334, 0.119193, 0.950227],
])  # fmt: skip
# Björn Ottosson's matrices, from linear sRGB to cone responses and from their roots to Oklab.
RGB_TO_CONES = np.array([
    [0.4122214708, 0.5363325363, 0.0514459929],
    [0.2119034982, 0.6806995451, 0.1073969566],
    [0.0883024619, 0.2817188376, 0.6299787005],
])  # fmt: skip
CONES_TO_OKLAB = np.array([
    [0.2104542553, 0.7936177850, -0.0040720468],
    [1.9779984951, -2.4285922050, 0.4505937099],
    [0.0259040371, 0.7827717662, -0.8086757660],
])  # fmt: skip
NO_TOE = 0, 1, 0

SPACES = {
    "rgb": ColorSpace(),
    "lab": cube_root_space(
        RGB_TO_XYZ / RGB_TO_XYZ.sum(axis=1, keepdims=True),
        np.array([[0, 116, 0, -16], [500, -500, 0, 0], [0, 200, -200, 0]]),
        ((6 / 29) ** 3, 841 / 108, 4 / 29),
    ),
    "oklab": cube_root_space(RGB_TO_CONES, CONES_TO_OKLAB, NO_TOE),
}


def color_space(name: str) -> ColorSpace:
    return SPACES[require_choice("space", name, SPACES)]
