import os

import numpy as np
import pytest
import rasterio
import rasterio.shutil

from quantize import (
    classify,
    classify_tiles,
)
from tests.raster.conftest import placed


@pytest.fixture(scope="module")
def bands(samples):
    bands = rasterio.open(samples / "L7_ETMs.tif").read()[:, :90, :120].copy()
    bands[:, 40:50, 30:70] = 0
    return bands


def cut(write, bands, corners, height, width):
    return [
        write(
            f"in/{top}-{left}.tif",
            bands[:, top : top + height, left : left + width],
            placed(5e5 + 30 * left, 35e5 - 30 * top),
            nodata=0,
        )
        for top, left in corners
    ]


@pytest.mark.parametrize("overlap", [0, 7])
@pytest.mark.parametrize(
    ("smooth", "cleaning"),
    [(2, {}), (0, {"majority": 5}), (0, {"min_size": 300}), (1, {"majority": 3, "min_size": 20})],
)
def test_tiles_get_the_map_of_the_whole_scene(write, bands, tmp_path, overlap, smooth, cleaning):
    corners = [(top, left) for top in (0, 45) for left in (0, 40, 80)]
    tiles, maps = cut(write, bands, corners, 45 + overlap, 40 + overlap), tmp_path / "maps"
    records = classify_tiles(tiles, 5, maps, smooth=smooth, window=32, **cleaning)
    whole = classify(write("whole.tif", bands, nodata=0), model=maps / "model.json", **cleaning)
    for (top, left), record in zip(corners, records, strict=True):
        labels = rasterio.open(record["output"]).read(1)
        np.testing.assert_array_equal(
            labels, whole.labels[top:, left:][: len(labels), : labels.shape[1]]
        )
        assert [row["pixels"] for row in record["classes"]] == np.bincount(
            labels.ravel(), minlength=6
        )[1:].tolist()
    table = np.loadtxt(
        maps / "classes-table.csv", int, delimiter=",", skiprows=1, usecols=3, comments=None
    )
    np.testing.assert_array_equal(table, whole.pixels)

    (maps / "0-40.tif").unlink()
    classify_tiles(tiles, 5, maps, skip_existing=True, smooth=smooth, **cleaning)
    np.testing.assert_array_equal(rasterio.open(maps / "classes.vrt").read(1), whole.labels)
    assert [path.name for path in maps.glob(".*")] == [".quantize-journal"]


def test_a_tile_under_another_date_keeps_its_own_pixels(write, bands, tmp_path):
    tiles = [
        write("a.tif", bands, nodata=0),
        write("b.tif", bands[:, ::-1], placed(5e5 + 300, 35e5), nodata=0),
    ]
    classify_tiles(tiles, 4, tmp_path / "maps", min_size=9)
    alone = classify(tiles[0], model=tmp_path / "maps/model.json", min_size=9)
    np.testing.assert_array_equal(rasterio.open(tmp_path / "maps/a.tif").read(1), alone.labels)


def test_a_damaged_tile_fails_alone(write, bands, tmp_path):
    tiles = cut(write, bands, [(0, 0), (0, 60)], 90, 60)
    os.truncate(tiles[1], 9000)
    records = classify_tiles(tiles, 4, tmp_path / "maps", smooth=1, min_size=9, keep_zeros=True)
    assert [record["status"] for record in records] == ["done", "failed"]
    assert not (tmp_path / "maps/0-60.tif").exists()
