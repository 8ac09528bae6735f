"""Read GeoJSON, and burn its shapes into windows of a grid."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from affine import Affine
from rasterio import features
from rasterio.crs import CRS

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import Grid, Window
from quantize.raster.io.gdal import quietly
from quantize.support.files import PathLike

DEPTHS = {"Point": 0, "MultiPoint": 1, "Polygon": 2, "MultiPolygon": 3}


def is_vector_file(path: object) -> bool:
    suffix = Path(path).suffix.lower() if isinstance(path, str | Path) else ""
    if suffix in (".shp", ".gpkg", ".kml"):
        raise InputError(
            f"{path} is not GeoJSON; convert it with: ogr2ogr shapes.geojson {Path(str(path)).name}"
        )
    return suffix in (".geojson", ".json")


@dataclass(frozen=True, eq=False)
class Shapes:
    """Polygons and points in the pixels of a grid, with the properties of their features."""

    properties: list[dict[str, Any]]
    polygons: list[tuple[int, list[Array]]]  # a feature's number, and rings of (column, row)
    points: Array  # rows of (a feature's number, row, column)
    boxes: Array  # of the polygons: left, top, right, bottom

    @classmethod
    def read(cls, path: PathLike, grid: Grid) -> "Shapes":
        try:
            document = json.loads(Path(path).read_bytes())
            # Without the old "crs" member, GeoJSON is in longitude and latitude.
            crs = CRS.from_user_input(
                (document.get("crs") or {}).get("properties", {}).get("name", "OGC:CRS84")
            )
            found = document.get(
                "features", [document if "geometry" in document else {"geometry": document}]
            )
            found = [feature for feature in found if feature["geometry"]]
            return cls._placed(found, crs, grid)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{path} is not GeoJSON of polygons or points: {error}") from error

    @classmethod
    def _placed(cls, found: list[Any], crs: Any, grid: Grid) -> "Shapes":
        parts: list[tuple[int, bool, list[Array]]] = []
        for number, feature in enumerate(found):
            depth, nested = DEPTHS[feature["geometry"]["type"]], feature["geometry"]["coordinates"]
            for _ in range(3 - depth):  # Everything becomes a list of lists of rings.
                nested = [nested]
            for rings in nested:
                parts.append((number, depth > 1, [np.array(ring, float)[:, :2] for ring in rings]))
        rings = [ring for _, _, each in parts for ring in each]
        xs, ys = np.concatenate(rings).T
        # Many programs write projected coordinates without saying so.
        is_own = crs.is_geographic and (np.abs(xs).max() > 360 or np.abs(ys).max() > 90)
        rows, columns = grid.to_pixels(xs, ys, None if is_own else crs)
        placed = iter(
            np.split(np.column_stack([columns, rows]), np.cumsum([len(r) for r in rings]))
        )
        polygons, points = [], []
        for number, is_polygon, each in parts:
            moved = [next(placed) for _ in each]
            if is_polygon:
                polygons.append((number, moved))
            else:
                points += [(number, row, column) for column, row in np.floor(moved[0])]
        boxes = np.array([[*rings[0].min(axis=0), *rings[0].max(axis=0)] for _, rings in polygons])
        properties = [feature.get("properties") or {} for feature in found]
        return cls(
            properties, polygons, np.array(points, np.int64).reshape(-1, 3), boxes.reshape(-1, 4)
        )

    def burned(self, window: Window) -> Array:
        """The number, from 1, of the last polygon's feature over each pixel's centre, or 0."""
        (top, bottom), (left, right) = window.ranges()
        overlaps = (self.boxes[:, :2] < [right, bottom]) & (self.boxes[:, 2:] > [left, top])
        shapes = [
            ({"type": "Polygon", "coordinates": [ring.tolist() for ring in rings]}, number + 1)
            for number, rings in map(
                self.polygons.__getitem__, np.flatnonzero(overlaps.all(axis=1))
            )
        ]
        if not shapes:
            return np.zeros(window.shape, np.int32)
        with quietly():
            return features.rasterize(
                shapes, window.shape, transform=Affine.translation(left, top), dtype="int32"
            )
