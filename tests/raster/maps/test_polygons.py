import json

import numpy as np
import pytest
from rasterio.transform import from_origin
from skimage.measure import points_in_poly

from quantize import (
    classify,
)
from tests.raster.conftest import POLAR, degrees_of, placed


def features(path):
    return json.loads(path.read_text())["features"]


def test_polygons_do_not_wrap_round_the_world(write, fields, tmp_path):
    fiji = {"crs": "EPSG:32760", "transform": from_origin(780_000, 8_200_000, 700, 700)}
    classify(write("a.tif", fields, fiji), 3).save_polygons(tmp_path / "a.geojson")
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    corners = np.concatenate([each["geometry"]["coordinates"][0] for each in features])
    assert 0.9 < np.ptp(corners[:, 0]) < 1.1


def test_polygons_have_the_hectares_of_their_classes(write, fields, tmp_path):
    wide = {"crs": "EPSG:3857", "transform": from_origin(0, 9e6, 20_000, 20_000)}
    result = classify(write("wide.tif", fields, wide), 3)
    result.save_polygons(tmp_path / "map.geojson")
    each = [f["properties"] for f in features(tmp_path / "map.geojson")]
    sums = np.bincount([p["class"] - 1 for p in each], [p["hectares"] for p in each])
    np.testing.assert_allclose(sums, result.hectares, 1e-4)


@pytest.mark.parametrize(
    "grid",
    [
        placed(2e5, 8e6, 5000, "EPSG:32633"),
        placed(-15e5, 11e5, 25_000, POLAR),
        placed(-151e4, 111e4, 25_000, POLAR),
        placed(0, 0, 25_000, POLAR),
        placed(30, 80, 1.25, "EPSG:4326"),
        placed(200, 80, 1, "EPSG:4326"),
    ],
)
@pytest.mark.parametrize("is_stored", [False, True])
def test_polygons_cover_their_own_pixels_when_edges_are_straight_in_degrees(
    write, truth, tmp_path, grid, is_stored
):
    result = classify(
        write("a.tif", truth, grid), 3, output=tmp_path / "m.tif" if is_stored else None
    )
    result.save_polygons(tmp_path / "map.geojson")
    longitudes, latitudes = degrees_of(grid, truth.shape).reshape(2, -1)
    found = np.zeros(truth.size, int)
    for feature in features(tmp_path / "map.geojson"):
        [ring] = np.array(feature["geometry"]["coordinates"])
        west = ring[:, 0].min()
        assert -180.001 < west < 180 and (ring[0] == ring[-1]).all()
        inside = points_in_poly(
            np.column_stack([(longitudes - west) % 360 + west, latitudes]), ring
        )
        found[inside] += feature["properties"]["class"]
    assert (found != truth.ravel()).sum() <= 4  # the pixels around a pole
