"""A layer of a GeoPackage, a Shapefile or another file that GDAL reads."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS
from shapely.errors import ShapelyError

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.vectors import Polygon, Vectors
from quantize.raster.io.forking import delaying_forks
from quantize.support.text import find_encoding

OGR_ERRORS = DataSourceError, DataLayerError
# A GeoPackage without a coordinate system names one of these instead.
UNDEFINED = ("Undefined geographic SRS", "Undefined Cartesian SRS", "Undefined SRS")
BYTES_AS_TEXT = "ISO-8859-1"


def read_layer(path: Path, layer: str | None) -> Vectors:
    """`layer` is needed only if several hold shapes."""
    try:
        with delaying_forks(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of heights and measures, which are not needed
            layer = _chosen_layer(path, layer)
            meta, shapes, columns = _read(path, layer)
        geometries = shapely.from_wkb(shapes, on_invalid="fix")
    except (*OGR_ERRORS, ShapelyError, UnicodeError) as error:
        raise InputError(str(error).split("; It might help")[0]) from error
    rows = zip(*(column.tolist() for column in columns), strict=True)
    properties: list[dict[str, Any]] = [
        dict(zip(meta["fields"], map(_plain, row), strict=True)) for row in rows
    ]
    is_placed = meta["crs"] and not any(name in meta["crs"] for name in UNDEFINED)
    crs = CRS.from_user_input(meta["crs"]) if is_placed else None
    properties = properties or [{} for _ in shapes]
    return Vectors(properties, *_polygons_and_points(geometries), crs)


def _chosen_layer(path: Path, layer: str | None) -> str:
    names = [name for name, kind in pyogrio.list_layers(path) if kind]
    if layer in names or (layer is None and len(names) == 1):
        return layer or names[0]
    if not names:
        raise InputError("it has no layer of polygons or points")
    raise InputError(f"its layers are {', '.join(names)}; name one, as in {path.name}:{names[0]}")


def _read(path: Path, layer: str) -> tuple[dict[str, Any], Array, list[Array]]:
    def read(encoding: str | None = None) -> tuple[dict[str, Any], Array, list[Array]]:
        meta, _, shapes, columns = pyogrio.raw.read(
            path, layer=layer, encoding=encoding, force_2d=True, datetime_as_string=True
        )
        return meta, shapes, columns

    if path.suffix.lower() not in (".shp", ".zip") or _states_encoding(path, layer):
        return read()
    # A Shapefile without a .cpg file is in the code page of the computer that made it.
    meta, _, columns = found = read(BYTES_AS_TEXT)
    texts = {text for column in (meta["fields"], *columns) for text in column.tolist()}
    content = "\n".join(sorted(t for t in texts if isinstance(t, str))).encode(BYTES_AS_TEXT)
    return found if content.isascii() else read(find_encoding(content))


def _states_encoding(path: Path, layer: str) -> bool:
    """GDAL offers UTF-8 only where it knows what to convert from."""
    return bool(pyogrio.read_info(path, layer=layer)["encoding"] == "UTF-8")


def _plain(value: Any) -> Any:
    """None for an empty number, which comes as NaN."""
    is_plain = isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value))
    return value if is_plain else None


def _polygons_and_points(parts: Array) -> tuple[list[Polygon], Array]:
    features = np.arange(len(parts))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, owners = shapely.get_parts(parts, return_index=True)
        features = features[owners]
    kinds = np.where(shapely.is_empty(parts), -1, shapely.get_type_id(parts))
    are_points = kinds == shapely.GeometryType.POINT
    are_polygons = kinds == shapely.GeometryType.POLYGON
    if (kinds >= 0).any() and not (are_points | are_polygons).any():
        raise InputError("it holds only lines")
    points = np.column_stack([features[are_points], shapely.get_coordinates(parts[are_points])])
    rings, owners = shapely.get_rings(parts[are_polygons], return_index=True)
    corners = np.split(shapely.get_coordinates(rings), shapely.get_num_points(rings).cumsum())
    polygons: list[Polygon] = [(number, []) for number in features[are_polygons].tolist()]
    for owner, ring in zip(owners.tolist(), corners, strict=False):
        polygons[owner][1].append(ring)
    return polygons, points
