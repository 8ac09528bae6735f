"""The true area of each pixel."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from rasterio import warp
from rasterio.transform import from_gcps

from quantize._typing import Array
from quantize.raster.geometry.grid import Grid, Window

WGS84_RADIUS, WGS84_ECCENTRICITY_SQUARED = 6378137.0, 6.69437999014e-3
SQUARE_METRES_PER_HECTARE = 10_000
LATTICE, PROBES = (257, 33), (9, 9)
# Where a projection is this true, as UTM is, a pixel has the size that everyone reckons with.
NOMINAL_TOLERANCE = 0.005


@dataclass(frozen=True, eq=False)
class Areas:
    """Hectares a pixel: one figure, or a lattice over the grid to interpolate."""

    grid: Grid
    lattice: Array

    @classmethod
    def of(cls, grid: Grid) -> "Areas | None":
        """None if the grid does not say how large its pixels are."""
        crs, transform = grid.crs, grid.transform
        if not grid.has_transform and grid.gcps:
            crs, transform = grid.gcps[1], from_gcps(grid.gcps[0])
        if transform.is_identity or not crs or not (crs.is_geographic or crs.is_projected):
            return None
        nominal = crs.is_projected and abs(transform.determinant) * crs.linear_units_factor[1] ** 2
        if nominal:
            some = _square_metres(crs, transform, _knots(grid, PROBES))
            if not np.abs(some / nominal - 1).max() > NOMINAL_TOLERANCE:
                return cls(grid, np.full((1, 1), nominal / SQUARE_METRES_PER_HECTARE))
        true = _square_metres(crs, transform, _knots(grid))
        return cls(grid, true / SQUARE_METRES_PER_HECTARE) if np.isfinite(true).all() else None

    def by_label(self, window: Window, labels: Array, counts: Array) -> Array:
        """The hectares of each label in a window, given its pixel counts."""
        if self.lattice.size == 1:
            return counts * self.lattice.item()
        rows, columns = (np.arange(side.start, side.stop) + 0.5 for side in window)
        row_knots, column_knots = _knots(self.grid)
        by_row = np.array([np.interp(rows, row_knots, column) for column in self.lattice.T])
        areas = [np.interp(columns, column_knots, row) for row in by_row.T]
        return np.bincount(labels.ravel(), np.ravel(areas), len(counts))

    def within(self, columns: Array, rows: Array, starts: Array) -> Array:
        """The hectares inside closed rings along pixel edges, whose corners begin at `starts`."""
        tops = np.column_stack([rows[:-1], columns[:-1]]), np.column_stack([rows[:-1], columns[1:]])
        above = np.append(self._from_origin(tops[1]) - self._from_origin(tops[0]), 0)
        above[starts - 1] = 0  # No edge joins one ring to the next.
        return np.abs(np.add.reduceat(above, starts))

    def _from_origin(self, places: Array) -> Array:
        """The hectares of the rectangle from the grid's corner to each row and column."""
        if min(self.lattice.shape) == 1:
            return places.prod(axis=1) * self.lattice.mean()
        from scipy.interpolate import NdBSpline, make_interp_spline

        weights, knots = self.lattice, []
        for along in _knots(self.grid):
            integral = make_interp_spline(along, weights, 1).antiderivative()
            weights = integral.c[: len(integral.t) - 3].T
            knots.append(integral.t)
        return NdBSpline(tuple(knots), weights, 2)(places)


def _square_metres(crs: object, transform: Any, knots: list[Array]) -> Array:
    rows, columns = np.meshgrid(*knots, indexing="ij")
    try:
        top, bottom, left, right = (
            _in_space(crs, *(transform @ (columns.ravel() + across, rows.ravel() + down)))
            for down, across in ((-0.5, 0), (0.5, 0), (0, -0.5), (0, 0.5))
        )
    except Exception:  # Part of the grid lies off the Earth, or the CRS is not of the Earth.
        return np.full((1, 1), np.nan)
    return np.linalg.norm(np.cross(bottom - top, right - left), axis=1).reshape(rows.shape)


def _knots(grid: Grid, counts: tuple[int, int] = LATTICE) -> list[Array]:
    sides = zip((grid.height, grid.width), counts, strict=True)
    return [np.linspace(0.5, side - 0.5, min(side, count)) for side, count in sides]


def _in_space(crs: object, xs: Array, ys: Array) -> Array:
    """Metres from the Earth's centre, where neither poles nor the date line make trouble."""
    longitude, latitude = np.radians(warp.transform(crs, "EPSG:4326", xs, ys))
    normal = WGS84_RADIUS / np.sqrt(1 - WGS84_ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    ring = normal * np.cos(latitude)
    height = normal * (1 - WGS84_ECCENTRICITY_SQUARED) * np.sin(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), height])
