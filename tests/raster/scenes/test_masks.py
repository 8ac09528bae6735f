from itertools import permutations

import numpy as np
import pytest
import rasterio
import rasterio.shutil

from quantize import (
    OptionError,
    assess,
    classify,
)
from tests.raster.conftest import placed


def test_a_masks_own_nodata_can_be_named(write, fields, truth):
    mask = write("mask.tif", truth - 1, nodata=0)
    result = classify(write("a.tif", fields), 1, mask=mask, mask_values=[0, 1], invert_mask=True)
    assert ((result.labels > 0) == (truth == 3)).all()


@pytest.fixture
def masks(write):
    """Rasters that hold each pixel's row, and its column."""
    return [
        write(f"{name}.tif", at)
        for name, at in zip("rc", np.indices((120, 150), np.uint8), strict=True)
    ]


def kept(path):
    return rasterio.open(path).read(1) > 0


def test_each_mask_has_its_own_values(cli, write, fields, masks):
    scene, (rows, columns) = write("a.tif", fields), np.indices((120, 150))
    wanted = np.isin(rows, [3, 4, 70]) & (columns != 8)
    words = (
        "--mask",
        masks[0],
        "--mask-values",
        "3,4,70",
        "--mask",
        masks[1],
        "--invert-mask",
        "--mask-values",
        8,
    )
    [record] = cli("classify", scene, "-k", 2, "-o", "m.tif", *words, "--json").records
    assert record["removed"] == {"mask 1": 117 * 150, "mask 2": 120}
    cli("change", scene, scene, *words)
    cli("classify", scene, "--tiles", "-k", 2, "-o", "maps", *words)
    assert all((kept(path) == wanted).all() for path in ("m.tif", "change.tif", "maps/a.tif"))
    result = classify(
        scene, 2, mask=[rows, masks[1]], mask_values=[[3, 4, 70], [8]], invert_mask=[False, True]
    )
    assert ((result.labels > 0) == wanted).all()
    assert classify(scene, 2, mask=masks).pixels.sum() == 119 * 149


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_options_of_one_mask_go_in_any_order(cli, write, fields, masks, order):
    options = [["--mask", masks[0]], ["--mask-values", "1,2"], ["--invert-mask"]]
    cli(
        "classify",
        write("a.tif", fields),
        "-k",
        2,
        "-o",
        "m.tif",
        *(word for n in order for word in options[n]),
    )
    assert np.flatnonzero(~kept("m.tif").any(axis=1)).tolist() == [1, 2]


def test_values_that_could_belong_to_either_mask_are_refused(cli, write, fields, masks):
    both = "--mask", masks[0], "--mask", masks[1]
    for words in (["--invert-mask", *both], [*both, "--mask-values", 1, "--mask-values", 2]):
        assert "its own --mask" in cli("classify", "a.tif", "-k", 2, *words, status=2).stderr
    for options in ({"mask_values": [1, 2]}, {"invert_mask": True}):
        with pytest.raises(OptionError, match="an entry for each mask"):
            classify(fields, 2, mask=masks, **options)


@pytest.mark.parametrize(("scene_west", "mask_west"), [(0, -180), (-180, 0)])
def test_a_raster_masks_a_grid_under_other_longitudes(write, scene_west, mask_west):
    def world(west):
        return placed(west, 90, 2, "EPSG:4326"), (west + 1 + 2 * np.arange(180) + 180) % 360 - 180

    grid, longitudes = world(mask_west)
    whole = write("mask.tif", np.tile(abs(longitudes) < 20, (90, 1)).astype(np.uint8), grid)
    west = write(
        "west.tif",
        np.ones((90, 10), np.uint8),
        placed(340 if scene_west else -20, 90, 2, "EPSG:4326"),
    )
    grid, longitudes = world(scene_west)
    scene = write("scene.tif", np.ones((90, 180), np.uint8), grid)
    assert ((classify(scene, 1, mask=whole).labels > 0) == (abs(longitudes) < 20)).all()
    assert ((classify(scene, 1, mask=west).labels > 0) == (abs(longitudes + 10) < 10)).all()
    assert assess(scene, whole).matrix.sum() == 20 * 90
    local = write("local.tif", np.ones((9, 9), np.uint8), placed(5e5, 35e5, crs="EPSG:32629"))
    assert classify(local, 1, mask=whole).labels.all()


@pytest.mark.parametrize("size", [30, 20])
def test_a_cut_mask_is_named(cli, write, fields, size):
    noise = np.random.default_rng(0).integers(1, 200, (200, 300), np.uint8)
    mask = write("mask.tif", noise, placed(5e5, 35e5, size), compress="deflate")
    mask.write_bytes(mask.read_bytes()[:20_000])
    run = cli("classify", write("a.tif", fields), "-k", 3, "--mask", mask, status=1)
    assert "mask.tif" in run.stderr
