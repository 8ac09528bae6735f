"""The regions of a map as GeoJSON."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio import features, warp

from quantize.errors import InputError
from quantize.files import PathLike, replacing
from quantize.kernels.native import Array
from quantize.limits import MAX_POLYGONS
from quantize.raster.areas import Areas
from quantize.raster.class_map import ClassMap
from quantize.raster.gdal import environment, open_raster, quietly
from quantize.raster.grid import Grid

POLYGONS_AT_ONCE = 5000
DEGREE_DIGITS = 8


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
                file.write(separator + json.dumps(feature, ensure_ascii=False))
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
) -> Iterator[dict[str, Any]]:
    rings = [ring for polygon, _ in batch for ring in polygon]
    ends = np.cumsum([len(ring) for ring in rings])
    starts = np.append(0, ends[:-1])
    pixels = np.array(
        to_pixels @ tuple(np.array([point for ring in rings for point in ring]).T)
    ).round()
    placed = _on_earth(grid, *pixels)
    sizes, turns = (_signed_areas(points, starts, ends).tolist() for points in (pixels, placed))
    hectares = areas.within(pixels[0], pixels[1], starts).tolist() if areas else []
    coordinates = placed.T.round(DEGREE_DIGITS).tolist()
    number = 0
    for polygon, value in batch:
        own = range(number, number := number + len(polygon))
        # RFC 7946: outer rings run anticlockwise, and holes clockwise.
        outline = [
            coordinates[starts[r] : ends[r]][:: 1 if (turns[r] > 0) == (r == own[0]) else -1]
            for r in own
        ]
        count = round(2 * abs(sizes[own[0]]) - sum(abs(sizes[ring]) for ring in own))
        properties: dict[str, Any] = {"class": value, "name": names[value - 1], "pixels": count}
        if areas:
            area = 2 * hectares[own[0]] - sum(hectares[ring] for ring in own)
            properties["hectares"] = round(area, 6)
        yield {
            "type": "Feature",
            "properties": properties,
            "geometry": {"type": "Polygon", "coordinates": outline},
        }


def _signed_areas(points: Array, starts: Array, ends: Array) -> Array:
    xs, ys = points - points[:, starts].repeat(ends - starts, axis=1)
    return np.add.reduceat(np.append(xs[:-1] * ys[1:] - xs[1:] * ys[:-1], 0), starts) / 2


def _on_earth(grid: Grid, columns: Array, rows: Array) -> Array:
    xs, ys = grid.to_map(rows, columns)
    is_placed = grid.place_crs and (grid.has_transform or grid.is_placed_by_points)
    return np.array(warp.transform(grid.place_crs, "OGC:CRS84", xs, ys) if is_placed else (xs, ys))
