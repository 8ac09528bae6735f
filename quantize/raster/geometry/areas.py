"""The true area of each pixel."""

from dataclasses import dataclass, field

import numpy as np
from rasterio.transform import from_gcps

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import Grid, Window
from quantize.running.parallel import spans

WGS84_RADIUS, WGS84_ECCENTRICITY_SQUARED = 6378137.0, 6.69437999014e-3
SQUARE_METRES_PER_HECTARE = 10_000
# Knots down and across. In most projections, areas vary far more with latitude than along it.
LATTICE, PROBES = (257, 33), (9, 9)
# Towards the Earth's edge, pixels grow too fast to interpolate. They are measured one by one
# wherever knots next to each other differ by this share.
LIMB_LATTICE, STEEP = (257, 257), 0.1
STRIP_ROWS = 64
# Where a projection is this true, as UTM is, a pixel has the size that everyone reckons with.
NOMINAL_TOLERANCE = 0.005


@dataclass(frozen=True, eq=False)
class Areas:
    """Hectares a pixel: one figure, or a lattice over the grid to interpolate."""

    grid: Grid
    lattice: Array  # NaN near the Earth's edge and beyond it
    _sums: list[Array] = field(default_factory=list, init=False)  # see `_from_origin`

    @classmethod
    def of(cls, grid: Grid) -> "Areas | None":
        """None if the grid does not say how large its pixels are."""
        crs, transform = grid.crs, grid.transform
        if not grid.has_transform and grid.gcps:
            crs, transform = grid.gcps[1], from_gcps(grid.gcps[0])
        if transform.is_identity or not crs or not (crs.is_geographic or crs.is_projected):
            return None
        grid = Grid(grid.height, grid.width, crs, transform)
        metres = crs.is_projected and abs(transform.determinant) * crs.linear_units_factor[1] ** 2
        nominal = cls(grid, np.full((1, 1), metres / SQUARE_METRES_PER_HECTARE)) if metres else None
        try:
            probed = _on_lattice(grid, PROBES)
        except InputError:  # The CRS is not of the Earth.
            return nominal
        if nominal and np.abs(probed / nominal.lattice - 1).max() <= NOMINAL_TOLERANCE:
            return nominal
        if np.isfinite(probed).all() and np.isfinite(true := _on_lattice(grid, LATTICE)).all():
            return cls(grid, true)
        true = _on_lattice(grid, LIMB_LATTICE)
        steps = (np.abs(np.diff(true, axis=axis, append=np.nan)) for axis in (0, 1))
        return cls(grid, np.where(np.maximum(*steps) < STEEP * true, true, np.nan))

    def by_label(self, window: Window, labels: Array, counts: Array) -> Array:
        """The hectares of each label from 1 in a window, given its pixel counts."""
        if self.lattice.size == 1 and not np.isnan(self.lattice.item()):
            return counts * self.lattice.item()
        areas = self._of_pixels(window, labels.reshape(window.shape) > 0)
        return np.bincount(labels.ravel(), areas.ravel(), len(counts))

    def at(self, rows: Array, columns: Array) -> Array:
        """The hectares of single pixels."""
        return np.nan_to_num(_hectares(self.grid, rows + 0.5, columns + 0.5))

    def _of_pixels(self, window: Window, wanted: Array | bool = True) -> Array:
        """A pixel whose centre lies off the Earth has no area."""
        rows, columns = (np.arange(side.start, side.stop) + 0.5 for side in window)
        row_knots, column_knots = _knots(self.grid, self.lattice.shape)
        by_row = np.array([np.interp(rows, row_knots, column) for column in self.lattice.T])
        areas = np.array([np.interp(columns, column_knots, row) for row in by_row.T])
        if np.isnan(by_row).any():
            down, across = np.nonzero(np.isnan(areas) & wanted)
            areas[down, across] = _hectares(self.grid, rows[down], columns[across])
            areas[np.isnan(areas)] = 0
        return areas

    def within(self, columns: Array, rows: Array, starts: Array) -> Array:
        """The hectares inside closed rings along pixel edges, whose corners begin at `starts`."""
        tops = np.column_stack([rows[:-1], columns[:-1]]), np.column_stack([rows[:-1], columns[1:]])
        above = np.append(self._from_origin(tops[1]) - self._from_origin(tops[0]), 0)
        above[starts - 1] = 0  # No edge joins one ring to the next.
        return np.abs(np.add.reduceat(above, starts))

    def _from_origin(self, places: Array) -> Array:
        """The hectares of the rectangle from the grid's corner to each row and column."""
        if np.isnan(self.lattice).any():
            if not self._sums:
                sums = np.zeros(np.add(self.grid.whole.shape, 1))
                for rows in spans(self.grid.height, STRIP_ROWS):
                    sums[1:, 1:][rows] = self._of_pixels(Window(rows, self.grid.whole.columns))
                self._sums.append(sums.cumsum(0, out=sums).cumsum(1, out=sums))
            return self._sums[0][tuple(places.astype(int).T)]
        if min(self.lattice.shape) == 1:
            return places.prod(axis=1) * self.lattice.mean()
        from scipy.interpolate import NdBSpline, make_interp_spline

        weights, knots = self.lattice, []
        for along in _knots(self.grid, LATTICE):
            integral = make_interp_spline(along, weights, 1).antiderivative()
            weights = integral.c[: len(integral.t) - 3].T
            knots.append(integral.t)
        return NdBSpline(tuple(knots), weights, 2)(places)


def _on_lattice(grid: Grid, counts: tuple[int, int]) -> Array:
    rows, columns = np.meshgrid(*_knots(grid, counts), indexing="ij")
    return _hectares(grid, rows.ravel(), columns.ravel()).reshape(rows.shape)


def _hectares(grid: Grid, rows: Array, columns: Array) -> Array:
    """Of the pixels with these centres, as far as they lie on the Earth; NaN if a centre is off."""
    hectares = np.full(len(rows), np.nan)
    if len(rows) and (are_on := ~np.isnan(grid.to_earth(rows, columns)[0])).any():
        centres = np.array([rows, columns])[:, are_on]
        top, bottom, left, right = (
            _in_space(grid.to_earth(centres[0] + down, centres[1] + across, centres))
            for down, across in ((-0.5, 0), (0.5, 0), (0, -0.5), (0, 0.5))
        )
        square_metres = np.linalg.norm(np.cross(bottom - top, right - left), axis=1)
        hectares[are_on] = square_metres / SQUARE_METRES_PER_HECTARE
    return hectares


def _knots(grid: Grid, counts: tuple[int, ...]) -> list[Array]:
    sides = zip((grid.height, grid.width), counts, strict=True)
    return [np.linspace(0.5, side - 0.5, min(side, count)) for side, count in sides]


def _in_space(places: Array) -> Array:
    """Metres from the Earth's centre, where neither poles nor the date line make trouble."""
    longitude, latitude = np.radians(places)
    normal = WGS84_RADIUS / np.sqrt(1 - WGS84_ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    ring = normal * np.cos(latitude)
    height = normal * (1 - WGS84_ECCENTRICITY_SQUARED) * np.sin(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), height])
