import numpy as np
import pytest
import rasterio

from quantize.raster.io.tiles import DeflatedTiles

LAYOUT = {"tiled": True, "blockxsize": 32, "blockysize": 16, "compress": "deflate"}


@pytest.mark.parametrize("dtype", ["uint8", "int16"])
@pytest.mark.parametrize(("interleave", "predictor"), [("pixel", 2), ("band", 2), ("pixel", 1)])
def test_whole_tiles_are_read_as_they_were_written(write, dtype, interleave, predictor):
    bands = np.random.default_rng(0).integers(1 << 16, size=(3, 41, 85)).astype(dtype)
    path = write("tiled.tif", bands, interleave=interleave, predictor=predictor, **LAYOUT)
    with rasterio.open(path) as dataset:
        tiles, out = DeflatedTiles.of(dataset), np.empty((2, 25, 53), dtype)
        assert tiles.read([3, 1], out, ((16, 41), (32, 85)))
        np.testing.assert_array_equal(out, bands[[2, 0], 16:, 32:])
        assert not tiles.read([3, 1], out, ((15, 40), (32, 85)))


@pytest.mark.parametrize("options", [{"nbits": 12}, {"endianness": "big"}, {"compress": "lzw"}])
def test_other_layouts_are_left_to_gdal(write, options):
    with rasterio.open(write("a.tif", np.ones((2, 40, 40), np.uint16), **LAYOUT | options)) as file:
        assert DeflatedTiles.of(file) is None
