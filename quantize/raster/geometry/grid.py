"""Where pixels lie: a grid, its windows, and how two grids relate."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from affine import Affine
from rasterio import warp
from rasterio.crs import CRS
from rasterio.transform import AffineTransformer, GCPTransformer, RPCTransformer

from quantize._typing import Array
from quantize.errors import InputError
from quantize.running.parallel import with_halo
from quantize.support.phrases import phrase

# Grids that agree to this share of a pixel everywhere are the same.
PIXEL_TOLERANCE = 0.05
# Control points are only fitted, so they may disagree by this share of the scene.
POINTS_TOLERANCE = 0.01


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
        return Window(
            *(slice(*side) for side in self.ranges(-outer.rows.start, -outer.columns.start))
        )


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

    def widened(self, window: Window, halo: int) -> Window:
        rows, _ = with_halo(window.rows, halo, self.height)
        columns, _ = with_halo(window.columns, halo, self.width)
        return Window(rows, columns)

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
        return self.gcps[1] if self.gcps else CRS.from_epsg(4326)

    def to_map(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """The coordinates, in `place_crs`, of fractional rows and columns."""
        with self._transformer() as transformer:
            return transformer.xy(rows, columns, offset="ul")

    def to_pixels(self, xs: Array, ys: Array, crs: Any) -> tuple[Array, Array]:
        """The fractional rows and columns of coordinates in any CRS."""
        if crs and (own := self.place_crs) and crs != own:
            try:
                xs, ys = map(np.array, warp.transform(crs, own, xs, ys))
            except Exception as error:  # rasterio does not export the classes of GDAL's errors.
                raise InputError(f"coordinates in {crs} have no place in {own}: {error}") from error
        with self._transformer() as transformer:
            return transformer.rowcol(xs, ys, op=np.positive)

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
        rows, columns = (
            np.clip([places.min(), places.max()], 0, end).round().astype(int).tolist()
            for places, end in zip(self._outline_of(other), self.whole.shape, strict=True)
        )
        window = Window(slice(*rows), slice(*columns))
        return window if min(window.shape) > 0 else None

    def _outline_of(self, other: "Grid") -> tuple[Array, Array]:
        return self.to_pixels(*other.to_map(*other._outline()), other.place_crs)

    def _outline(self) -> tuple[Array, Array]:
        rows, columns = np.meshgrid(np.linspace(0, self.height, 5), np.linspace(0, self.width, 5))
        return rows.ravel(), columns.ravel()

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
