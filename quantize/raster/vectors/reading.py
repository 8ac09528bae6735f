"""Read polygons and points from a file of any format."""

import os
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import TURN
from quantize.raster.geometry.vectors import Vectors
from quantize.raster.vectors.geojson import read_geojson
from quantize.support.files import PathLike
from quantize.support.inputs import protect

GEOJSON, TABLES = (".geojson", ".json"), (".csv", ".tsv", ".xlsx")
LAYERS = (".gpkg", ".shp", ".kml", ".fgb")
COMPANIONS = {".shp": (".shx", ".dbf", ".prj", ".cpg"), **dict.fromkeys(TABLES, (".prj",))}
# A polygon with corners on both sides of the date line, and no more than this many degrees across
# that way, was drawn over the line and not round the world.
LOCAL_DEGREES = 30


def is_vector_file(source: object) -> TypeGuard[PathLike]:
    if not isinstance(source, str | os.PathLike):
        return False
    path, _ = _path_and_layer(source)
    if path.suffix.lower() == ".zip":
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return any(name.lower().endswith(".shp") for name in archive.namelist())
    return path.suffix.lower() in (*GEOJSON, *TABLES, *LAYERS)


def vector_files(source: PathLike) -> tuple[str, ...]:
    """The absolute paths of the files that it consists of."""
    path = _path_and_layer(source)[0].absolute()
    endings = COMPANIONS.get(path.suffix.lower(), ())
    others = (path.with_suffix(case(end)) for end in endings for case in (str.lower, str.upper))
    return tuple(map(str, (path, *filter(Path.is_file, others))))


def read_vectors(source: PathLike) -> Vectors:
    """Read FILE or FILE:LAYER, and protect it. Lines cover no pixel, so they are passed over."""
    (path, layer), files = _path_and_layer(source), vector_files(source)
    protect(*files)
    try:
        vectors = _read(path, layer)
        if not np.isfinite(vectors.corners).all():
            raise InputError("a coordinate is not a number")
    except (OSError, InputError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}") from error
    if vectors.crs and vectors.crs.is_geographic:
        polygons = [(number, _over_date_line(rings)) for number, rings in vectors.polygons]
        vectors = replace(vectors, polygons=polygons)
    return replace(vectors, name=path.name, files=files)


def _read(path: Path, layer: str | None) -> Vectors:
    path.stat()  # The system's reason for a missing file is plainer than GDAL's.
    if path.suffix.lower() in GEOJSON:
        return read_geojson(path)
    if path.suffix.lower() in TABLES:
        from quantize.raster.vectors.points import read_points

        return read_points(path)
    from quantize.raster.vectors.layers import read_layer

    return read_layer(path.absolute(), layer)


def _path_and_layer(source: PathLike) -> tuple[Path, str | None]:
    file, _, layer = os.fspath(source).rpartition(":")
    has_layer = Path(file).suffix.lower() in (*LAYERS, ".zip") and not Path(source).exists()
    return (Path(file), layer) if has_layer else (Path(source), None)


def _over_date_line(rings: list[Array]) -> list[Array]:
    """A polygon that jumps from 179 to -179, as it is meant: from 179 to 181."""
    west, east = rings[0][:, 0].min(), rings[0][:, 0].max()
    if not TURN - LOCAL_DEGREES < east - west < TURN:
        return rings
    joined = [np.column_stack([ring[:, 0] % TURN, ring[:, 1]]) for ring in rings]
    return joined if np.ptp(joined[0], axis=0).max() <= LOCAL_DEGREES else rings
