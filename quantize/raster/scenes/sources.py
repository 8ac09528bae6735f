"""List the bands that some files, a folder, a product or an array hold."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import Grid
from quantize.raster.io.alpha import alpha_content
from quantize.raster.io.files import checked_files
from quantize.raster.io.gdal import OWN_TAG, open_raster, reading
from quantize.raster.products.finding import find_product, product_of_band
from quantize.raster.products.folders import (
    band_files,
    band_name,
    companions,
    is_quality_flag,
    is_sidecar,
)
from quantize.raster.products.product import BandFile, Product
from quantize.raster.products.sensors import described_channel, sensor_of_file
from quantize.raster.scenes.bands import Band, Source, named
from quantize.raster.scenes.labelled import is_labelled, labelled_bands
from quantize.support.files import PathLike
from quantize.support.phrases import phrase
from quantize.support.text import shared_start

SceneLike = PathLike | Sequence[PathLike] | Array
COLOR_NAMES = ("red", "green", "blue")
LONGEST_NAME = 24


def list_bands(scene: SceneLike, notes: list[str], as_stored: bool = False) -> list[Band]:
    """Every band, each with its own name. `as_stored` passes over palettes and products."""
    if is_labelled(scene):
        return named(labelled_bands(scene))
    if hasattr(scene, "shape"):
        return named(_array_bands(scene, notes))
    inputs = [os.fspath(scene)] if isinstance(scene, str | os.PathLike) else list(scene)
    if not all(isinstance(each, str | os.PathLike) for each in inputs):
        raise InputError("a scene is a file, a folder, a list of files, or a numpy array")
    products = [None if as_stored else find_product(Path(each)) for each in inputs]
    if any(product and not product.bands for product in products):
        raise InputError(f"{inputs[0]} has a product's metadata, but none of its band files")
    # A pattern such as * names the band files, and up to three forms of their metadata too.
    has_rasters = any(
        not (p or is_sidecar(str(each))) for p, each in zip(products, inputs, strict=True)
    )
    whole = {
        product.identifier: product
        for product, each in zip(products, inputs, strict=True)
        if product and not (has_rasters and is_sidecar(str(each)))
    }
    bands = [band for product in whole.values() for band in _product_bands(product, notes)]
    if rest := [each for product, each in zip(products, inputs, strict=True) if not product]:
        bands += _loose_bands(rest, notes, as_stored)
    return named(bands)


def _product_bands(product: Product, notes: list[str]) -> list[Band]:
    finest = {file.name: file for file in product.bands[::-1]}
    return [
        _calibrated(_file_bands(file.path, "", [], notes, False)[0], product, file)
        for file in reversed(finest.values())
    ]


def _calibrated(band: Band, product: Product, file: BandFile) -> Band:
    """Landsat and Sentinel-2 store no measurement as 0."""
    source = replace(band.source, files=(*band.source.files, *product.files))
    stored = replace(band, source=source, name=file.name, nodata=0, product=product)
    stored = replace(stored, channel=product.sensor.bands[file.name])
    return replace(
        stored,
        scale=file.scale,
        offset=file.offset,
        calibration=file.unit,
        stored=stored,
        is_extra=product.is_whole and not product.sees_ground(file.name),
    )


def _with_products(bands: list[Band], notes: list[str]) -> list[Band]:
    """Band files that the user has named are still read by the metadata that lies with them."""
    paths = {band.source.data for band in bands}
    known: dict[str, tuple[Product, BandFile]] = {}
    for band in bands:
        path = band.source.data
        if path not in known and band_name(band.name) and (found := product_of_band(Path(path))):
            # Naming all of them is naming the product.
            named_bands = {file.name for file in found.bands if file.path in paths}
            is_whole = not found.missing and named_bands == {file.name for file in found.bands}
            product = replace(found, is_whole=is_whole)
            known |= {file.path: (product, file) for file in product.bands}
    if any(b.channel and b.channel.high and b.source.data not in known for b in bands):
        notes.append(
            phrase(
                "No Collection 2 or Sentinel-2 metadata lies with the band files, so their values "
                "are used as stored, and clouds are kept."
            )
        )
    is_whole = any(product.is_whole for product, _ in known.values())
    others = {file for product, _ in known.values() for file in product.files} - set(known)
    return [
        _calibrated(band, *known[band.source.data])
        if band.source.data in known
        else replace(band, is_flag=band.is_flag or (is_whole and band.source.data in others))
        for band in bands
    ]


def _loose_bands(inputs: Sequence[PathLike], notes: list[str], as_stored: bool) -> list[Band]:
    paths, others = _paths(inputs, notes)
    shared = len(shared_start([Path(path).stem for path in paths]))
    bands = []
    for path in paths:
        short_stem = Path(path).stem[shared:] if len(paths) > 1 else ""
        bands += _file_bands(path, short_stem, others, notes, not as_stored)
        others = []
    return bands if as_stored else _with_products(bands, notes)


def _paths(inputs: Sequence[PathLike], notes: list[str]) -> tuple[list[str], list[str]]:
    """The files of the bands, and the files of the scene that hold none."""
    paths = []
    rest: list[PathLike] = list(inputs)
    for given in map(str, inputs):
        if Path(given).is_dir():
            used, others = band_files(Path(given))
            own = [path for path in used if _is_own_output(path)]
            paths += [str(path) for path in used if path not in own]
            rest += [path for path in companions(Path(given), others) if not _is_own_output(path)]
            if names := [path.name for path in others + own]:
                listed = ", ".join(names if len(names) <= 6 else [*names[:6], "..."])
                notes.append(
                    phrase("Left out as flags or other than bands: {names}.", names=listed)
                )
        elif given.lower().endswith(".hdr") and len(inputs) == 1:
            stem = Path(given).with_suffix("")
            data = (
                stem.with_name(stem.name + end)
                for end in ("", ".img", ".dat", ".bsq", ".bil", ".bip")
            )
            paths.append(str(next((path for path in data if path.is_file()), given)))
        elif len(inputs) == 1 or not is_sidecar(given):
            paths.append(given)
    if not paths:
        raise InputError("no band file is given")
    return list(dict.fromkeys(paths)), [str(Path(path).absolute()) for path in rest]


def _is_own_output(path: Path) -> bool:
    if path.suffix.lower() in (".tif", ".tiff"):
        with suppress(InputError), reading(str(path)), open_raster(str(path)) as dataset:
            return OWN_TAG in dataset.tags()
    return False


def _file_bands(
    path: str, short_stem: str, other_files: list[str], notes: list[str], expand_palette: bool
) -> list[Band]:
    stem = Path(path).stem
    with reading(path), open_raster(path) as dataset:
        if not dataset.count:
            raise InputError(
                f"{path} holds several datasets; name one of {dataset.subdatasets[:4]}"
            )
        if any("complex" in dtype for dtype in dataset.dtypes):
            raise InputError(f"{path} holds complex numbers; take their amplitude first")
        source = _source(dataset, path, other_files, notes)
        indexes = [index for index in dataset.indexes if index != source.alpha]
        is_palette = dataset.colorinterp[0] == ColorInterp.palette and len(indexes) == 1
        if expand_palette and is_palette and not is_quality_flag(stem):
            table = dataset.colormap(1)
            colors = np.array([table[entry] for entry in range(len(table))], np.uint8)
            source = replace(source, colors=colors)
            return [
                Band(source, n, name, np.dtype(np.uint8), dataset.nodata)
                for n, name in enumerate(COLOR_NAMES, 1)
            ]
        bad = _bad_bands(dataset)
        if source.is_blank and len(indexes) > 1:
            indexes = list(dataset.indexes)  # A model may know the band as near infrared.
        bands = [_band(dataset, source, index, index in bad) for index in indexes]
    if len(bands) != 1:
        return bands
    # A file of one band is known by its own name.
    [band] = bands
    name = band_name(stem) or (stem if short_stem.isdecimal() else short_stem) or band.name
    is_flag = band.is_flag or (bool(short_stem) and is_quality_flag(stem))
    channel = sensor.bands.get(name) if (sensor := sensor_of_file(stem)) else None
    return [replace(band, name=name, is_flag=is_flag, channel=channel or band.channel)]


def _source(dataset: Any, path: str, other_files: list[str], notes: list[str]) -> Source:
    grid, name = Grid.of(dataset), Path(path).name
    files = checked_files(dataset)
    if dataset.name.startswith("<") and dataset.name != path:  # A VRT of its pages.
        with open_raster(path, stack_pages=False) as first:
            files += checked_files(first)
        notes.append(phrase("The pages of {name} are taken as bands.", name=name))
    elif len(dataset.subdatasets) > 1:
        notes.append(phrase("Only the first page of {name} is used.", name=name))
    kinds = list(dataset.colorinterp)
    alpha = kinds.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in kinds else None
    # In a plain PNG or WebP, alpha is alpha, however soft.
    may_mislead = alpha and (grid.is_georeferenced or dataset.driver == "GTiff")
    content = alpha_content(dataset, alpha) if alpha and may_mislead else "alpha"
    if content == "measurements":
        notes.append(
            phrase(
                "Band {number} of {name} is marked as alpha, but is used as data.",
                number=alpha,
                name=name,
            )
        )
    flags = dataset.mask_flag_enums[0]
    return Source(
        data=str(Path(path).absolute()) if Path(path).exists() else path,
        grid=grid,
        block=dataset.block_shapes[0],
        alpha=None if content == "measurements" else alpha,
        is_blank=content == "nothing",
        has_mask=MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags,
        files=(*files, *other_files),
    )


def _bad_bands(dataset: Any) -> set[int]:
    """The numbers of the bands that ENVI's bad-band list gives a 0."""
    header = {key.lower(): value for key, value in dataset.tags(ns="ENVI").items()}
    marks = re.findall(r"[^\s,{}]+", header.get("bbl", ""))
    if marks and len(marks) != dataset.count:
        raise InputError(
            f"{dataset.name} has {dataset.count} bands, but {len(marks)} in its bad-band list"
        )
    return {
        n for n, mark in enumerate(marks, 1) if re.fullmatch(r"0*\.?0+\.?(?i:e[-+]?\d+)?", mark)
    }


def _band(dataset: Any, source: Source, index: int, is_bad: bool) -> Band:
    at = index - 1
    described, color = (dataset.descriptions[at] or "").strip(), dataset.colorinterp[at].name
    name = band_name(described) or (described if len(described) <= LONGEST_NAME else "")
    return Band(
        source=source,
        index=index,
        name=name or (color if color in COLOR_NAMES else ""),
        dtype=np.dtype(dataset.dtypes[at]),
        nodata=dataset.nodatavals[at],
        scale=dataset.scales[at] or 1,
        offset=dataset.offsets[at],
        is_flag=is_quality_flag(described),
        is_bad=is_bad,
        channel=described_channel(described),
    )


def _array_bands(array: Any, notes: list[str]) -> list[Band]:
    if array.ndim not in (2, 3) or not array.size or array.dtype.kind not in "biuf":
        raise InputError(
            f"a scene is numbers of shape (bands, rows, columns), not {array.dtype} {array.shape}"
        )
    array = array[None] if array.ndim == 2 else array
    if array.shape[2] <= 16 and array.shape[2] < min(array.shape[:2]):
        notes.append(phrase("The array is taken as (rows, columns, bands)."))
        array = array.transpose(2, 0, 1)
    source = Source(array, Grid(*array.shape[1:]), (256, 256), has_mask=np.ma.isMaskedArray(array))
    dtype = np.result_type(array.dtype, np.uint8 if array.dtype.kind != "f" else np.float32)
    return [Band(source, index + 1, "", dtype) for index in range(len(array))]
