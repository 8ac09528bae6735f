"""List the bands that some files or an array hold, and choose among them."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags

from quantize._typing import Array
from quantize.errors import InputError, OptionError
from quantize.raster.geometry.grid import Grid
from quantize.raster.io.gdal import OWN_TAG, open_raster, reading
from quantize.raster.scenes.products import band_files, band_name, is_quality_flag, is_sidecar
from quantize.support.files import PathLike
from quantize.support.phrases import phrase
from quantize.support.text import shared_start
from quantize.support.units import counted

SceneLike = PathLike | Sequence[PathLike] | Array
BandsLike = str | Sequence[int | str]
COLOR_NAMES = ("red", "green", "blue")
LONGEST_NAME = 24


@dataclass(frozen=True, eq=False)
class Source:
    """A file or an array (bands, rows, columns)."""

    data: Any
    grid: Grid
    block: tuple[int, int]  # the piece that can be read at no extra cost
    alpha: int | None = None
    has_mask: bool = False
    colors: Array | None = None  # (entries, 4) for a palette picture
    files: tuple[str, ...] = ()  # all that GDAL reads for it


@dataclass(frozen=True, eq=False)
class Band:
    source: Source
    index: int  # from 1; for a palette picture, the channel
    name: str
    dtype: np.dtype[Any]
    nodata: float | None = None
    scale: float = 1
    offset: float = 0
    is_flag: bool = False
    also_nodata: float | None = None  # the user's value, beside that of the tag


def list_bands(scene: SceneLike, notes: list[str], expand_palette: bool = True) -> list[Band]:
    """Every band, each with its own name."""
    if hasattr(scene, "shape"):
        bands = _array_bands(scene, notes)
    else:
        paths = _paths([scene] if isinstance(scene, str | os.PathLike) else list(scene), notes)
        shared = len(shared_start([Path(path).stem for path in paths]))
        bands = []
        for path in paths:
            short_stem = Path(path).stem[shared:] if len(paths) > 1 else ""
            bands += _file_bands(path, short_stem, notes, expand_palette)
    return named(bands)


def named(bands: list[Band]) -> list[Band]:
    """Those with no name of their own are called "band 2 of 6"."""
    names = [band.name for band in bands]
    return [
        band
        if band.name and names.count(band.name) == 1
        else replace(band, name=f"band {n} of {len(bands)}")
        for n, band in enumerate(bands, 1)
    ]


def is_nameless(name: str) -> bool:
    return bool(re.fullmatch(r"band \d+ of \d+", name))


def choose_bands(bands: list[Band], wanted: BandsLike | None, notes: list[str]) -> list[Band]:
    """Those wanted, by name, number or range; by default all but the quality flags."""
    if wanted is None:
        if flags := [band.name for band in bands if band.is_flag]:
            notes.append(phrase("Left out as quality flags: {names}.", names=", ".join(flags)))
        if len(flags) == len(bands):
            raise InputError("it holds only quality flags; name them with --bands to use them")
        return [band for band in bands if not band.is_flag]
    words: list[str] = []
    for word in (
        re.split(r"\s*[,，]\s*", wanted.strip()) if isinstance(wanted, str) else map(str, wanted)
    ):
        span = re.fullmatch(r"(\d{1,4})(?:-|\.\.)(\d{1,4})", word)
        words += map(str, range(int(span[1]), int(span[2]) + 1)) if span else [word]
    by_name = {band.name.casefold(): band for band in bands}
    # In a product whose files are called B1, B2 and so on, 4 means B4 wherever it stands.
    is_product = all(band_name(band.name) or band.is_flag for band in bands)
    numbers = {str(number): band for number, band in enumerate(bands, 1)}
    chosen = []
    for word in words:
        name = band_name(f"B{word}" if word.isdecimal() and is_product else word) or word
        band = by_name.get(name.casefold()) or (None if is_product else numbers.get(word))
        if not band:
            raise OptionError(f"there is no band {word!r}; there are {describe_names(bands)}")
        chosen.append(band)
    if not chosen:
        raise OptionError("no band is chosen")
    return list(dict.fromkeys(chosen))


def describe_names(bands: Sequence[Band | str]) -> str:
    names = [band if isinstance(band, str) else band.name for band in bands]
    short = [name.split()[1] if is_nameless(name) else name for name in names]
    shown = short if len(short) <= 16 else [*short[:6], "...", short[-1]]
    return phrase("{count} ({names})", count=counted(len(names), "band"), names=", ".join(shown))


def _paths(inputs: list[PathLike], notes: list[str]) -> list[str]:
    paths = []
    for given in map(str, inputs):
        if Path(given).is_dir():
            used, others = band_files(Path(given))
            own = [path for path in used if _is_own_output(path)]
            paths += [str(path) for path in used if path not in own]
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
    return list(dict.fromkeys(paths))


def _is_own_output(path: Path) -> bool:
    with open_raster(str(path)) as dataset:
        return OWN_TAG in dataset.tags()


def _file_bands(path: str, short_stem: str, notes: list[str], expand_palette: bool) -> list[Band]:
    with open_raster(path) as dataset, reading(path):
        if not dataset.count:
            raise InputError(
                f"{path} holds several datasets; name one of {dataset.subdatasets[:4]}"
            )
        if any("complex" in dtype for dtype in dataset.dtypes):
            raise InputError(f"{path} holds complex numbers; take their amplitude first")
        kinds = list(dataset.colorinterp)
        grid = Grid.of(dataset)
        stem = Path(path).stem
        alpha = kinds.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in kinds else None
        if alpha and grid.is_georeferenced and _holds_measurements(dataset, alpha):
            notes.append(
                phrase(
                    "Band {number} of {name} is marked as alpha, but is used as data.",
                    number=alpha,
                    name=Path(path).name,
                )
            )
            alpha = None
        flags = dataset.mask_flag_enums[0]
        has_mask = MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags
        place = str(Path(path).absolute()) if Path(path).exists() else path
        source = Source(
            place, grid, dataset.block_shapes[0], alpha, has_mask, files=tuple(dataset.files)
        )
        if expand_palette and kinds[0] == ColorInterp.palette and not is_quality_flag(stem):
            table = dataset.colormap(1)
            colors = np.array([table[entry] for entry in range(len(table))], np.uint8)
            source = replace(source, colors=colors)
            return [
                Band(source, n, name, np.dtype(np.uint8)) for n, name in enumerate(COLOR_NAMES, 1)
            ]
        indexes = [index for index in dataset.indexes if index != alpha]
        bands = [_band(dataset, source, index) for index in indexes]
    if len(bands) != 1:
        return bands
    # A file of one band is known by its own name.
    [band] = bands
    name = band_name(stem) or (stem if short_stem.isdecimal() else short_stem) or band.name
    is_flag = band.is_flag or (bool(short_stem) and is_quality_flag(stem))
    return [replace(band, name=name, is_flag=is_flag)]


def _band(dataset: Any, source: Source, index: int) -> Band:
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
    )


def _holds_measurements(dataset: Any, index: int) -> bool:
    """Many programs mark any fourth band of bytes as alpha, though it is near infrared."""
    middle = [(max(0, side // 2 - 64), min(side, side // 2 + 64)) for side in dataset.shape]
    values = dataset.read(index, window=tuple(middle))
    return bool(((values > 0) & (values < values.max())).mean() > 0.5)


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
