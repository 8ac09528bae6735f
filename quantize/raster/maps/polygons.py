"""The regions of a map as GeoJSON."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from rasterio import features

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Grid, Window
from quantize.raster.geometry.outlines import Placing, placings
from quantize.raster.io.gdal import open_raster, quietly
from quantize.support.files import PathLike, replacing
from quantize.support.limits import MAX_POLYGONS

POLYGONS_AT_ONCE = 5000
DEGREE_DIGITS = 8  # about a millimetre
FEATURE = '{"type":"Feature","properties":%s,"geometry":{"type":"Polygon","coordinates":[%s]}}'
Region = tuple[Any, int]  # its rings and its class


def require_few_regions(strips: Iterable[Array]) -> None:
    """GDAL holds all the polygons of a map at once."""
    if (starts := sum(map(_region_starts, strips))) > MAX_POLYGONS:
        raise InputError(
            f"the map has about {starts:,} regions, above the limit of {MAX_POLYGONS:,}; "
            "use --min-size"
        )


def write_polygons(path: PathLike, store: Array | Path, grid: Grid, names: tuple[str, ...]) -> None:
    """In longitude and latitude, as GeoJSON requires; in pixels if the map has no place."""
    areas, separator = Areas.of(grid), "\n"
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for placing in placings(grid):
            for batch, to_pixels in _regions(store, grid, placing.part):
                for feature in _features(batch, to_pixels, placing, areas, names):
                    file.write(separator + feature)
                    separator = ",\n"
        file.write("\n]}\n")


def _region_starts(strip: Array) -> int:
    """Pixels unlike those above and to the left: at least one for each region."""
    inner = strip[1:, 1:]
    return int(np.count_nonzero((inner != strip[:-1, 1:]) & (inner != strip[1:, :-1])))


def _regions(store: Array | Path, grid: Grid, part: Window) -> Iterator[tuple[list[Region], Any]]:
    """Batches of the regions in some whole rows, each with the transform from rings to pixels."""
    to_pixels = Affine.translation(0, part.rows.start)
    with ExitStack() as stack:
        with quietly():
            if not isinstance(store, Path):
                source = store[part]
            elif part == grid.whole:
                dataset = stack.enter_context(open_raster(str(store)))
                source, to_pixels = rasterio.band(dataset, 1), ~dataset.transform
            else:
                source = stack.enter_context(open_raster(str(store))).read(1, window=part.ranges())
            found = (
                (g["coordinates"], int(value)) for g, value in features.shapes(source) if value
            )
            batch = list(islice(found, POLYGONS_AT_ONCE))
        while batch:
            yield batch, to_pixels
            batch = list(islice(found, POLYGONS_AT_ONCE))


def _features(
    batch: list[Region],
    to_pixels: Any,
    placing: Placing,
    areas: Areas | None,
    names: tuple[str, ...],
) -> Iterator[str]:
    rings = [ring for polygon, _ in batch for ring in polygon]
    bounds = np.cumsum([0, *map(len, rings)])
    corners = np.fromiter(chain.from_iterable(chain.from_iterable(rings)), float).reshape(-1, 2)
    pixels = np.array(to_pixels @ tuple(corners.T)).round()
    sizes = np.abs(_signed_areas(pixels, bounds)).tolist()
    hectares = areas.within(pixels[0], pixels[1], bounds[:-1]).tolist() if areas else []
    firsts = np.cumsum([0, *(len(polygon) for polygon, _ in batch)])
    placed, bounds = placing.on_earth(pixels, bounds, firsts)
    are_anticlockwise = _signed_areas(placed, bounds) > 0
    coordinates = placed.T.round(DEGREE_DIGITS)

    def ring_text(ring: int, is_outer: bool) -> str:
        # RFC 7946: outer rings run anticlockwise, and holes clockwise.
        step = 1 if are_anticlockwise[ring] == is_outer else -1
        numbers = coordinates[bounds[ring] : bounds[ring + 1]][::step].ravel().tolist()
        # Several times as fast as `json` on nested lists.
        return "[" + ",".join(["[%.12g,%.12g]"] * (len(numbers) // 2)) % tuple(numbers) + "]"

    for (polygon, value), outer in zip(batch, firsts[:-1].tolist(), strict=True):
        holes = slice(outer + 1, outer + len(polygon))
        properties: dict[str, Any] = {"class": value, "name": names[value - 1]}
        properties["pixels"] = round(sizes[outer] - sum(sizes[holes]))
        if areas:
            properties["hectares"] = round(hectares[outer] - sum(hectares[holes]), 6)
        outline = ",".join(ring_text(ring, ring == outer) for ring in range(outer, holes.stop))
        yield FEATURE % (json.dumps(properties, ensure_ascii=False), outline)


def _signed_areas(points: Array, bounds: Array) -> Array:
    starts = bounds[:-1]
    xs, ys = points - points[:, starts].repeat(np.diff(bounds), axis=1)
    return np.add.reduceat(np.append(xs[:-1] * ys[1:] - xs[1:] * ys[:-1], 0), starts) / 2
