"""Decode a plain PNG or TIFF of 16 bits, of whose colours Pillow keeps only 8."""

import numpy as np
import rasterio
from rasterio.io import MemoryFile

from quantize._typing import Array
from quantize.raster.io.forking import delaying_forks
from quantize.raster.io.gdal import GDAL_ERRORS, environment, quietly


def png_samples(content: bytes) -> Array:
    """(height, width, channels), as they are stored."""
    return _samples(content, "PNG")


def tiff_samples(content: bytes, offset: int) -> Array:
    """(height, width, channels) of the page whose tags lie at this offset."""
    return _samples(content, "GTiff", f"GTIFF_DIR:off:{offset}:")


def _samples(content: bytes, driver: str, prefix: str = "") -> Array:
    with delaying_forks(), environment(), MemoryFile(content) as file:
        try:
            with quietly():
                dataset = rasterio.open(prefix + file.name, driver=driver)
            with dataset:
                samples = np.empty((*dataset.shape, dataset.count), dataset.dtypes[0])
                dataset.read(out=np.moveaxis(samples, 2, 0))
        except GDAL_ERRORS as error:  # GDAL's own words name the file in memory.
            raise ValueError("its pixels cannot be decoded") from error
    return samples
