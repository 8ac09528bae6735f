"""A table with a point in each row, read as any other table is."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.crs import CRS
from rasterio.errors import CRSError

from quantize.errors import InputError
from quantize.raster.geometry.grid import LONGITUDE_LATITUDE, could_be_degrees
from quantize.raster.geometry.vectors import Vectors
from quantize.support.phrases import phrase
from quantize.table.io.formats import read_table
from quantize.table.io.sheet import ReadOptions

# Patterns for a word of a heading, as in "Longitude (deg)" or "POINT_X".
DEGREES = "lon|long|lng|(?:decimal)?longitude|经度", "lat|(?:decimal)?latitude|纬度"
PLANE = "x|xcoord|easting", "y|ycoord|northing"
CRS_HEADINGS = ("crs", "epsg", "srid")


def read_points(path: Path) -> Vectors:
    """The coordinate system is that of a column or a .prj file, or else implied by the headings."""
    table = read_table(path, ReadOptions(header=True))
    degrees, plane = _axes(table.names, DEGREES), _axes(table.names, PLANE)
    cells, _ = table.words(list(range(len(table.names))))
    properties = [dict(zip(table.names, row, strict=True)) for row in cells.tolist()]
    crs, notes = _stated_crs(path, properties), list(table.sheet.notes)
    axes = (plane or degrees) if crs and crs.is_projected else (degrees or plane)
    if not axes:
        raise InputError(
            f"it needs columns called longitude and latitude, or x and y; "
            f"it has {', '.join(table.names)}"
        )
    places, (across, up) = table.numbers(axes), (table.names[at] for at in axes)
    are_placed = ~np.isnan(places).any(axis=1)
    if axes is degrees and not crs:
        if not could_be_degrees(places[are_placed]):
            raise InputError(f"{across} and {up} are not degrees; are they swapped, or in metres?")
        crs = LONGITUDE_LATITUDE
        notes.append(phrase("{x} and {y} are taken as degrees in WGS 84.", x=across, y=up))
    if missing := int(np.count_nonzero(~are_placed)):
        notes.append(phrase("Rows without coordinates are left out: {count:,}.", count=missing))
    points = np.column_stack([np.arange(len(places)), places])[are_placed]
    fields = [name for at, name in enumerate(table.names) if at not in axes]
    properties = [{name: row[name] for name in fields} for row in properties]
    return Vectors(properties, [], points, crs, notes=tuple(notes))


def _axes(names: Sequence[str], patterns: tuple[str, str]) -> list[int]:
    """The places of the two columns, or nothing. Of several headings, the shortest wins."""
    axes = []
    for pattern in patterns:
        word = re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)
        if not (fitting := list(filter(word.search, names))):
            return []
        axes.append(names.index(min(fitting, key=len)))
    return axes if axes[0] != axes[1] else []


def _with_authority(crs: str) -> str:
    """A bare code is EPSG's, even where a spreadsheet has made 32,650 or 32650.0 of it."""
    code = re.fullmatch(r"(\d{1,3})[.,'\s]?(\d{3})(?:[.,]0+)?", crs)
    return f"EPSG:{code[1]}{code[2]}" if code else crs


def _stated_crs(path: Path, properties: list[dict[str, Any]]) -> Any:
    headings = [name for name in properties[0] if name.casefold() in CRS_HEADINGS]
    stated = {row[name] for name in headings[:1] for row in properties} - {None}
    if not stated and path.with_suffix(".prj").is_file():
        stated = {path.with_suffix(".prj").read_text("utf-8-sig", "replace")}
    if len(stated) > 1:
        raise InputError(f"its points are in several coordinate systems: {sorted(stated)}")
    try:
        return next((CRS.from_user_input(_with_authority(s)) for s in stated), None)
    except (CRSError, ValueError) as error:
        raise InputError(f"its coordinate system is not known: {error}") from error
