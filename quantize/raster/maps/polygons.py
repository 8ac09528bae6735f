"""The regions of a map as GeoJSON."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio import features, warp

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Grid
from quantize.raster.io.gdal import environment, open_raster, quietly
from quantize.raster.maps.class_map import ClassMap
from quantize.support.files import PathLike, replacing
from quantize.support.limits import MAX_POLYGONS

POLYGONS_AT_ONCE = 5000
DEGREE_DIGITS = 8
FEATURE = '{"type":"Feature","properties":%s,"geometry":{"type":"Polygon","coordinates":[%s]}}'


def write_polygons(path: PathLike, class_map: ClassMap) -> None:
    """In longitude and latitude, as GeoJSON requires; in pixels if the map has no place."""
    starts = sum(_region_starts(strip) for strip in class_map.strips())
    if starts > MAX_POLYGONS:
        raise InputError(
            f"the map has about {starts:,} regions, above the limit of {MAX_POLYGONS:,}; "
            "use --min-size"
        )
    grid = class_map.grid
    areas = Areas.of(class_map.grid)
    separator = "\n"
    with environment(), ExitStack() as stack:
        source = class_map.store
        transform = rasterio.Affine.identity()
        if isinstance(source, Path):
            dataset = stack.enter_context(open_raster(str(source)))
            source = rasterio.band(dataset, 1)
            transform = dataset.transform
        with quietly():
            shapes = (
                (g["coordinates"], int(value)) for g, value in features.shapes(source) if value
            )
            batch = list(islice(shapes, POLYGONS_AT_ONCE))
        file = stack.enter_context(stack.enter_context(replacing(path)).open("w", encoding="utf-8"))
        file.write('{"type": "FeatureCollection", "features": [')
        while batch:
            for feature in _features(batch, ~transform, grid, areas, class_map.legend.names):
                file.write(separator + feature)
                separator = ",\n"
            batch = list(islice(shapes, POLYGONS_AT_ONCE))
        file.write("\n]}\n")


def _region_starts(strip: Array) -> int:
    """Pixels unlike those above and to the left: at least one for each region."""
    inner = strip[1:, 1:]
    return int(np.count_nonzero((inner != strip[:-1, 1:]) & (inner != strip[1:, :-1])))


def _features(
    batch: list[tuple[Any, int]],
    to_pixels: Any,
    grid: Grid,
    areas: Areas | None,
    names: tuple[str, ...],
) -> Iterator[str]:
    rings = [ring for polygon, _ in batch for ring in polygon]
    ends = np.cumsum([len(ring) for ring in rings])
    starts = np.append(0, ends[:-1])
    corners = np.fromiter(chain.from_iterable(chain.from_iterable(rings)), float).reshape(-1, 2)
    pixels = np.array(to_pixels @ tuple(corners.T)).round()
    placed = _on_earth(grid, *pixels)
    sizes = np.abs(_signed_areas(pixels, starts, ends)).tolist()
    are_anticlockwise = _signed_areas(placed, starts, ends) > 0
    hectares = areas.within(pixels[0], pixels[1], starts).tolist() if areas else []
    coordinates = placed.T.round(DEGREE_DIGITS)

    def ring_text(ring: int, is_outer: bool) -> str:
        # RFC 7946: outer rings run anticlockwise, and holes clockwise.
        step = 1 if are_anticlockwise[ring] == is_outer else -1
        numbers = coordinates[starts[ring] : ends[ring]][::step].ravel().tolist()
        # Several times as fast as `json` on nested lists.
        return "[" + ",".join(["[%.12g,%.12g]"] * (len(numbers) // 2)) % tuple(numbers) + "]"

    outer = 0
    for polygon, value in batch:
        holes = slice(outer + 1, outer + len(polygon))
        properties: dict[str, Any] = {"class": value, "name": names[value - 1]}
        properties["pixels"] = round(sizes[outer] - sum(sizes[holes]))
        if areas:
            properties["hectares"] = round(hectares[outer] - sum(hectares[holes]), 6)
        outline = ",".join(ring_text(ring, ring == outer) for ring in range(outer, holes.stop))
        yield FEATURE % (json.dumps(properties, ensure_ascii=False), outline)
        outer = holes.stop


def _signed_areas(points: Array, starts: Array, ends: Array) -> Array:
    xs, ys = points - points[:, starts].repeat(ends - starts, axis=1)
    return np.add.reduceat(np.append(xs[:-1] * ys[1:] - xs[1:] * ys[:-1], 0), starts) / 2


def _on_earth(grid: Grid, columns: Array, rows: Array) -> Array:
    xs, ys = grid.to_map(rows, columns)
    is_placed = grid.place_crs and (grid.has_transform or grid.is_placed_by_points)
    if not is_placed:
        return np.array([xs, ys])
    placed = np.array(warp.transform(grid.place_crs, "OGC:CRS84", xs, ys))
    # Across the date line, longitudes run on past 180, so that no ring wraps round the world.
    middle = grid.to_map(np.array([grid.height / 2]), np.array([grid.width / 2]))
    [[meridian], _] = warp.transform(grid.place_crs, "OGC:CRS84", *middle)
    placed[0] -= 360 * np.round((placed[0] - meridian) / 360.001)
    return placed
