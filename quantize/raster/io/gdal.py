"""Open files with GDAL, under settings that bound its memory and surface its errors."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rasterio
from rasterio._err import CPLE_AppDefinedError, CPLE_BaseError
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from quantize.errors import InputError
from quantize.raster.io.forking import delaying_forks
from quantize.raster.io.stacks import Layer, layers_of, stacked
from quantize.running.parallel import threads_allowed

# GDAL's default is a share of all memory, which a scene read once would fill to no purpose.
CACHE_BYTES, SMALL_CACHE_BYTES = 64 << 20, 16 << 20
OWN_TAG = "QUANTIZE"
# rasterio lets some of GDAL's errors through as they are, and has no public name for those.
GDAL_ERRORS = RasterioError, CPLE_BaseError
PointError = CPLE_AppDefinedError  # what a point without a place in a CRS raises
_opening = threading.RLock()
_first_process = os.getpid()


def environment() -> Any:
    """To be held for a whole job."""
    return rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES)


def shrink_cache() -> None:
    """For the rest of a job that keeps the blocks that it needs again by itself."""
    if rasterio.env.hasenv():
        rasterio.env.setenv(GDAL_CACHEMAX=SMALL_CACHE_BYTES)


def gdal_threads() -> int:
    """After a fork, GDAL would wait for ever on the threads that it started in the parent."""
    return threads_allowed() if os.getpid() == _first_process else 1


def decoding_in_parallel() -> Any:
    """For the files that are opened in this block."""
    return rasterio.Env(GDAL_NUM_THREADS=gdal_threads())


@contextmanager
def quietly() -> Iterator[None]:
    """Plain pictures are welcome, so rasterio need not warn of them."""
    with delaying_forks(), _opening, warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        yield


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Name the file in any error of GDAL's."""
    try:
        # By default a cut-off JPEG is only a warning, and a cut-off PNG is filled with noise.
        # GDAL would also leave a file of its own beside a .tar.gz.
        strict = rasterio.Env(
            GDAL_ERROR_ON_LIBJPEG_WARNING=True,
            GDAL_PNG_WHOLE_IMAGE_OPTIM=False,
            CPL_VSIL_GZIP_WRITE_PROPERTIES=False,
        )
        with delaying_forks(), strict:
            yield
    except GDAL_ERRORS as error:
        cause = str(error.__cause__ or error).removeprefix(f"{path}: ")
        raise InputError(f"cannot read {path}: {cause}") from error
    except UnicodeError as error:
        what = "a name or text in it" if is_utf8(path) else "its name"
        raise InputError(f"cannot read {path}: {what} is not UTF-8, which GDAL needs") from error


def is_utf8(name: str) -> bool:
    """Python holds the bytes of other file names as surrogates, which rasterio cannot pass on."""
    return not any("\ud800" <= character <= "\udfff" for character in name)


def open_raster(path: str, stack_pages: bool = True) -> Any:
    """A dataset, to be used by one thread at a time. A TIFF's pages of one size are its bands."""
    with reading(path), quietly():
        dataset = rasterio.open(path, sharing=False)
        if stack_pages and dataset.driver == "GTiff" and dataset.subdatasets:
            with dataset:
                layers = _layers_of_pages(dataset)
                name = stacked(layers, dataset) if len(layers) > dataset.count else path
            return rasterio.open(name, sharing=False)
        return dataset


def _layers_of_pages(first: Any) -> list[Layer]:
    layers = []
    for name in first.subdatasets:
        with rasterio.open(name) as page:
            if page.height < first.height and page.width < first.width:
                continue  # A thumbnail, or a level of a pyramid.
            is_there = page.transform.is_identity or page.transform == first.transform
            if page.shape != first.shape or not is_there:
                raise InputError(
                    f"the pages of {first.name} differ in size or place; name one, such as {name}"
                )
            layers += layers_of(page)
    return layers
