"""Write a tiled, compressed GeoTIFF with overviews from strips of rows, atomically."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.errors import RasterioError

from quantize._typing import Array
from quantize.errors import OptionError, OutputError
from quantize.raster.geometry.grid import Grid
from quantize.raster.io.forking import delaying_forks
from quantize.raster.io.gdal import (
    GDAL_ERRORS,
    OWN_TAG,
    gdal_threads,
    is_utf8,
    open_raster,
    quietly,
    reading,
)
from quantize.raster.maps.legend import Legend
from quantize.raster.maps.provenance import current_provenance
from quantize.raster.scenes.scene import Scene
from quantize.support.files import PathLike, real, replacing, write_bytes
from quantize.support.inputs import require_not_input

NAMES_TAG, PROVENANCE_TAG = "CLASS_NAMES", "QUANTIZE_RECORD"
TILE = 256
# GDAL reads these with a file, so those of a file that is replaced are deleted.
SIDECARS = (".aux.xml", ".ovr", ".msk")
# Higher levels take several times as long to save a few per cent.
DEFLATE_LEVEL = 1


def check_tiff_output(path: PathLike | None) -> None:
    """Raise if a GeoTIFF cannot go there, or if it or a sidecar would replace an input."""
    if path is None:
        return
    if Path(path).suffix.lower() not in (".tif", ".tiff"):
        raise OptionError(f"{Path(path).name} is written as GeoTIFF, so it must end in .tif")
    if not is_utf8(f"{Path(path).absolute()}{real(path)}"):
        raise OutputError(f"cannot write {path}: its path is not UTF-8, which GDAL needs")
    for ending in ("", *SIDECARS):
        require_not_input(f"{os.fspath(path)}{ending}")


def names_file(path: PathLike) -> Path:
    """GeoTIFF has no place for the names of classes, so GDAL and QGIS look in this file."""
    return Path(f"{os.fspath(path)}.aux.xml")


def name_tags(legend: Legend) -> dict[str, str]:
    return {NAMES_TAG: json.dumps(legend.names)} if legend.is_named else {}


def _provenance_tags() -> dict[str, str]:
    return {PROVENANCE_TAG: json.dumps(record)} if (record := current_provenance()) else {}


def class_names_in(scene: Scene) -> list[str]:
    """Those that `write_map` gave to the values from 1; empty if they have only numbers."""
    if not (source := scene.bands[0].source).is_file:
        return []
    with reading(source.data), open_raster(source.data) as dataset:
        return list(json.loads(dataset.tags().get(NAMES_TAG, "[]")))


def write_map(path: PathLike, grid: Grid, strips: Iterable[Array], legend: Legend) -> None:
    """Classes from 1 with a colour table, and 0 for nodata."""
    colors = dict(enumerate(map(tuple, legend.rgba.tolist())))
    tags = name_tags(legend)
    planes = (strip[None] for strip in strips)
    write_planes(path, grid, planes, ["class"], legend.of_cluster.dtype, 0, colors, tags)
    if legend.is_named:
        write_bytes(names_file(path), _category_names(legend))


def write_planes(
    path: PathLike,
    grid: Grid,
    strips: Iterable[Array],
    names: Iterable[str],
    dtype: Any,
    nodata: float,
    colors: dict[int, Any] | None = None,
    tags: dict[str, str] | None = None,
) -> None:
    """Strips are (bands, rows, width), from the top down."""
    check_tiff_output(path)
    names = tuple(names)
    layout = {
        "tiled": True,
        "blockxsize": TILE,
        "blockysize": TILE,
        "bigtiff": "if_safer",
        "interleave": "band",
    }
    packing = {"compress": "deflate", "zlevel": DEFLATE_LEVEL, "num_threads": gdal_threads()}
    size = {
        "height": grid.height,
        "width": grid.width,
        "count": len(names),
        "dtype": np.dtype(dtype).name,
    }
    photometric = "palette" if colors else "minisblack"
    with replacing(path) as scratch:
        scratch.touch()  # The system's reason for a failure is plainer than GDAL's.
        try:
            with quietly():
                dataset = rasterio.open(
                    scratch,
                    "w",
                    "GTiff",
                    nodata=nodata,
                    photometric=photometric,
                    **size,
                    **layout,
                    **packing,
                    **_placing(grid),
                )
            try:
                with delaying_forks():
                    dataset.descriptions = names
                    dataset.update_tags(**{OWN_TAG: "1", **_provenance_tags(), **(tags or {})})
                    if colors:
                        dataset.write_colormap(1, colors)
                _write_strips(dataset, strips)
            finally:
                with delaying_forks():
                    dataset.close()
            # GDAL crashes if it builds overviews of a file whose last writes have failed.
            _check_complete(scratch)
            _check_complete(scratch, _add_overviews(scratch))
        except GDAL_ERRORS as error:
            cause = f"{error.__cause__ or error}".replace(scratch.name, Path(path).name)
            raise OutputError(f"cannot write {path}; the disk may be full ({cause})") from error
    for ending in SIDECARS:
        Path(f"{os.fspath(path)}{ending}").unlink(missing_ok=True)


def _write_strips(dataset: Any, strips: Iterable[Array]) -> None:
    top = 0
    for strip in _in_whole_tiles(strips):
        with delaying_forks():
            dataset.write(strip, window=((top, top + strip.shape[1]), (0, dataset.width)))
        top += strip.shape[1]


def _add_overviews(path: Path) -> list[int]:
    """Returns the factors by which they are smaller."""
    with quietly():
        dataset = rasterio.open(path, "r+", num_threads=gdal_threads())
    with delaying_forks(), rasterio.Env(ZLEVEL_OVERVIEW=DEFLATE_LEVEL), dataset:
        levels = max(1, ((max(dataset.shape) - 1) // TILE).bit_length())
        # Viewers do without the largest overview of a large map, which costs the most.
        factors = [2 << level for level in range(levels > 3, levels)]
        dataset.build_overviews(factors, Resampling.nearest)
    return factors


def _placing(grid: Grid) -> dict[str, Any]:
    placing = {"rpcs": grid.rpcs} if grid.rpcs else {}
    if grid.has_transform:
        return {**placing, "crs": grid.crs, "transform": grid.transform}
    return (
        {**placing, "gcps": grid.gcps[0], "crs": grid.gcps[1] or rasterio.crs.CRS()}
        if grid.gcps
        else placing
    )


def _in_whole_tiles(strips: Iterable[Array]) -> Iterator[Array]:
    """A tile that is written in parts would be compressed and stored again for each."""
    held: list[Array] = []
    for strip in strips:
        held.append(strip)
        if whole := sum(part.shape[1] for part in held) // TILE * TILE:
            rows = np.concatenate(held, axis=1) if len(held) > 1 else strip
            yield rows[:, :whole]
            held = [rows[:, whole:]] if whole < rows.shape[1] else []
    if held:
        yield np.concatenate(held, axis=1)


def _check_complete(path: Path, factors: Sequence[int] = ()) -> None:
    """GDAL only logs a write that fails in another thread, or while it closes a file."""
    size = path.stat().st_size
    with quietly(), rasterio.open(path) as dataset:
        if len(dataset.overviews(1)) != len(factors):
            raise RasterioError("it came out incomplete")
        for level, factor in [(None, 1), *enumerate(factors)]:
            down, across = (range(-(-side // (factor * TILE))) for side in dataset.shape)
            for band, row, column in product(dataset.indexes, down, across):
                place = [
                    dataset.get_tag_item(f"BLOCK_{part}_{column}_{row}", "TIFF", band, level)
                    for part in ("OFFSET", "SIZE")
                ]
                if not all(place) or sum(map(int, place)) > size:
                    raise RasterioError("it came out incomplete")


def _category_names(legend: Legend) -> bytes:
    root = ElementTree.Element("PAMDataset")
    band = ElementTree.SubElement(root, "PAMRasterBand", band="1")
    add_category_names(band, legend)
    return ElementTree.tostring(root, "utf-8")


def add_category_names(band: ElementTree.Element, legend: Legend) -> None:
    categories = ElementTree.SubElement(band, "CategoryNames")
    for name in ("", *legend.names):
        ElementTree.SubElement(categories, "Category").text = name
