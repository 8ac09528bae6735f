"""Masks: rasters or polygons that say which pixels of a scene to use."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, OptionError
from quantize.raster.geometry.geojson import is_vector_file, read_geojson
from quantize.raster.geometry.grid import Grid, Window
from quantize.raster.geometry.shapes import Shapes
from quantize.raster.scenes.scene import Scene
from quantize.support.files import PathLike

MasksLike = PathLike | Array | Sequence[PathLike | Array]
MaskValues = Sequence[float] | Sequence[Sequence[float] | None]
MaskInversions = bool | Sequence[bool]


@dataclass(frozen=True, eq=False)
class MaskRule:
    """Keeps the pixels inside polygons, or where a raster is not zero or has one of `values`."""

    source: Any
    values: tuple[float, ...]
    inverted: bool

    def on(self, grid: Grid, notes: list[str]) -> "RasterMask | PolygonMask":
        try:
            if is_vector_file(self.source):
                shapes = Shapes.on(grid, read_geojson(self.source))
                return PolygonMask(shapes, self.inverted, (str(self.source),))
            scene = Scene.of_classes(self.source, notes).on(grid)
        except InputError as error:
            raise InputError(f"the mask does not suit the scene: {error}") from error
        return RasterMask(scene, self.values, self.inverted, scene.files)


@dataclass(frozen=True, eq=False)
class RasterMask:
    scene: Scene
    values: tuple[float, ...]
    inverted: bool
    files: tuple[str, ...]

    def keeps(self, window: Window) -> Array:
        chip = self.scene.read(window)
        marked = np.isin(chip.raw[0], self.values) if self.values else chip.raw[0] != 0
        is_nodata_named = self.scene.bands[0].nodata in self.values
        return np.where(chip.valid, marked, is_nodata_named) != self.inverted

    def close(self) -> None:
        self.scene.close()


@dataclass(frozen=True, eq=False)
class PolygonMask:
    shapes: Shapes
    inverted: bool
    files: tuple[str, ...]

    def keeps(self, window: Window) -> Array:
        return (self.shapes.burned(window) > 0) != self.inverted

    def close(self) -> None:
        """It holds no file open."""


def mask_rules(
    mask: MasksLike | None, mask_values: MaskValues | None, invert_mask: MaskInversions
) -> tuple[MaskRule, ...]:
    """Pair each mask with its own values and inversion."""
    sources = [] if mask is None else list(mask) if isinstance(mask, list | tuple) else [mask]
    values: list[Any] = (
        [] if mask_values is None else np.array(mask_values, object, ndmin=1).tolist()
    )
    if not sources:
        if values or np.any(invert_mask):
            raise OptionError("mask values and an inverted mask need a mask")
        return ()
    if not values:
        values = [None] * len(sources)
    elif all(map(np.isscalar, values)):
        values = [values]
    inversions = np.ravel(invert_mask).tolist() if np.any(invert_mask) else [False] * len(sources)
    if not len(sources) == len(values) == len(inversions):
        raise OptionError(
            "mask_values and invert_mask need an entry for each mask, "
            "such as [[3, 8], None] and [True, False] for two"
        )
    return tuple(map(_rule, sources, values, inversions))


def _rule(source: Any, values: Any, inverted: bool) -> MaskRule:
    try:
        numbers = () if values is None else tuple(np.array(values, float, ndmin=1).tolist())
    except (TypeError, ValueError):
        raise OptionError(f"mask values must be numbers, not {values!r}") from None
    if numbers and is_vector_file(source):
        raise OptionError(f"{source} holds polygons, which have no mask values")
    # Workers have other working folders. What is no file may be a name that GDAL knows.
    is_file = isinstance(source, str | os.PathLike) and Path(source).exists()
    return MaskRule(Path(source).absolute() if is_file else source, numbers, bool(inverted))
