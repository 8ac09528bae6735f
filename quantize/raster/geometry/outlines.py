"""Turn rings along pixel edges into rings of longitude and latitude."""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import LONGITUDE_LATITUDE, TURN, Grid, Window, near_meridian
from quantize.raster.geometry.rings import numbered_parts

# How far an edge that is straight in degrees may stray from its pixels' edge, in pixels. At 0.5,
# it would pass a pixel's centre.
STRAY = 0.05
PROBES = 9


@dataclass(frozen=True, eq=False)
class Placing:
    """How the rings in one part of a grid get onto the Earth."""

    grid: Grid
    part: Window
    inland: Array | None = None  # a row and column on the Earth; None if the grid has no place
    step: int = 0  # edges get a corner at every multiple of this, unless it is 0
    poles: tuple[tuple[int, int, int], ...] = ()  # the column, row and latitude of each

    def on_earth(self, corners: Array, bounds: Array, firsts: Array) -> tuple[Array, Array]:
        """Longitudes and latitudes for (columns, rows), and where each ring now starts.

        Ring n runs from `bounds[n]` to the next, and polygon n from ring `firsts[n]` to the next.
        """
        if self.inland is None:
            return np.array(self.grid.to_map(corners[1], corners[0])), bounds
        if self.step:
            corners, bounds = _with_steps(corners, bounds, self.step)
        placed = self.grid.to_earth(corners[1], corners[0], self.inland)
        if self.grid.place_crs != LONGITUDE_LATITUDE:
            placed[0] = near_meridian(placed[0], self.grid.to_earth(*self.inland)[0])
        for pole in self.poles:
            corners, placed, bounds = _through_pole(corners, placed, bounds, *pole)
        if self.poles or self.grid.place_crs.is_geographic:
            # Longitudes may span a whole turn, as from 0 to 360. Each polygon starts below 180.
            wests = np.minimum.reduceat(placed[0], bounds[firsts[:-1]])
            turns = np.floor((wests.round(6) + TURN / 2) / TURN)
            placed[0] -= TURN * turns.repeat(np.diff(bounds[firsts]))
        return placed, bounds


def placings(grid: Grid) -> list[Placing]:
    """One for the whole grid, or for each side of a pole, since no ring may go round that."""
    if not (grid.place_crs and (grid.has_transform or grid.is_placed_by_points)):
        return [Placing(grid, grid.whole)]
    poles = _poles(grid)
    cuts = sorted({0, grid.height, *(row for _, row, _ in poles)})
    parts = [Window(rows, grid.whole.columns) for rows in map(slice, cuts, cuts[1:])]
    step = 1 if poles else _step(grid)
    return [Placing(grid, part, _inland(grid, part), step, poles) for part in parts]


def _poles(grid: Grid) -> tuple[tuple[int, int, int], ...]:
    """The nearest corner to each pole that is a point on the grid, and not a line."""
    poles = []
    for latitude in (90, -90) if grid.has_transform else ():
        places = np.array(
            grid.to_pixels(np.array([0, 90]), np.full(2, latitude), LONGITUDE_LATITUDE)
        )
        row, column = places[:, 0].round()
        if (
            np.ptp(places, axis=1).max() < STRAY
            and 0 <= row <= grid.height
            and 0 <= column <= grid.width
        ):
            poles.append((int(column), int(row), latitude))
    return tuple(poles)


def _inland(grid: Grid, part: Window) -> Array:
    rows, columns = grid.part(part).lattice(PROBES)
    places = np.array([rows + part.rows.start, columns])
    if not (are_on := ~np.isnan(grid.to_earth(*places)[0])).any():
        raise InputError("the map lies off the Earth, so its polygons have no place")
    return places[:, are_on].mean(axis=1, keepdims=True)


def _step(grid: Grid) -> int:
    """The longest edge that strays no further than `STRAY` at any probe; 0 if none does."""
    starts = np.tile(grid.lattice(PROBES), 2)
    along = np.eye(2).repeat(PROBES**2, axis=1)
    length = longest = max(grid.whole.shape)
    while length > 1:
        ends = np.minimum(starts + length * along, np.reshape(grid.whole.shape, (2, 1)))
        first, middle, last = (grid.to_earth(*at) for at in (starts, (starts + ends) / 2, ends))
        for end in (first, last):
            end[0] = near_meridian(end[0], middle[0])
        straight, true = (
            np.array(grid.to_pixels(xs, ys, LONGITUDE_LATITUDE))
            for xs, ys in ((first + last) / 2, middle)
        )
        if np.abs((straight - true) * (1 - along)).max() <= STRAY:
            break
        length //= 2
    return 0 if length == longest else length


def _with_steps(corners: Array, bounds: Array, step: int) -> tuple[Array, Array]:
    """The steps are counted from the grid's corner, so that neighbours share their new corners."""
    starts, ends = corners.astype(int), np.roll(corners, -1, axis=1).astype(int)
    ends[:, bounds[1:] - 1] = starts[:, bounds[1:] - 1]  # No edge joins one ring to the next.
    signs = np.sign(ends - starts)
    passed = signs * starts // step
    counts = 1 + ((signs * ends - 1) // step - passed).max(axis=0).clip(0)
    edge, rank = numbered_parts(counts)
    stepped = signs[:, edge] * (passed[:, edge] + rank) * step
    moved = np.where((signs[:, edge] != 0) & (rank > 0), stepped, starts[:, edge])
    return moved.astype(float), np.append(0, counts.cumsum())[bounds]


def _through_pole(
    corners: Array, placed: Array, bounds: Array, column: int, row: int, latitude: int
) -> tuple[Array, Array, Array]:
    """A corner at a pole becomes an edge, from the meridian that leads there to the next."""
    places = np.flatnonzero((corners[0] == column) & (corners[1] == row))
    rings = bounds.searchsorted(places, "right") - 1
    starts, lasts = bounds[rings], bounds[rings + 1] - 1
    before = placed[0, np.where(places == starts, lasts, places) - 1]
    after = placed[0, np.where(places == lasts, starts, places) + 1]
    placed[0, places], placed[1, places] = after, latitude
    added = places > starts
    return (
        np.insert(corners, places[added], [[column], [row]], axis=1),
        np.insert(placed, places[added], [before[added], np.full(added.sum(), latitude)], axis=1),
        bounds + places[added].searchsorted(bounds),
    )
