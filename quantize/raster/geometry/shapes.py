"""Burn polygons and points into the windows of a grid.

An edge that is straight in the polygon's coordinates is a curve on the grid. So polygons are
clipped to the scene, given many corners, and only then reprojected. Where no box of their
coordinates maps smoothly onto the scene, as at a pole or on the Earth's whole disc, each pixel's
centre is reprojected instead, which is slower.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
from affine import Affine
from rasterio import features

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import (
    LONGITUDE_LATITUDE,
    TURN,
    Grid,
    Window,
    could_be_degrees,
    near_meridian,
    overlapping,
    reprojected,
)
from quantize.raster.geometry.rings import clipped, densified, enclosed
from quantize.raster.geometry.vectors import Polygon, Vectors
from quantize.raster.io.gdal import quietly
from quantize.support.phrases import phrase

# The box around a scene is found from this many points a side, and widened by this share for what
# bulges between them.
BOX_KNOTS, BOX_MARGIN = 17, 0.05
# A scene that spans more longitudes than this may hold a pole, or the edge of its projection.
WIDEST_BOX_DEGREES = 120
# A chord's distance from its curve falls with the square of its length, so with this many across
# the box it is about 65,000 times less than that of one edge across the scene.
EDGES_ACROSS_BOX = 256


@dataclass(frozen=True, eq=False)
class Shapes:
    """Polygons and points on a grid."""

    grid: Grid
    polygons: list[Polygon]  # with rings of (column, row), or of (x, y) if there is a `crs`
    boxes: Array  # the lowest and highest corner of each polygon
    points: Array  # rows of (a feature's number, row, column)
    crs: Any = None

    @classmethod
    def on(cls, grid: Grid, vectors: Vectors, notes: list[str]) -> "Shapes":
        """Shapes without a coordinate system must fall on the grid in the one that is assumed."""
        notes += vectors.notes
        if not grid.place_crs:
            notes.append(
                phrase(
                    "The scene has no coordinate system, so {name} is taken to be in its units.",
                    name=vectors.name,
                )
            )
            return cls._in(None, grid, vectors)
        if vectors.crs or not len(corners := vectors.corners):
            return cls._in(vectors.crs, grid, vectors)
        guesses = [(grid.place_crs, phrase("that of the scene"))]
        guesses += [(LONGITUDE_LATITUDE, phrase("WGS 84"))] * could_be_degrees(corners)
        for crs, system in guesses:
            if len((shapes := cls._in(crs, grid, vectors)).points) or shapes.polygons:
                notes.append(
                    phrase(
                        "{name} names no coordinate system; it fits {system}, which is assumed.",
                        name=vectors.name,
                        system=system,
                    )
                )
                return shapes
        raise InputError(
            f"{vectors.name} names no coordinate system, and in that of the scene it lies outside "
            "the scene; save it with its own"
        )

    @classmethod
    def _in(cls, crs: Any, grid: Grid, vectors: Vectors) -> "Shapes":
        polygons, unprojected = vectors.polygons, None
        if not (polygons and crs) or (crs == grid.crs and not grid.is_placed_by_points):
            box = grid.bounds if crs and polygons else None
            polygons = _in_pixels(_meeting(polygons, box, crs), grid, crs)
        elif (box := _box_around(grid, crs)) is not None:
            polygons = _in_pixels(_prepared(_meeting(polygons, box, crs), box), grid, crs)
        else:
            world = np.array([[-TURN / 2, -90], [TURN / 2, 90]]) if crs.is_geographic else None
            polygons, unprojected = _meeting(polygons, world, crs), crs
        return cls(grid, polygons, _boxes(polygons), _pixels_of(vectors, grid, crs), unprojected)

    def burned(self, window: Window) -> Array:
        """The number, from 1, of the last polygon's feature over each pixel's centre, or 0."""
        if self.crs:
            return self._looked_up(window)
        (top, bottom), (left, right) = window.ranges()
        shapes = [
            ({"type": "Polygon", "coordinates": [ring.tolist() for ring in rings]}, number + 1)
            for number, rings in self._near(np.array([[left, top], [right, bottom]]))
        ]
        if not shapes:
            return np.zeros(window.shape, np.int32)
        with quietly():
            return features.rasterize(
                shapes, window.shape, transform=Affine.translation(left, top), dtype="int32"
            )

    def pixels_in(self, window: Window) -> tuple[Array, Array, Array]:
        """The feature (from 0), row and column in the window of each covered pixel or point."""
        burned = self.burned(window)
        rows, columns = np.nonzero(burned)
        covered = np.column_stack([burned[rows, columns] - 1, rows, columns])
        numbers, rows, columns = np.concatenate([covered, self.points_in(window)]).T
        return numbers, rows, columns

    def points_in(self, window: Window) -> Array:
        """Rows of a feature's number, and a row and column in the window."""
        points = self.points - [0, window.rows.start, window.columns.start]
        return points[((points[:, 1:] >= 0) & (points[:, 1:] < window.shape)).all(axis=1)]

    def each_in(self, window: Window) -> Iterator[tuple[int, Window, Array]]:
        """Each feature's number, a part of the window, and where in that part the feature lies.

        Unlike `burned`, it lets polygons overlap.
        """
        box = np.transpose(window.ranges())[:, ::-1]
        near = range(len(self.polygons)) if self.crs else overlapping(self.boxes, box)
        for number, group in groupby(near, lambda at: self.polygons[at][0]):
            places, part = list(group), window
            own = replace(
                self, polygons=[self.polygons[at] for at in places], boxes=self.boxes[places]
            )
            if not self.crs:
                low = np.floor(own.boxes[:, 0].min(axis=0)).clip(*box).astype(int).tolist()
                high = np.ceil(own.boxes[:, 1].max(axis=0)).clip(*box).astype(int).tolist()
                part = Window(slice(low[1], high[1]), slice(low[0], high[0]))
            if min(part.shape) > 0:
                yield number, part, own.burned(part) > 0

    def _looked_up(self, window: Window) -> Array:
        rows, columns = np.mgrid[window].reshape(2, -1) + 0.5
        xs, ys = reprojected(*self.grid.to_map(rows, columns), self.grid.place_crs, self.crs)
        numbers = np.zeros(len(xs), np.int32)
        order = ys.argsort()[: np.count_nonzero(~np.isnan(ys))]
        if len(order):
            xs, ys = near_meridian(xs[order], 0) if self.crs.is_geographic else xs[order], ys[order]
            for number, rings in self._near(np.array([[xs.min(), ys[0]], [xs.max(), ys[-1]]])):
                numbers[order[enclosed(rings, xs, ys)]] = number + 1
        return numbers.reshape(window.shape)

    def _near(self, box: Array) -> list[Polygon]:
        return [self.polygons[at] for at in overlapping(self.boxes, box)]


def _box_around(grid: Grid, crs: Any) -> Array | None:
    """A box in `crs` that holds the grid, if all of it has a place near the grid."""
    xs, ys = reprojected(*grid.to_map(*grid.lattice(BOX_KNOTS)), grid.place_crs, crs)
    if crs.is_geographic:
        xs = near_meridian(xs, xs[len(xs) // 2])
    box = np.array([[xs.min(), ys.min()], [xs.max(), ys.max()]])
    if np.isnan(box).any() or (crs.is_geographic and np.ptp(xs) > WIDEST_BOX_DEGREES):
        return None
    box += BOX_MARGIN * (box - box[::-1])
    xs, ys = np.reshape(np.meshgrid(*np.linspace(box[0], box[1], BOX_KNOTS).T), (2, -1))
    is_near = np.abs(grid.to_pixels(xs, ys, crs)) < 3 * max(grid.whole.shape)
    return box if is_near.all() else None


def _meeting(polygons: list[Polygon], box: Array | None, crs: Any) -> list[Polygon]:
    """The polygons that meet a box, under whichever longitudes they do, in their own order."""
    if box is None:
        return polygons
    shifts = np.array([[0, 0], [-TURN, 0], [TURN, 0]][: 3 if crs.is_geographic else 1])
    boxes = _boxes(polygons)
    found = [(at, turn) for turn, s in enumerate(shifts) for at in overlapping(boxes + s, box)]
    return [
        (polygons[at][0], [ring + shifts[turn] for ring in polygons[at][1]])
        for at, turn in sorted(found)
    ]


def _prepared(polygons: list[Polygon], box: Array) -> list[Polygon]:
    """Clipped to the box, and with short edges."""
    step = (box[1] - box[0]) / EDGES_ACROSS_BOX
    lows, highs = _boxes(polygons).transpose(1, 0, 2)
    are_ready = ((lows >= box[0]) & (highs <= box[1]) & (highs - lows <= step)).all(axis=1)
    prepared = []
    for (number, rings), is_ready in zip(polygons, are_ready, strict=True):
        if not is_ready:
            parts = (clipped(ring, box) for ring in rings)
            rings = [densified(part, step) for part in parts if len(part) > 3]
        if rings:
            prepared.append((number, rings))
    return prepared


def _in_pixels(polygons: list[Polygon], grid: Grid, crs: Any) -> list[Polygon]:
    if not (rings := [ring for _, each in polygons for ring in each]):
        return []
    xs, ys = np.concatenate(rings).T
    rows, columns = grid.to_pixels(xs, ys, crs)
    placed = iter(np.split(np.column_stack([columns, rows]), np.cumsum([len(r) for r in rings])))
    return [(number, [next(placed) for _ in each]) for number, each in polygons]


def _pixels_of(vectors: Vectors, grid: Grid, crs: Any) -> Array:
    """The feature's number, row and column of each point that lies on the grid."""
    if not len(vectors.points):
        return np.empty((0, 3), np.int64)
    numbers, xs, ys = vectors.points.T
    xs, ys = reprojected(xs, ys, crs, grid.place_crs)
    if crs and grid.place_crs.is_geographic:
        xs = near_meridian(xs, grid.bounds[:, 0].mean())
    places = np.floor(grid.to_pixels(xs, ys, None)).T
    are_inside = ((places >= 0) & (places < grid.whole.shape)).all(axis=1)
    return np.column_stack([numbers, places])[are_inside].astype(np.int64)


def _boxes(polygons: list[Polygon]) -> Array:
    corners = [[rings[0].min(axis=0), rings[0].max(axis=0)] for _, rings in polygons]
    return np.reshape(corners, (-1, 2, 2))
