import json
import os
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from rasterio.transform import from_origin

from quantize import (
    assess,
    classify,
    classify_tiles,
)
from tests.raster.conftest import UTM


def features(path):
    return json.loads(path.read_text())["features"]


def test_tiles_share_one_model_and_join_up(cli, write, fields, truth):
    for number in range(3):
        placed = {**UTM, "transform": from_origin(500_000 + 1500 * number, 3_500_000, 30, 30)}
        write(f"tiles/{number}.tif", fields[:, :, 50 * number : 50 * number + 50], placed)
    Path("tiles/bad.tif").write_text("words")
    assert (
        "3 done, 1 failed"
        in cli("classify", "tiles", "--tiles", "-k", 3, "-o", "maps", status=1).stderr
    )
    with rasterio.open("maps/classes.vrt") as mosaic:
        np.testing.assert_array_equal(mosaic.read(1), truth)
        assert mosaic.transform == UTM["transform"]
    Path("tiles/bad.tif").unlink()
    Path("maps/1.tif").unlink()
    run = cli("classify", "tiles", "--tiles", "-k", 3, "-o", "maps", "--skip-existing")
    assert "1 done, 2 skipped" in run.stderr
    assert run.stdout.count("540.00") == 3


def test_one_tiles_zero_border_holds_for_all(write, fields, tmp_path):
    corner, edge = fields.copy(), fields.copy()
    corner[:, :20], edge[:, :20, 30:60] = 0, 0
    records = classify_tiles([write("a.tif", edge), write("b.tif", corner)], 3, tmp_path / "maps")
    assert [record["removed"] for record in records] == [{"zero border": n} for n in (600, 3000)]


@pytest.mark.parametrize("count", [1, 4])
def test_tiles_named_like_bands_stay_tiles_and_keep_class_names(write, fields, tmp_path, count):
    for number, name in enumerate(("A1", "B1", "B2")):
        place = {"crs": "EPSG:32650", "transform": from_origin(5e5 + 1500 * number, 35e5, 30, 30)}
        write(f"in/site_{name}.tif", fields[:count, :, 50 * number : 50 * number + 50], place)
    (tmp_path / "names.csv").write_text("cluster,name\n1,water\n2,crop\n3,town\n")
    classify_tiles(tmp_path / "in", 3, tmp_path / "out", classes=tmp_path / "names.csv")
    assert len(list(tmp_path.glob("out/site_*.tif"))) == 3

    classify(tmp_path / "out/classes.vrt", 3).save_polygons(tmp_path / "truth.geojson")
    shapes = features(tmp_path / "truth.geojson")
    for shape in shapes:
        shape["properties"] = {"name": "water"}
    shapes[0]["properties"] = {"name": "a class that the map lacks"}
    (tmp_path / "truth.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": shapes})
    )
    found = assess(tmp_path / "out/classes.vrt", tmp_path / "truth.geojson")
    assert found.matches == {1: "water", 2: None, 3: None}


@pytest.mark.parametrize(
    ("cleaning", "redone"), [({"refine": "none"}, "--x"), ({}, "-xx"), ({"min_size": 5}, "xxx")]
)
def test_a_resumed_run_maps_what_has_changed(write, fields, tmp_path, cleaning, redone):
    def tile(number, bands):
        place = {**UTM, "transform": from_origin(500_000 + 1500 * number, 3_500_000, 30, 30)}
        for band, values in enumerate(bands[:, :, 50 * number : 50 * number + 50], 1):
            os.utime(write(f"tiles/{number}/B{band}.tif", values, place), (1, 1))

    def resumed(**options):
        records = classify_tiles(
            tmp_path / "tiles", 3, tmp_path / "maps", skip_existing=True, **cleaning, **options
        )
        return "".join("x" if record["status"] == "done" else "-" for record in records)

    for number in range(3):
        tile(number, fields)
    assert [resumed(), resumed()] == ["xxx", "---"]
    tile(2, fields[:, ::-1])
    assert [resumed(), resumed(), resumed(nodata=7)] == [redone, "---", "xxx"]
