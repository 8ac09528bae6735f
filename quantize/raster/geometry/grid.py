"""Where pixels lie: a grid, its windows, and how two grids relate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from affine import Affine
from rasterio import warp
from rasterio.crs import CRS
from rasterio.transform import AffineTransformer, GCPTransformer, RPCTransformer

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.io.forking import delaying_forks
from quantize.raster.io.gdal import GDAL_ERRORS, PointError
from quantize.support.phrases import phrase

# Grids that agree to this share of a pixel everywhere are the same.
PIXEL_TOLERANCE = 0.05
# Control points are only fitted, so they may disagree by this share of the scene.
POINTS_TOLERANCE = 0.01
LONGITUDE_LATITUDE, TURN = CRS.from_epsg(4326), 360
OUTLINE_KNOTS = 5
# Halvings that find the edge of the Earth within a pixel, to 1/4096 of the way.
LIMB_HALVINGS = 12


class Window(NamedTuple):
    """Rows and columns; it indexes an array, too."""

    rows: slice
    columns: slice

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    def ranges(self, down: int = 0, across: int = 0) -> tuple[tuple[int, int], ...]:
        """As rasterio takes it, moved by so many pixels."""
        moved = zip(self, (down, across), strict=True)
        return tuple((side.start + step, side.stop + step) for side, step in moved)

    def within(self, outer: "Window") -> "Window":
        return self.moved(-outer.rows.start, -outer.columns.start)

    def moved(self, down: int, across: int) -> "Window":
        return Window(*(slice(*side) for side in self.ranges(down, across)))

    def padded(self, halo: int) -> "Window":
        return Window(*(slice(side.start - halo, side.stop + halo) for side in self))

    def intersection(self, other: "Window") -> "Window":
        sides = zip(self, other, strict=True)
        return Window(*(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in sides))


@dataclass(frozen=True)
class Grid:
    """A size, with a CRS and transform, or control points, or neither."""

    height: int
    width: int
    crs: Any = None
    transform: Any = field(default_factory=Affine.identity)
    gcps: tuple[Any, ...] = field(default=(), compare=False)  # the points, and their CRS
    rpcs: Any = field(default=None, compare=False)

    @classmethod
    def of(cls, dataset: Any) -> "Grid":
        gcps = tuple(dataset.gcps) if dataset.gcps[0] else ()
        return cls(
            dataset.height, dataset.width, dataset.crs, dataset.transform, gcps, dataset.rpcs
        )

    @property
    def has_transform(self) -> bool:
        return not self.transform.is_identity

    @property
    def is_placed_by_points(self) -> bool:
        """By control points or RPCs, for want of a transform."""
        return not self.has_transform and bool(self.gcps or self.rpcs)

    @property
    def is_georeferenced(self) -> bool:
        return self.has_transform or bool(self.gcps) or bool(self.crs or self.rpcs)

    @property
    def whole(self) -> Window:
        return Window(slice(0, self.height), slice(0, self.width))

    @property
    def pixel_size(self) -> float:
        return math.sqrt(abs(self.transform.determinant))

    @property
    def bounds(self) -> Array:
        """The lowest and the highest (x, y), in `place_crs`."""
        places = np.column_stack(self.to_map(*self._outline()))
        return np.array([places.min(axis=0), places.max(axis=0)])

    def lattice(self, knots: int) -> tuple[Array, Array]:
        """The rows and columns of so many points a side, from edge to edge."""
        rows, columns = np.meshgrid(*(np.linspace(0, side, knots) for side in self.whole.shape))
        return rows.ravel(), columns.ravel()

    def widened(self, window: Window, halo: int) -> Window:
        return window.padded(halo).intersection(self.whole)

    def part(self, window: Window) -> "Grid":
        if window == self.whole:
            return self
        shift = Affine.translation(window.columns.start, window.rows.start)
        return replace(
            self, height=window.shape[0], width=window.shape[1], transform=self.transform @ shift
        )

    @property
    def place_crs(self) -> Any:
        """The CRS of the transform, or else of the control points or RPCs."""
        if not self.is_placed_by_points:
            return self.crs
        return self.gcps[1] if self.gcps else LONGITUDE_LATITUDE

    def to_map(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """The coordinates, in `place_crs`, of fractional rows and columns."""
        with delaying_forks(), self._transformer() as transformer:
            return transformer.xy(rows, columns, offset="ul")

    def to_pixels(self, xs: Array, ys: Array, crs: Any) -> tuple[Array, Array]:
        """The fractional rows and columns of coordinates in any CRS; NaN where there are none."""
        xs, ys = reprojected(xs, ys, crs, self.place_crs)
        with delaying_forks(), self._transformer() as transformer:
            return transformer.rowcol(xs, ys, op=np.positive)

    def to_earth(self, rows: Array, columns: Array, inland: Array | None = None) -> Array:
        """Longitudes and latitudes, which are NaN off the Earth.

        With `inland`, the rows and columns of points on the Earth, each point that lies off it
        moves towards those as far as the Earth's edge.
        """
        places = np.array(
            reprojected(*self.to_map(rows, columns), self.place_crs, LONGITUDE_LATITUDE)
        )
        if inland is None or not (are_off := np.isnan(places[0])).any():
            return places
        outer = np.array([rows, columns])[:, are_off]
        inner = np.broadcast_to(inland, places.shape)[:, are_off]
        for _ in range(LIMB_HALVINGS):
            middle = (inner + outer) / 2
            is_off = np.isnan(self.to_earth(*middle)[0])
            inner, outer = np.where(is_off, inner, middle), np.where(is_off, middle, outer)
        places[:, are_off] = self.to_earth(*inner)
        return places

    def _transformer(self) -> Any:
        if not self.is_placed_by_points:
            return AffineTransformer(self.transform)
        return GCPTransformer(self.gcps[0]) if self.gcps else RPCTransformer(self.rpcs)

    def _coincides(self, other: "Grid") -> bool:
        """For grids that cannot be shifted: the same size and, if both are placed, about there."""
        if self.whole != other.whole or not (self.place_crs and other.place_crs):
            return self.whole == other.whole
        steps = np.array(self._outline_of(other)) - other._outline()
        return bool(np.abs(steps).max() <= 1 + POINTS_TOLERANCE * max(self.whole.shape))

    def offset_of(self, other: "Grid") -> tuple[int, int] | None:
        """Where the other grid's first pixel lies in this one, if their pixels coincide."""
        if other is self:
            return 0, 0
        if not (self.has_transform and other.has_transform):
            return (0, 0) if self._coincides(other) else None
        outline = other._outline()
        steps = np.array(self._outline_of(other)) - outline
        offset = steps[:, 0].round()
        is_aligned = np.abs(steps - offset[:, None]).max() <= PIXEL_TOLERANCE
        return (int(offset[0]), int(offset[1])) if is_aligned else None

    def shares_lattice(self, other: "Grid") -> bool:
        return self.crs == other.crs and self.offset_of(other) is not None

    def overlap(self, other: "Grid") -> Window | None:
        """The pixels of this grid that lie within the other's bounds."""
        if other is self:
            return self.whole
        if not (self.has_transform and other.has_transform):
            return self.whole if self._coincides(other) else None
        outline = np.array(self._outline_of(other))
        outline = outline[:, ~np.isnan(outline[0])]
        shifts = [np.zeros(2)]
        if self.crs and self.crs.is_geographic:  # The same ground has other longitudes, too.
            turn = np.subtract(~self.transform @ (TURN, 0), ~self.transform @ (0, 0))[::-1]
            shifts += [turn, -turn]
        ends = [np.sort(outline)[:, [0, -1]].T + shift for shift in shifts if outline.size]
        boxes = [box.clip(0, self.whole.shape).round().astype(int) for box in ends]
        if not (boxes := [box for box in boxes if (box[0] < box[1]).all()]):
            return None
        corners = np.concatenate(boxes)
        return Window(*map(slice, corners.min(axis=0).tolist(), corners.max(axis=0).tolist()))

    def turns_onto(self, other: "Grid") -> list["Grid"]:
        """This grid, and copies a whole turn east or west that reach the other's longitudes."""
        if not all(grid.crs and grid.crs.is_geographic for grid in (self, other)):
            return [self]
        (west, east), (low, high) = self.bounds[:, 0], other.bounds[:, 0]
        turns = (turn for turn in (-TURN, TURN) if west + turn < high and east + turn > low)
        moved = (Affine.translation(turn, 0) @ self.transform for turn in turns)
        return [self, *(replace(self, transform=transform) for transform in moved)]

    def meets(self, other: "Grid") -> bool:
        """Whether they overlap. The outline of the world has no place on a local grid."""
        return bool(self.overlap(other) or other.overlap(self))

    def _outline_of(self, other: "Grid") -> tuple[Array, Array]:
        return self.to_pixels(*other.to_map(*other._outline()), other.place_crs)

    def _outline(self) -> tuple[Array, Array]:
        return self.lattice(OUTLINE_KNOTS)

    def describe(self) -> str:
        size = {"width": self.width, "height": self.height}
        if not self.has_transform:
            return phrase("{width} x {height} pixels without a map grid", **size)
        code = self.crs and self.crs.to_authority()
        crs = ":".join(code) if code else self.crs.to_proj4() if self.crs else phrase("no CRS")
        corner = f"({self.transform.c:.10g}, {self.transform.f:.10g})"
        return phrase(
            "{width} x {height} pixels of {side:.6g} from {corner} in {crs}",
            side=self.pixel_size,
            corner=corner,
            crs=crs,
            **size,
        )

    def __str__(self) -> str:
        return str(self.describe())


def reprojected(xs: Array, ys: Array, source: Any, target: Any) -> tuple[Array, Array]:
    """Coordinates in another CRS, or NaN where they have none. Without either CRS, they stay."""
    if not (source and target) or source == target:
        return xs, ys
    try:
        with delaying_forks():
            places = np.array(warp.transform(source, target, xs, ys))
    except PointError:
        # GDAL raises for the first few such points, and gives infinity for later ones.
        if len(xs) == 1:
            return np.full(1, np.nan), np.full(1, np.nan)
        halves = zip(np.array_split(xs, 2), np.array_split(ys, 2), strict=True)
        places = np.hstack([reprojected(*half, source, target) for half in halves])
    except GDAL_ERRORS as error:
        raise InputError(f"coordinates in {source} have no place in {target}: {error}") from error
    places[:, ~np.isfinite(places).all(axis=0)] = np.nan
    return places[0], places[1]


def could_be_degrees(places: Array) -> bool:
    """Whether rows of (x, y) are within the range of longitudes and latitudes."""
    return not (np.abs(places) > [TURN, 90]).any()


def near_meridian(longitudes: Array, meridian: float | Array) -> Array:
    """The same longitudes within half a turn of a meridian. Those at just half a turn stay."""
    return longitudes - TURN * np.round((longitudes - meridian) / (TURN + 0.001))


def by_lattice(grids: Sequence[Grid]) -> list[list[int]]:
    """The positions of the grids that have a transform, in groups whose pixels line up."""
    groups: list[list[int]] = []
    for at, grid in enumerate(grids):
        if grid.has_transform:
            if not (group := next((g for g in groups if grids[g[0]].shares_lattice(grid)), [])):
                groups.append(group)
            group.append(at)
    return groups


def boxes_on(grid: Grid, others: Sequence[Grid]) -> Array:
    """For grids of the same lattice: the (row, column) at which each starts, and stops."""
    corners = [(~grid.transform @ (each.transform @ (0, 0)))[::-1] for each in others]
    starts = np.rint(corners).reshape(-1, 2)
    shapes = np.reshape([each.whole.shape for each in others], (-1, 2))
    return np.stack([starts, starts + shapes], axis=1).astype(int)


def overlapping(boxes: Array, box: Array) -> list[int]:
    """The positions of the boxes that meet one. Each is a lowest and a highest corner."""
    return np.flatnonzero(((boxes[:, 0] < box[1]) & (boxes[:, 1] > box[0])).all(axis=1)).tolist()


def spanning(grids: Sequence[Grid]) -> Grid:
    """The smallest grid that holds these, which share a lattice."""
    corners = boxes_on(grids[0], grids).reshape(-1, 2)
    return grids[0].part(
        Window(*map(slice, corners.min(axis=0).tolist(), corners.max(axis=0).tolist()))
    )
