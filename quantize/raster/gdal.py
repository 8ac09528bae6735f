"""Open files with GDAL, under settings that bound its memory and surface its errors."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from quantize.errors import InputError

# GDAL's default is a share of all memory, which a scene read once would fill to no purpose.
CACHE_BYTES = 64 << 20
OWN_TAG = "QUANTIZE"
_opening = threading.Lock()


def environment() -> Any:
    """To be held for a whole job."""
    return rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES)


@contextmanager
def quietly() -> Iterator[None]:
    """Plain pictures are welcome, so rasterio need not warn of them."""
    with _opening, warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        yield


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Name the file in any error of GDAL's."""
    try:
        with rasterio.Env(GDAL_ERROR_ON_LIBJPEG_WARNING=True):  # A cut-off JPEG is only a warning.
            yield
    except RasterioError as error:
        cause = str(error.__cause__ or error).removeprefix(f"{path}: ")
        raise InputError(f"cannot read {path}: {cause}") from error


def open_raster(path: str) -> Any:
    """A dataset, to be used by one thread at a time."""
    with reading(path), quietly():
        dataset = rasterio.open(path, sharing=False)
    if (
        dataset.driver == "ENVI"
        and dataset.count
        and "file_compression" not in dataset.tags(ns="ENVI")
    ):
        # GDAL would read the missing part as zeros.
        needed = (
            dataset.count * dataset.width * dataset.height * np.dtype(dataset.dtypes[0]).itemsize
        )
        if Path(path).is_file() and Path(path).stat().st_size < needed:
            dataset.close()
            raise InputError(f"{path} is cut short: its header calls for {needed:,} bytes")
    for source in dataset.files[1:] if dataset.driver == "VRT" else ():
        if Path(source).with_suffix(".hdr").exists() or Path(f"{source}.hdr").exists():
            open_raster(source).close()
    return dataset
