"""A small picture of a scene, gathered as its windows pass by."""

import math

import numpy as np

from quantize._typing import Array
from quantize.raster.geometry.grid import Grid, Window
from quantize.raster.pixels.sampling import thinned
from quantize.raster.products.product import SURFACE
from quantize.raster.scenes.chip import Chip
from quantize.raster.scenes.scene import Scene

THUMBNAIL_SIDE = 800
STRETCH_PERCENTILES, STRETCH_PIXELS = (2, 98), 50_000
TRUE_COLOR = ("red", "green", "blue")
DISPLAY_GAMMA = 1.6  # lightens dark ground, as the eye does


class Quicklook:
    """The scene in three of its bands, at most `THUMBNAIL_SIDE` pixels a side."""

    def __init__(self, scene: Scene) -> None:
        self._step = thumbnail_step(scene.grid)
        self._is_plain = not scene.grid.is_georeferenced and scene.bands[0].dtype == np.uint8
        shown = shown_bands(scene)
        self._scales, self._offsets = scene.scales[shown], scene.offsets[shown]
        self._has_haze = scene.bands[shown[0]].unit != SURFACE
        self._is_true_color = bool(_true_color_bands(scene)) and not self._is_plain
        self._shape = self._shrunk(scene.grid.whole).shape
        self._parts: list[tuple[Window, Array]] = []

    def add(self, window: Window, planes: Array) -> None:
        """`planes` come from `quicklook_part`."""
        if planes.size:
            self._parts.append((self._shrunk(window), planes))

    def picture(self) -> Array:
        """RGBA bytes. All but plain pictures are stretched for contrast."""
        planes = np.full((3, *self._shape), np.nan, np.float32)
        for window, part in self._parts:
            planes[:, *window] = part
        valid = ~np.isnan(planes[0])
        low, high = np.zeros(3), np.full(3, 255.0)
        if valid.any() and not self._is_plain:
            places = np.flatnonzero(valid)
            some = planes.reshape(3, -1)[:, thinned(places, STRETCH_PIXELS)]
            low, high = np.percentile(some, STRETCH_PERCENTILES, axis=1)
        if self._is_true_color:
            # One gain for all three keeps the hues. Each band's own black takes any haze away.
            if not self._has_haze:
                low = ((low * self._scales + self._offsets).min() - self._offsets) / self._scales
            high = low + np.abs((high - low) * self._scales).max() / np.abs(self._scales)
        power = 1 / DISPLAY_GAMMA if self._is_true_color else 1
        picture = np.empty((*valid.shape, 4), np.uint8)
        for band, (dark, light) in enumerate(zip(low.tolist(), high.tolist(), strict=True)):
            shades = np.fmin(np.fmax(planes[band], dark), light) - dark
            picture[..., band] = (shades / max(light - dark, 1e-30)) ** power * 255 + 0.5
        picture[..., 3] = valid * np.uint8(255)
        return picture

    def _shrunk(self, window: Window) -> Window:
        ends = ([math.ceil(end / self._step) for end in side] for side in window.ranges())
        return Window(*(slice(*side) for side in ends))


def quicklook_part(scene: Scene, window: Window, chip: Chip) -> Array:
    """A window's part of the picture, in the shown bands; NaN for nodata."""
    step = thumbnail_step(scene.grid)
    shown = tuple(slice(-side.start % step, None, step) for side in window)
    planes = chip.raw[:, *shown][shown_bands(scene)].astype(np.float32)
    planes[:, ~chip.valid[shown]] = np.nan
    return planes


def thumbnail_step(grid: Grid) -> int:
    return math.ceil(max(grid.height, grid.width) / THUMBNAIL_SIDE)


def shown_bands(scene: Scene) -> list[int]:
    """Red, green and blue where it is known which they are; otherwise the third to the first."""
    if known := _true_color_bands(scene):
        return known
    names = [name.casefold() for name in scene.names]
    # Landsat 8 and Sentinel-2 have a coastal band before blue.
    has_coastal = "b1" not in names or not {"b10", "b11", "b8a"}.isdisjoint(names)
    numbered = ["b4", "b3", "b2"] if has_coastal else ["b3", "b2", "b1"]
    if set(numbered) <= set(names):
        return [names.index(name) for name in numbered]
    return [0, 0, 0] if len(names) < 3 else [0, 1, 2] if len(names) == 3 else [2, 1, 0]


def _true_color_bands(scene: Scene) -> list[int]:
    seen = [band.channel and band.channel.name for band in scene.bands]
    return [seen.index(name) for name in TRUE_COLOR] if set(TRUE_COLOR) <= set(seen) else []
