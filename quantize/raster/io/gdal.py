"""Open files with GDAL, under settings that bound its memory and surface its errors."""

import os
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
from quantize.running.parallel import threads_allowed

# GDAL's default is a share of all memory, which a scene read once would fill to no purpose.
CACHE_BYTES = 64 << 20
OWN_TAG = "QUANTIZE"
_opening = threading.Lock()
_first_process = os.getpid()


def environment() -> Any:
    """To be held for a whole job."""
    return rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES)


def gdal_threads() -> int:
    """After a fork, GDAL would wait for ever on the threads that it started in the parent."""
    return threads_allowed() if os.getpid() == _first_process else 1


def decoding_in_parallel() -> Any:
    """For the files that are opened in this block."""
    return rasterio.Env(GDAL_NUM_THREADS=gdal_threads())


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
        # By default a cut-off JPEG is only a warning, and a cut-off PNG is filled with noise.
        with rasterio.Env(GDAL_ERROR_ON_LIBJPEG_WARNING=True, GDAL_PNG_WHOLE_IMAGE_OPTIM=False):
            yield
    except RasterioError as error:
        cause = str(error.__cause__ or error).removeprefix(f"{path}: ")
        raise InputError(f"cannot read {path}: {cause}") from error


def open_raster(path: str) -> Any:
    """A dataset, to be used by one thread at a time."""
    with reading(path), quietly():
        dataset = rasterio.open(path, sharing=False)
    is_envi = dataset.driver == "ENVI" and dataset.count
    if is_envi and "file_compression" not in dataset.tags(ns="ENVI"):
        # GDAL would read the missing part as zeros.
        values = dataset.count * dataset.width * dataset.height
        needed = values * np.dtype(dataset.dtypes[0]).itemsize
        if Path(path).is_file() and Path(path).stat().st_size < needed:
            dataset.close()
            raise InputError(f"{path} is cut short: its header calls for {needed:,} bytes")
    for source in dataset.files[1:] if dataset.driver == "VRT" else ():
        if Path(source).with_suffix(".hdr").exists() or Path(f"{source}.hdr").exists():
            open_raster(source).close()
    return dataset
