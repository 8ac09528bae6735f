"""Read the polygons and points of a GeoJSON file."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.crs import CRS

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import LONGITUDE_LATITUDE, TURN
from quantize.support.files import PathLike

Polygon = tuple[int, list[Array]]  # a feature's number, and its outer ring and holes
# A polygon with corners on both sides of the date line, and no more than this many degrees across
# that way, was drawn over the line and not round the world.
LOCAL_DEGREES = 30


@dataclass(frozen=True, eq=False)
class Vectors:
    """Features in their own coordinates, in which their edges are straight."""

    properties: list[dict[str, Any]]
    polygons: list[Polygon]
    points: Array  # rows of (a feature's number, x, y)
    crs: Any  # None if the coordinates must be those of the scene


def is_vector_file(path: object) -> bool:
    suffix = Path(path).suffix.lower() if isinstance(path, str | os.PathLike) else ""
    if suffix in (".shp", ".gpkg", ".kml"):
        raise InputError(
            f"{path} is not GeoJSON; convert it with: ogr2ogr shapes.geojson {Path(str(path)).name}"
        )
    return suffix in (".geojson", ".json")


def read_geojson(path: PathLike) -> Vectors:
    """Lines and empty geometries cover no pixel, so they are passed over."""
    try:
        return _vectors(json.loads(Path(path).read_bytes()))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not GeoJSON of polygons or points: {error}") from error


def _vectors(document: dict[str, Any]) -> Vectors:
    found = document.get(
        "features", [document if "geometry" in document else {"geometry": document}]
    )
    found = [feature for feature in found if feature["geometry"]]
    polygons: list[Polygon] = []
    listed: list[list[float]] = []
    has_lines = False
    for number, feature in enumerate(found):
        for kind, coordinates in _simple_geometries(feature["geometry"]):
            if kind == "Point":
                listed.append([number, coordinates[0], coordinates[1]])
            elif kind == "LineString":
                has_lines = True
            elif kind != "Polygon":
                raise ValueError(f"it holds a {kind}")
            elif len(coordinates[0]) > 2:
                polygons.append((number, [_ring(ring) for ring in coordinates if len(ring) > 2]))
    if has_lines and not (polygons or listed):
        raise ValueError("it holds only lines")
    points = np.array(listed, float).reshape(-1, 3)
    corners = np.concatenate([points[:, 1:], *(ring for _, rings in polygons for ring in rings)])
    if not np.isfinite(corners).all():
        raise ValueError("a coordinate is not a number")
    crs = _crs(document, corners)
    if crs and crs.is_geographic:
        polygons = [(number, _over_date_line(rings)) for number, rings in polygons]
    return Vectors([feature.get("properties") or {} for feature in found], polygons, points, crs)


def _simple_geometries(geometry: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The kind and coordinates of each part that has any."""
    kind = geometry["type"]
    if kind == "GeometryCollection":
        for member in filter(None, geometry["geometries"]):
            yield from _simple_geometries(member)
    elif coordinates := geometry["coordinates"]:
        parts = coordinates if kind.startswith("Multi") else [coordinates]
        yield from ((kind.removeprefix("Multi"), part) for part in parts if part)


def _ring(corners: list[list[float]]) -> Array:
    return np.array(corners if corners[0] == corners[-1] else [*corners, corners[0]], float)[:, :2]


def _crs(document: dict[str, Any], corners: Array) -> Any:
    # Without the old "crs" member, GeoJSON is in longitude and latitude.
    name = (document.get("crs") or {}).get("properties", {}).get("name", "CRS84")
    crs = LONGITUDE_LATITUDE if name.endswith("CRS84") else CRS.from_user_input(name)
    # Many programs write projected coordinates without saying so.
    return None if crs.is_geographic and (np.abs(corners) > [TURN, 90]).any() else crs


def _over_date_line(rings: list[Array]) -> list[Array]:
    """A polygon that jumps from 179 to -179, as it is meant: from 179 to 181."""
    west, east = rings[0][:, 0].min(), rings[0][:, 0].max()
    if not TURN - LOCAL_DEGREES < east - west < TURN:
        return rings
    joined = [np.column_stack([ring[:, 0] % TURN, ring[:, 1]]) for ring in rings]
    return joined if np.ptp(joined[0], axis=0).max() <= LOCAL_DEGREES else rings
