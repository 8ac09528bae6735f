"""Masks: rasters or polygons that say which pixels of a scene to use."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, OptionError, require_whole
from quantize.raster.geometry.grid import Grid, Window
from quantize.raster.geometry.shapes import Shapes
from quantize.raster.scenes.scene import Scene
from quantize.raster.vectors.reading import is_vector_file, read_vectors
from quantize.support.files import PathLike

MasksLike = PathLike | Array | Sequence[PathLike | Array]
MaskValues = Sequence[float] | Sequence[Sequence[float] | None]
MaskBits = Sequence[int] | Sequence[Sequence[int] | None]
MaskInversions = bool | Sequence[bool]
HIGHEST_BIT = 31


@dataclass(frozen=True, eq=False)
class MaskRule:
    """Keeps the pixels inside polygons, or where a raster is not zero, or has a value or a bit."""

    source: Any
    values: tuple[float, ...]
    inverted: bool
    bits: tuple[int, ...] = ()  # from 0, the lowest

    def on(self, grid: Grid, notes: list[str]) -> "RasterMask | PolygonMask":
        try:
            if is_vector_file(self.source):
                vectors = read_vectors(self.source)
                return PolygonMask(Shapes.on(grid, vectors, notes), self.inverted, vectors.files)
            scene = Scene.of_classes(self.source, notes).on(grid)
            kind = scene.bands[0].dtype
            if self.bits and (kind.kind == "f" or max(self.bits) >= 8 * kind.itemsize):
                raise InputError(f"its values are {kind}, which has no bit {max(self.bits)}")
        except InputError as error:
            raise InputError(f"the mask does not suit the scene: {error}") from error
        return RasterMask(
            scene, self.values, self.inverted, scene.files, sum({1 << n for n in self.bits})
        )


@dataclass(frozen=True, eq=False)
class RasterMask:
    scene: Scene
    values: tuple[float, ...]
    inverted: bool
    files: tuple[str, ...]
    bits: int = 0  # as one number

    def keeps(self, window: Window) -> Array:
        chip = self.scene.read(window)
        if self.bits:
            nodata = self.scene.bands[
                0
            ].nodata  # Landsat's fill is both a bit and the nodata value.
            flags = np.nan_to_num(np.where(chip.valid, chip.raw[0], nodata or 0)).astype(np.int64)
            return (flags & self.bits > 0) != self.inverted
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
        marked = self.shapes.burned(window) > 0
        marked[tuple(self.shapes.points_in(window)[:, 1:].T)] = True
        return marked != self.inverted

    def close(self) -> None:
        """It holds no file open."""


def mask_rules(
    mask: MasksLike | None,
    mask_values: MaskValues | None,
    invert_mask: MaskInversions,
    mask_bits: MaskBits | None = None,
) -> tuple[MaskRule, ...]:
    """Pair each mask with its own values or bits, and its inversion."""
    sources = [] if mask is None else list(mask) if isinstance(mask, list | tuple) else [mask]
    values, bits = (_for_each(lists, len(sources)) for lists in (mask_values, mask_bits))
    if not sources:
        if values or bits or np.any(invert_mask):
            raise OptionError("mask values, mask bits and an inverted mask need a mask")
        return ()
    inversions = np.ravel(invert_mask).tolist() if np.any(invert_mask) else [False] * len(sources)
    if not len(sources) == len(values) == len(bits) == len(inversions):
        raise OptionError(
            "mask_values, mask_bits and invert_mask need an entry for each mask, "
            "such as [[3, 8], None] and [True, False] for two"
        )
    return tuple(map(_rule, sources, values, bits, inversions))


def _for_each(given: Any, masks: int) -> list[Any]:
    """A list or None for each mask. A plain list of numbers is that of the only mask."""
    entries = [] if given is None else np.array(given, object, ndmin=1).tolist()
    return (
        [None] * masks if not entries else [entries] if all(map(np.isscalar, entries)) else entries
    )


def _rule(source: Any, values: Any, bits: Any, inverted: bool) -> MaskRule:
    try:
        numbers = () if values is None else tuple(np.array(values, float, ndmin=1).tolist())
    except (TypeError, ValueError):
        raise OptionError(f"mask values must be numbers, not {values!r}") from None
    listed = [] if bits is None else np.ravel(bits).tolist()
    places = tuple(require_whole("a mask bit", bit, 0, HIGHEST_BIT) for bit in listed)
    if numbers and places:
        raise OptionError("a mask takes either values or bits")
    if (numbers or places) and is_vector_file(source):
        raise OptionError(f"{source} holds polygons, which have no mask values or bits")
    # Workers have other working folders. What is no file may be a name that GDAL knows.
    is_file = isinstance(source, str | os.PathLike) and Path(source).exists()
    source = Path(source).absolute() if is_file or is_vector_file(source) else source
    return MaskRule(source, numbers, bool(inverted), places)
