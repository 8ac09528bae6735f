"""The regions of a map as GeoJSON or GeoPackage."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np
import shapely

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Grid, Window
from quantize.raster.geometry.outlines import Placing, placings
from quantize.raster.geometry.regions import Region, traced
from quantize.raster.scenes.scene import Scene
from quantize.running.parallel import spans
from quantize.support.files import PathLike, replacing
from quantize.support.limits import MAX_POLYGONS

POLYGONS_AT_ONCE, STRIP_PIXELS = 20_000, 1 << 20
DEGREE_DIGITS = 8  # about a millimetre
FEATURE = '{"type":"Feature","properties":%s,"geometry":{"type":"Polygon","coordinates":[%s]}}'


@dataclass(frozen=True, eq=False)
class _Polygons:
    """Ring n runs from `bounds[n]` to the next, and polygon n from ring `firsts[n]` to the next."""

    corners: Array  # (columns, rows)
    bounds: Array
    firsts: Array
    fields: dict[str, Array]

    @classmethod
    def of(
        cls, regions: list[Region], areas: Areas | None, names: Mapping[int, str]
    ) -> "_Polygons":
        rings = [ring for region in regions for ring in region.rings]
        corners, bounds = np.concatenate(rings).T, np.cumsum([0, *map(len, rings)])
        firsts = np.cumsum([0, *(len(region.rings) for region in regions)])

        def less_holes(sizes: Array) -> Array:
            return 2 * sizes[firsts[:-1]] - np.add.reduceat(sizes, firsts[:-1])

        fields = {
            "class": np.array([region.value for region in regions]),
            "name": np.array([names[region.value] for region in regions], object),
            "pixels": less_holes(np.abs(_signed_areas(corners, bounds))).round().astype(np.int64),
        }
        if areas:
            fields["hectares"] = less_holes(
                areas.within(corners[0], corners[1], bounds[:-1])
            ).round(6)
        return cls(corners, bounds, firsts, fields)


def write_polygons(path: PathLike, class_map: Scene, names: Mapping[int, str]) -> None:
    """A GeoPackage if the name ends in .gpkg, and otherwise GeoJSON. `names` are by value."""
    if Path(path).suffix.lower() == ".gpkg":
        _write_geopackage(path, class_map, names)
    else:
        _write_geojson(path, class_map, names)


def _write_geopackage(path: PathLike, class_map: Scene, names: Mapping[int, str]) -> None:
    """In the map's own coordinates, in which the pixels' edges are straight."""
    from quantize.raster.vectors.writing import write_geopackage

    grid = class_map.grid
    batches = (
        (_shapes(each, grid), each.fields) for each in _polygons(class_map, grid.whole, names)
    )
    write_geopackage(path, "classes", "Polygon", grid.place_crs, batches)


def _shapes(polygons: _Polygons, grid: Grid) -> Array:
    places = np.column_stack(grid.to_map(polygons.corners[1], polygons.corners[0]))
    offsets = polygons.bounds, polygons.firsts
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, places, offsets)


def _write_geojson(path: PathLike, class_map: Scene, names: Mapping[int, str]) -> None:
    """In longitude and latitude, as GeoJSON requires; in pixels if the map has no place."""
    if (
        starts := sum(map(_region_starts, _strips(class_map, class_map.grid.whole)))
    ) > MAX_POLYGONS:
        raise InputError(
            f"the map has about {starts:,} regions, above the limit of {MAX_POLYGONS:,} for "
            "GeoJSON; use --min-size, or --polygons gpkg"
        )
    separator = "\n"
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for placing in placings(class_map.grid):
            for polygons in _polygons(class_map, placing.part, names):
                for feature in _features(polygons, placing):
                    file.write(separator + feature)
                    separator = ",\n"
        file.write("\n]}\n")


def _region_starts(strip: Array) -> int:
    """Pixels unlike those above and to the left: at least one for each region."""
    inner = strip[1:, 1:]
    return int(np.count_nonzero((inner != strip[:-1, 1:]) & (inner != strip[1:, :-1])))


def _strips(class_map: Scene, part: Window) -> Iterable[Array]:
    for rows in spans(part.shape[0], max(2, STRIP_PIXELS // part.shape[1])):
        yield class_map.read(Window(rows, part.columns).moved(part.rows.start, 0)).raw[0]


def _polygons(class_map: Scene, part: Window, names: Mapping[int, str]) -> Iterator[_Polygons]:
    """Batches of the regions in some whole rows."""
    areas = Areas.of(class_map.grid)
    regions = chain.from_iterable(traced(_strips(class_map, part), part.rows.start))
    while batch := list(islice(regions, POLYGONS_AT_ONCE)):
        yield _Polygons.of(batch, areas, names)


def _features(polygons: _Polygons, placing: Placing) -> Iterator[str]:
    placed, bounds = placing.on_earth(polygons.corners, polygons.bounds, polygons.firsts)
    are_anticlockwise = _signed_areas(placed, bounds) > 0
    coordinates = placed.T.round(DEGREE_DIGITS)

    def ring_text(ring: int, is_outer: bool) -> str:
        # RFC 7946: outer rings run anticlockwise, and holes clockwise.
        step = 1 if are_anticlockwise[ring] == is_outer else -1
        numbers = coordinates[bounds[ring] : bounds[ring + 1]][::step].ravel().tolist()
        # Several times as fast as `json` on nested lists.
        return "[" + ",".join(["[%.12g,%.12g]"] * (len(numbers) // 2)) % tuple(numbers) + "]"

    rows = zip(*(column.tolist() for column in polygons.fields.values()), strict=True)
    for row, (outer, stop) in zip(rows, pairwise(polygons.firsts.tolist()), strict=True):
        outline = ",".join(ring_text(ring, ring == outer) for ring in range(outer, stop))
        properties = dict(zip(polygons.fields, row, strict=True))
        yield FEATURE % (json.dumps(properties, ensure_ascii=False), outline)


def _signed_areas(points: Array, bounds: Array) -> Array:
    starts = bounds[:-1]
    xs, ys = points - points[:, starts].repeat(np.diff(bounds), axis=1)
    return np.add.reduceat(np.append(xs[:-1] * ys[1:] - xs[1:] * ys[:-1], 0), starts) / 2
