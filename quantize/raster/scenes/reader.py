"""Read the bands of one source on any grid."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, Resampling
from rasterio.vrt import WarpedVRT

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import TURN, Grid, Window
from quantize.raster.io.blocks import Ranges, SharedBlocks
from quantize.raster.io.forking import delaying_forks
from quantize.raster.io.gdal import open_raster, quietly, reading
from quantize.raster.io.stacks import layers_of, stacked
from quantize.raster.io.tiles import DeflatedTiles
from quantize.raster.scenes.bands import Band, Source

# Fill values near the limit of float32 often differ from their tag in the last digit.
LARGEST_MEASUREMENT = 1e30
LARGE_BLOCK = 512  # pixels a side


def direct_offset(source: Grid, grid: Grid) -> tuple[int, int] | None:
    """Where the grid starts in the source, if it can be read from there without resampling."""
    offset = source.offset_of(grid)
    if offset is None or min(offset) < 0:
        return None
    fits = offset[0] + grid.height <= source.height and offset[1] + grid.width <= source.width
    return offset if fits else None


class Placement(NamedTuple):
    """A grid starts at `offset` in a source whose pixels are repeated so often each way."""

    offset: tuple[int, int]
    repeats: int = 1


def placement(source: Grid, grid: Grid) -> Placement | None:
    """How to read a grid from a source without GDAL's resampling, which is slow."""
    are_placed = source.has_transform and grid.has_transform and source.crs == grid.crs
    is_coarser = are_placed and source.pixel_size > grid.pixel_size > 0
    repeats = round(source.pixel_size / grid.pixel_size) if is_coarser else 1
    if repeats > 1:
        finer = source.transform @ Affine.scale(1 / repeats)
        source = Grid(source.height * repeats, source.width * repeats, source.crs, finer)
    offset = direct_offset(source, grid)
    return None if offset is None else Placement(offset, repeats)


def has_large_blocks(source: Source, repeats: int = 1) -> bool:
    """Whether several windows need each block of a file, which they should then share."""
    is_plain = source.is_file and source.colors is None and not (source.alpha or source.has_mask)
    shortest, longest = sorted(source.block)
    return is_plain and shortest * repeats > LARGE_BLOCK and longest <= 4 * LARGE_BLOCK


class Reader:
    """An open source, for one thread at a time. Resampled bands need a float buffer."""

    def __init__(
        self, bands: list[Band], grid: Grid, blocks: SharedBlocks, are_classes: bool = False
    ) -> None:
        self._bands, self._source = bands, bands[0].source
        self._blocks, self._placement = blocks, placement(self._source.grid, grid)
        self._opened: list[Any] = []
        if self._source.is_file:
            self._opened.append(open_raster(self._source.data))
        self._views = self._opened[:]
        is_direct = self._opened and self._placement
        self._tiles = DeflatedTiles.of(self._opened[0]) if is_direct else None
        if self._placement is None:
            are_classes = are_classes or self._source.colors is not None
            self._views = [
                self._warped(each, are_classes) for each in grid.turns_onto(self._source.grid)
            ]
            self._opened += self._views

    def read(self, window: Window, out: Array) -> list[Array | None]:
        """Fill `out`, and return for each band where it holds data, or None for everywhere."""
        offset, repeats = self._placement or Placement((0, 0))
        window = window.moved(*offset)
        if repeats == 1:
            return self._read(window, out)
        coarse = Window(*(slice(s.start // repeats, -(-s.stop // repeats)) for s in window))
        own = window.moved(*(-side.start * repeats for side in coarse))

        def repeated(planes: Array) -> Array:
            return planes.repeat(repeats, -1)[..., own.columns].repeat(repeats, -2)[
                ..., own.rows, :
            ]

        values = np.empty((len(out), *coarse.shape), out.dtype)
        masks = self._read(coarse, values)
        out[:] = repeated(values)
        return [None if mask is None else repeated(mask) for mask in masks]

    def _read(self, window: Window, out: Array) -> list[Array | None]:
        """The window is in the source's own pixels, unless GDAL resamples those."""
        shared = self._read_views(window, out) if self._views else self._read_array(window, out)
        masks = []
        for band, values in zip(self._bands, out, strict=True):
            tests = [] if shared is None else [shared]
            if band.dtype.kind == "f" or self._placement is None:
                tests.append(np.abs(values) < LARGEST_MEASUREMENT)
            # For a palette picture, nodata names an entry and not a shade.
            for nodata in {band.nodata, band.also_nodata} if self._source.colors is None else ():
                if nodata is not None and not np.isnan(nodata) and _may_hold(values, nodata):
                    tests.append(values != _as_stored(nodata, band.dtype))
            masks.append(reduce(np.logical_and, tests) if tests else None)
        return masks

    def close(self) -> None:
        with delaying_forks():
            while self._opened:
                self._opened.pop().close()

    def _read_array(self, window: Window, out: Array) -> Array | None:
        part = self._source.data[:, *window][[band.index - 1 for band in self._bands]]
        out[:] = np.asarray(part)
        return np.asarray(~np.ma.getmaskarray(part).any(axis=0)) if self._source.has_mask else None

    def _read_views(self, window: Window, out: Array) -> Array | None:
        """A source under other longitudes is seen in several parts, each with NaN around it."""
        shared = self._read_file(self._views[0], window, out)
        for view in self._views[1:]:
            part = np.empty_like(out)
            valid = self._read_file(view, window, part)
            np.copyto(out, part, where=~np.isnan(part) & (True if valid is None else valid))
            shared = None if shared is None or valid is None else shared | valid
        return shared

    def _read_file(self, dataset: Any, window: Window, out: Array) -> Array | None:
        source = self._source
        ranges = window.ranges()
        indexes = [band.index for band in self._bands]
        if (
            self._placement
            and len(indexes) == 1
            and has_large_blocks(source, self._placement.repeats)
        ):

            def decode(block: Ranges) -> Array:
                with reading(source.data):
                    return dataset.read(indexes, window=block)

            key = source.data, *indexes
            self._blocks.read(key, source.grid.whole.shape, source.block, decode, ranges, out)
            return None
        tests = []
        with reading(source.data):
            if source.colors is not None:
                entries = dataset.read(1, window=ranges)
                shown = source.colors.take(np.nan_to_num(entries).astype(int), axis=0, mode="clip")
                out[:] = shown.transpose(2, 0, 1)[np.subtract(indexes, 1)]
                unused = {self._bands[0].nodata, self._bands[0].also_nodata} - {None}
                tests += [shown[..., 3] > 0, ~np.isnan(entries), *(entries != n for n in unused)]
            elif len({band.dtype for band in self._bands}) == 1:
                if not (self._tiles and self._tiles.read(indexes, out, ranges)):
                    dataset.read(indexes, out, ranges)
            else:
                for index, plane in zip(indexes, out, strict=True):
                    dataset.read(index, plane, ranges)
            if source.alpha:
                tests.append(dataset.read(source.alpha, window=ranges) > 0)
            elif source.has_mask and self._placement:  # Warping applies the mask.
                tests.append(dataset.read_masks(1, window=ranges) > 0)
        return reduce(np.logical_and, tests) if tests else None

    def _warped(self, grid: Grid, are_classes: bool) -> Any:
        own = self._source.grid
        if not (self._opened and own.has_transform and grid.has_transform):
            raise InputError(f"the grids differ and cannot be matched: {own}, and {grid}")
        window = own.overlap(grid)
        # Finer pixels are averaged. Coarser ones are repeated, which invents no spectra.
        is_finer = window and np.prod(window.shape) > 1.5 * grid.height * grid.width
        crs = grid.crs or own.crs or "EPSG:3857"  # GDAL insists on one, though it does not matter.
        first = self._bands[0]
        nodata = first.also_nodata if first.nodata is None else first.nodata
        dataset = self._opened[0]
        if ColorInterp.alpha in dataset.colorinterp and not self._source.alpha:
            # GDAL would take the band for alpha, and blend the others by it.
            dataset = open_raster(stacked(layers_of(dataset), dataset))
            self._opened.append(dataset)
        with reading(self._source.data), quietly():
            return WarpedVRT(
                dataset,
                src_crs=_as_reached_from(grid, own) or crs,
                crs=crs,
                transform=grid.transform,
                height=grid.height,
                width=grid.width,
                resampling=Resampling.average
                if is_finer and not are_classes
                else Resampling.nearest,
                tolerance=1e-6,
                dtype=np.result_type(*(band.dtype for band in self._bands), np.float32).name,
                nodata=np.nan,
                **({} if nodata is None else {"src_nodata": nodata}),
            )


def _as_reached_from(grid: Grid, source: Grid) -> Any:
    """The source's CRS. Coming from a projection, longitudes end at 180 unless PROJ is told."""
    if source.crs and source.crs.is_geographic and grid.crs and grid.crs.is_projected:
        west, east = source.bounds[:, 0]
        if max(-west, east) > TURN / 2 + source.pixel_size:
            return CRS.from_proj4(f"{source.crs.to_proj4()} +lon_wrap={(west + east) / 2}")
    return source.crs


def _may_hold(values: Array, nodata: float) -> bool:
    """Most windows lie above their nodata value, and are spared a mask for each band."""
    return values.dtype.kind == "f" or not values.size or int(values.min()) <= nodata + 1


def _as_stored(nodata: float, dtype: np.dtype[Any]) -> Any:
    """Comparing in the band's own type is quicker, and finds a float32 that was rounded."""
    if dtype.kind == "f":
        return dtype.type(np.clip(nodata, np.finfo(dtype).min, np.finfo(dtype).max))
    return int(nodata) if float(nodata).is_integer() else nodata
