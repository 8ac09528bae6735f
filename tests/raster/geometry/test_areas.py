import json

import numpy as np
import pytest
from rasterio.transform import from_origin

from quantize import (
    assess,
    classify,
)
from tests.raster.conftest import placed, zone_hectares


def test_hectares_are_true_in_degrees_and_web_mercator(write):
    bands = np.arange(2, dtype=np.uint8).repeat(400)[:, None].repeat(40, axis=1) + 1
    degrees = write(
        "d.tif", bands, {"crs": "EPSG:4326", "transform": from_origin(179, 80, 0.1, 0.1)}
    )
    wanted = [zone_hectares(40, 80, 4), zone_hectares(0, 40, 4)]
    np.testing.assert_allclose(classify(degrees, 2).hectares, wanted, rtol=1e-4)
    mercator = write(
        "m.tif", bands, {"crs": "EPSG:3857", "transform": from_origin(0, 8e6, 1000, 1000)}
    )
    south, north = np.degrees(np.arctan(np.sinh(np.array([7.6e6, 8e6]) / 6378137)))
    wanted = zone_hectares(south, north, np.degrees(40_000 / 6378137))
    assert classify(mercator, 2).hectares[0] == pytest.approx(wanted, 1e-4)


def test_hectares_are_true_where_part_of_the_grid_is_off_the_earth(write, tmp_path):
    radius, height = 6_371_000, 35_785_831
    grid = placed(-55e5, 55e5, 27_500, f"+proj=geos +h={height} +R={radius}")
    ys, xs = (np.indices((400, 400)) - 199.5) * 27_500 / height
    sines = np.sqrt(1 - (np.cos(xs) * np.cos(ys)) ** 2) * (radius + height) / radius
    # The angle from the Earth's centre, by the law of sines.
    angles = np.arcsin(sines.clip(0, 1)) - np.arcsin(sines * radius / (radius + height))
    limits = np.radians([40, 72])
    result = classify(
        write("disc.tif", (1 + limits.searchsorted(angles)).astype(np.uint8) % 3, grid, nodata=0), 2
    )
    caps = 2 * np.pi * radius**2 * (1 - np.cos(limits)) / 1e4
    np.testing.assert_allclose(result.hectares.cumsum(), caps, 0.01)
    result.save_polygons(tmp_path / "disc.geojson")
    each = [
        f["properties"] for f in json.loads((tmp_path / "disc.geojson").read_text())["features"]
    ]
    assert sum(p["hectares"] for p in each) == pytest.approx(result.hectares.sum())

    whole = classify(write("whole.tif", (sines < 1).astype(np.uint8), grid, nodata=0), 1)
    seen = 2 * np.pi * radius**2 * height / (radius + height) / 1e4
    assert whole.hectares[0] == pytest.approx(seen, 0.04)
    whole.save_polygons(tmp_path / "whole.geojson")
    assert assess(whole, tmp_path / "whole.geojson").matrix.sum() > 0.99 * whole.pixels[0]


def test_another_planet_has_its_nominal_size(write, truth):
    mars = placed(0, 0, 100, "+proj=eqc +R=3396190")
    assert classify(write("mars.tif", truth, mars), 3).hectares.tolist() == [6000] * 3
