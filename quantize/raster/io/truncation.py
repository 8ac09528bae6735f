"""Refuse a file that is cut short, in the formats whose missing part GDAL would read as zeros."""

import gzip
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import rasterio
from rasterio.dtypes import dtype_fwd, typename_rev

from quantize.errors import InputError

# These report a cut themselves, and their last row costs the decoding of all the others.
SEQUENTIAL_DRIVERS = {"GTiff", "PNG", "JPEG", "GIF", "BIGGIF", "WEBP", "AAIGrid", "XYZ", "GRIB"}
PCIDSK_BLOCK_BYTES, PCIDSK_BLOCK_COUNT = 512, slice(16, 32)
PCIDSK_RESERVED_BYTES = 8192
PCRASTER_HEADER_BYTES = 256


def require_complete(dataset: Any) -> None:
    """Raise an `InputError`, or an error of GDAL's, if the end of the dataset is missing."""
    if dataset.driver in CHECKS:
        if dataset.count and dataset.files and Path(dataset.files[0]).is_file():
            CHECKS[dataset.driver](dataset, Path(dataset.files[0]))
    elif dataset.driver not in SEQUENTIAL_DRIVERS and set(dataset.block_shapes) == {
        (1, dataset.width)
    }:
        # GDAL misses the end of a raw file unless it reads row by row. Some store the top row last.
        with rasterio.Env(GDAL_ONE_BIG_READ=False):
            for band in dataset.indexes:
                for row in (0, dataset.height - 1):
                    dataset.read(band, window=((row, row + 1), (0, 1)))


def _envi(dataset: Any, path: Path) -> None:
    header = dataset.tags(ns="ENVI")
    offset = header.get("header_offset", "").strip()
    needed = _pixel_bytes(dataset) + (int(offset) if offset.isdecimal() else 0)
    if header.get("file_compression", "0").strip() == "0":
        _require_size(path, needed)
        return
    try:
        with gzip.open(path) as unpacked:
            _require_size(path, needed, unpacked.seek(0, os.SEEK_END))
    except (EOFError, OSError, zlib.error) as error:
        raise InputError(f"{path} is cut short or damaged: {error}") from error


def _pcidsk(dataset: Any, path: Path) -> None:
    with path.open("rb") as file:
        blocks = file.read(PCIDSK_BLOCK_COUNT.stop)[PCIDSK_BLOCK_COUNT].strip()
    needed = int(blocks) * PCIDSK_BLOCK_BYTES if blocks.isdigit() else 0
    sizes = [np.dtype(kind).itemsize for kind in dataset.dtypes]
    height, width = dataset.block_shapes[0]
    if height > 1:  # A whole file need not fill the room that it has reserved for its last tile.
        needed -= height * width * max(sizes) + PCIDSK_RESERVED_BYTES
    _require_size(path, needed)
    for number, size in enumerate(sizes, 1):  # Each band may have a raw file of its own.
        if str(band := path.with_suffix(f".{number:03}")) in dataset.files:
            _require_size(band, dataset.height * dataset.width * size)


def _pcraster(dataset: Any, path: Path) -> None:
    _require_size(path, PCRASTER_HEADER_BYTES + _pixel_bytes(dataset))


def _netcdf(dataset: Any, path: Path) -> None:
    with path.open("rb") as file:
        if file.read(4) not in (b"CDF\x01", b"CDF\x02"):
            return  # netCDF-4 is HDF5, which knows its own length.
        from scipy.io import netcdf_file

        file.seek(0)
        try:
            netcdf_file(file, mmap=True).close()
        except (ValueError, TypeError, IndexError) as error:
            raise InputError(f"{path} is cut short: a variable runs past its end") from error


def _raw_bands_of_vrt(dataset: Any, path: Path) -> None:
    root = ElementTree.fromstring(dataset.tags(ns="xml:VRT")["xml:VRT"])
    for band in root.iterfind("VRTRasterBand[@subClass='VRTRawRasterBand']"):
        start, across, down = (
            int(band.findtext(f"{unit}Offset", "0")) for unit in ("Image", "Pixel", "Line")
        )
        last = start + max(0, across * (dataset.width - 1)) + max(0, down * (dataset.height - 1))
        size = np.dtype(dtype_fwd[typename_rev[band.get("dataType", "Byte")]]).itemsize
        is_relative = band.find("SourceFilename[@relativeToVRT='1']") is not None
        source = Path(path.parent if is_relative else "", band.findtext("SourceFilename", ""))
        if source.is_file():
            _require_size(source, last + size)


def _pixel_bytes(dataset: Any) -> int:
    return sum(np.dtype(kind).itemsize for kind in dataset.dtypes) * dataset.width * dataset.height


def _require_size(path: Path, needed: int, size: int | None = None) -> None:
    if (path.stat().st_size if size is None else size) < needed:
        raise InputError(f"{path} is cut short: its header calls for {needed:,} bytes")


CHECKS: dict[str, Callable[[Any, Path], None]] = {
    "ENVI": _envi,
    "PCIDSK": _pcidsk,
    "PCRaster": _pcraster,
    "netCDF": _netcdf,
    "VRT": _raw_bands_of_vrt,
}
