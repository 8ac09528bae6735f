"""Scenes that are placed, named or rounded in ways that could mislead."""

import json

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from rasterio.control import GroundControlPoint
from rasterio.transform import from_origin

from quantize import InputError, assess, classify, classify_tiles, detect_change


def by_points(east):
    corners = [(0, 0), (0, 150), (120, 0), (120, 150)]
    points = [GroundControlPoint(r, c, east + c / 1000, 45 - r / 1000) for r, c in corners]
    return {"gcps": points, "crs": "EPSG:4326"}


def features(path):
    return json.loads(path.read_text())["features"]


@pytest.mark.parametrize("count", [1, 3, 6])
@pytest.mark.parametrize("gain", [0.99, 1.005])
def test_rounding_is_no_change(samples, count, gain):
    scene = rasterio.open(samples / "L7_ETMs.tif").read()[:count].astype(np.uint16)
    after = (scene * gain).round().astype(np.uint16)
    assert (detect_change(scene, after).labels == 2).mean() < 0.001
    after[:, 20:50, 20:50] += 40
    assert (detect_change(scene, after).labels[20:50, 20:50] == 2).mean() > 0.95


def test_control_points_place_a_scene(write, fields, tmp_path):
    here, there = (write(f"{east}.tif", fields, by_points(east)) for east in (10, 50))
    assert detect_change(here, here).pixels[1] == 0
    with pytest.raises(InputError, match="place"):
        detect_change(here, there)
    result = classify(here, 3)
    result.save_polygons(tmp_path / "map.geojson")
    assert assess(result, tmp_path / "map.geojson", field="class").overall == 1
    assert assess(result, result).overall == 1


def test_coordinates_place_a_labelled_array(fields, truth):
    xarray = pytest.importorskip("xarray")
    scene = xarray.DataArray(fields, {"y": range(120), "x": range(150)}, ("band", "y", "x"))
    change = detect_change(scene.isel(x=slice(0, 120)), scene.isel(x=slice(30, 150)))
    assert change.pixels.tolist() == [120 * 90, 0]
    assert assess(classify(scene, 3), truth).overall == 1


def test_polygons_have_the_hectares_of_their_classes(write, fields, tmp_path):
    wide = {"crs": "EPSG:3857", "transform": from_origin(0, 9e6, 20_000, 20_000)}
    result = classify(write("wide.tif", fields, wide), 3)
    result.save_polygons(tmp_path / "map.geojson")
    each = [f["properties"] for f in features(tmp_path / "map.geojson")]
    sums = np.bincount([p["class"] - 1 for p in each], [p["hectares"] for p in each])
    np.testing.assert_allclose(sums, result.hectares, 1e-4)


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


def test_a_cut_file_behind_a_virtual_raster_is_refused(write, fields, tmp_path):
    source = write("scene.dat", fields, driver="ENVI")
    rasterio.shutil.copy(source, tmp_path / "scene.vrt", driver="VRT")
    source.write_bytes(source.read_bytes()[:100_000])
    with pytest.raises(InputError, match="cut short"):
        classify(tmp_path / "scene.vrt", 3)
