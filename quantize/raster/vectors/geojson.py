"""GeoJSON, also with the omissions that GDAL would refuse, such as features without a type."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.crs import CRS

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import LONGITUDE_LATITUDE, could_be_degrees
from quantize.raster.geometry.vectors import Polygon, Vectors


def read_geojson(path: Path) -> Vectors:
    try:
        return _vectors(json.loads(path.read_bytes()))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"it is not GeoJSON of polygons or points: {error}") from error


def _vectors(document: dict[str, Any]) -> Vectors:
    features = document.get(
        "features", [document if "geometry" in document else {"geometry": document}]
    )
    polygons: list[Polygon] = []
    points: list[list[float]] = []
    has_lines = False
    for number, feature in enumerate(features):
        for kind, coordinates in _simple_geometries(feature["geometry"]):
            if kind == "Point":
                points.append([number, coordinates[0], coordinates[1]])
            elif kind == "LineString":
                has_lines = True
            elif kind != "Polygon":
                raise ValueError(f"it holds a {kind}")
            elif len(coordinates[0]) > 2:
                polygons.append((number, [_ring(ring) for ring in coordinates if len(ring) > 2]))
    if has_lines and not (polygons or points):
        raise ValueError("it holds only lines")
    properties = [feature.get("properties") or {} for feature in features]
    vectors = Vectors(properties, polygons, np.array(points, float).reshape(-1, 3), None)
    return replace(vectors, crs=_crs(document, vectors.corners))


def _simple_geometries(geometry: dict[str, Any] | None) -> Iterator[tuple[str, Any]]:
    """The kind and coordinates of each part that has any."""
    if not geometry:
        return
    kind = geometry["type"]
    if kind == "GeometryCollection":
        for member in geometry["geometries"]:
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
    return None if crs.is_geographic and not could_be_degrees(corners) else crs
