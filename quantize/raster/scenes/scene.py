"""A scene: bands on one grid, read a window at a time from any thread."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import Grid, Window
from quantize.raster.geometry.vectors import Shapes, is_vector_file
from quantize.raster.io.gdal import decoding_in_parallel
from quantize.raster.scenes.bands import Band, SceneLike, describe_names, list_bands
from quantize.raster.scenes.block import Piece
from quantize.raster.scenes.reader import Reader, direct_offset
from quantize.running.parallel import remote_map, spans
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs, require_not_input
from quantize.support.phrases import phrase

WINDOW_SIDE, LEAST_WINDOW_SIDE, WINDOW_VALUES = 512, 128, 1 << 22
FEWEST_WINDOWS = 4  # so that threads share even a small scene
# Fitting and mapping go over a scene several times, so up to this size it is decoded only once.
HELD_BYTES = 64 << 20
ZERO_BORDER, MASK = "zero border", "mask"


@dataclass(frozen=True, eq=False)
class Scene:
    """Close it when done; it opens its files again if it is read after that."""

    bands: tuple[Band, ...]
    grid: Grid
    zero_is_nodata: bool = False
    mask: "Mask | None" = None
    are_classes: bool = False  # so that they are never averaged
    decoded: Piece | None = field(default=None, repr=False)  # see `held`
    _idle: list[list[Reader]] = field(default_factory=list, init=False, repr=False)

    @classmethod
    def of(cls, bands: Sequence[Band], notes: list[str]) -> "Scene":
        """The bands on the grid that most of them share; the finer on a tie."""
        grids = Counter(band.source.grid for band in bands)
        grid = max(grids, key=lambda grid: (grids[grid], -grid.pixel_size))
        for band in bands:
            if not grid.overlap(band.source.grid):
                raise InputError(
                    f"the bands do not overlap: {band.name} has {band.source.grid}, others {grid}"
                )
        if moved := [band for band in bands if direct_offset(band.source.grid, grid) is None]:
            notes.append(
                phrase(
                    "Brought {bands} to the grid that most share: {grid}.",
                    bands=describe_names(moved),
                    grid=grid.describe(),
                )
            )
        return cls(tuple(bands), grid)

    @classmethod
    def of_classes(cls, source: SceneLike, grid: Grid | None = None) -> "Scene":
        """The first band as whole numbers, even if it has a colour table."""
        band = list_bands(source, [], expand_palette=False)[0]
        return cls((band,), band.source.grid, are_classes=True).on(grid or band.source.grid)

    def on(self, grid: Grid) -> "Scene":
        if not grid.overlap(self.grid):
            raise InputError(f"they do not overlap: one has {grid}, the other {self.grid}")
        return self if grid == self.grid else replace(self, grid=grid, decoded=None)

    def held(self) -> "Scene":
        """The same scene, read from memory if it is small and is to be worked on here."""
        shape = len(self.bands), *self.grid.whole.shape
        is_here = self.decoded or all(isinstance(b.source.data, np.ndarray) for b in self.bands)
        if is_here or remote_map.get() or math.prod(shape) * self._dtype.itemsize > HELD_BYTES:
            return self
        with closing(self), decoding_in_parallel():
            return replace(self, decoded=Piece.of(*self._decode(self.grid.whole)))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(band.name for band in self.bands)

    def with_bands(self, names: Sequence[str]) -> "Scene":
        if tuple(names) == self.names:
            return self
        bands = tuple(self.bands[self.names.index(name)] for name in names)
        return replace(self, bands=bands, decoded=None)

    def require_other_file(self, output: PathLike | None) -> None:
        """A folder or a VRT leads to files that the user has not named."""
        if output is not None:
            with guarding_inputs(*(file for band in self.bands for file in band.source.files)):
                require_not_input(output)

    def windows(self, side: int | None = None, halo: int = 0) -> list[Window]:
        """In reading order, and shaped to suit the way the files are stored."""
        height, width = (side, side) if side else self._window_shape(halo)
        rows, columns = spans(self.grid.height, height), spans(self.grid.width, width)
        return [Window(down, across) for down in rows for across in columns]

    def read(self, window: Window) -> Piece:
        if self.decoded:
            part = self.decoded.copied(window)
            raw, causes = part.raw, part.causes
        else:
            raw, causes = self._decode(window)
        if self.zero_is_nodata:
            causes[ZERO_BORDER] = np.asarray(raw.any(axis=0))
        if self.mask:
            causes[MASK] = self.mask.keeps(window)
        return Piece.of(raw, causes)

    @property
    def scales(self) -> Array:
        return np.array([band.scale for band in self.bands], float)

    @property
    def offsets(self) -> Array:
        return np.array([band.offset for band in self.bands], float)

    def measurements(self, raw: Array) -> Array:
        """Rows of stored values in the bands' own units."""
        return raw * self.scales + self.offsets

    def as_stored(self, measurements: Array) -> Array:
        return (measurements - self.offsets) / self.scales

    def close(self) -> None:
        while self._idle:
            for reader in self._idle.pop():
                reader.close()
        if self.mask and isinstance(self.mask.shape, Scene):
            self.mask.shape.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "decoded": None, "_idle": []}

    @cached_property
    def _dtype(self) -> np.dtype[Any]:
        """One of few types, since each is compiled for."""
        grids = {band.source.grid for band in self.bands}
        is_direct = all(direct_offset(grid, self.grid) is not None for grid in grids)
        common = np.result_type(
            *{band.dtype for band in self.bands}, np.uint8 if is_direct else np.float32
        )
        return (
            common
            if common in (np.uint8, np.uint16, np.int16, np.float32)
            else np.dtype(np.float64)
        )

    def _window_shape(self, halo: int) -> tuple[int, int]:
        shared_out = self.grid.height * self.grid.width // FEWEST_WINDOWS
        pixels = min(WINDOW_SIDE**2, WINDOW_VALUES // len(self.bands), shared_out)
        pixels = max(pixels, LEAST_WINDOW_SIDE**2)
        source = self.bands[0].source
        if (
            source.block[0] < LEAST_WINDOW_SIDE
            and source.block[1] >= source.grid.width > WINDOW_SIDE
        ):
            # Stored in strips of whole rows.
            height = max(1, 2 * pixels // self.grid.width, 4 * halo)
            return height, min(self.grid.width, max(4 * pixels // height, 4 * halo))
        if hasattr(source.data, "chunksize"):  # Any part of a lazy chunk costs all of it.
            return max(source.block[0], LEAST_WINDOW_SIDE), max(source.block[1], LEAST_WINDOW_SIDE)
        side = 1 << (pixels.bit_length() - 1) // 2
        if len(self.bands) <= 16:  # A window smaller than a block would decode it again.
            side = max(side, min(max(source.block), 2 * WINDOW_SIDE))
        return side, side

    def _decode(self, window: Window) -> tuple[Array, dict[str, Array]]:
        """The stored values, and where each band holds data unless that is everywhere."""
        raw = np.empty((len(self.bands), *window.shape), self._dtype)
        masks: list[Array | None] = []
        with self._readers() as readers:
            for reader, group in zip(readers, self._groups(), strict=True):
                masks += reader.read(window, raw[len(masks) : len(masks) + len(group)])
        named = zip(self.names, masks, strict=True)
        return raw, {name: mask for name, mask in named if mask is not None}

    def _groups(self) -> list[list[Band]]:
        return [list(group) for _, group in groupby(self.bands, lambda band: band.source)]

    @contextmanager
    def _readers(self) -> Iterator[list[Reader]]:
        """A dataset must never be used by two threads at once."""
        try:
            readers = self._idle.pop()
        except IndexError:
            readers = [Reader(group, self.grid, self.are_classes) for group in self._groups()]
        try:
            yield readers
        finally:
            self._idle.append(readers)


@dataclass(frozen=True, eq=False)
class Mask:
    """Keeps the pixels inside polygons, or where a raster is not zero or has one of `values`."""

    shape: Scene | Shapes
    values: tuple[float, ...] = ()
    inverted: bool = False

    @classmethod
    def read(
        cls, source: Any, grid: Grid, values: Sequence[float] | None, inverted: bool
    ) -> "Mask":
        shape = (
            Shapes.read(source, grid) if is_vector_file(source) else Scene.of_classes(source, grid)
        )
        return cls(shape, tuple(values or ()), inverted)

    def keeps(self, window: Window) -> Array:
        if isinstance(self.shape, Shapes):
            return (self.shape.burned(window) > 0) != self.inverted
        piece = self.shape.read(window)
        marked = np.isin(piece.raw[0], self.values) if self.values else piece.raw[0] != 0
        is_nodata_named = self.shape.bands[0].nodata in self.values
        return np.where(piece.valid, marked, is_nodata_named) != self.inverted
