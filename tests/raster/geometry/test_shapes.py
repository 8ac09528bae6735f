import json

import numpy as np
import pytest

from quantize import (
    InputError,
    assess,
    classify,
)
from tests.raster.conftest import GEOSTATIONARY, POLAR, degrees_of, placed


def box(west, south, east, north):
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return {"type": "Polygon", "coordinates": [ring]}


@pytest.fixture
def masked(write, tmp_path):
    """Where a geometry keeps the pixels of a grid."""

    def masked(geometry, georeference, shape=(90, 120), **options):
        (tmp_path / "area.geojson").write_text(json.dumps(geometry))
        scene = write("scene.tif", np.ones(shape, np.uint8), georeference)
        return classify(scene, 1, mask=tmp_path / "area.geojson", window=50, **options).labels > 0

    return masked


@pytest.mark.parametrize(
    ("grid", "edges"),
    [
        (placed(445_000, 6_700_000, 1000, "EPSG:32633"), (0, 59, 30, 60)),
        (placed(445_000, 6_700_000, 1000, "EPSG:32633"), (-180, -90, 180, 60)),
        (placed(780_000, 8_200_000, 700, "EPSG:32760"), (-180, -16.5, -170, 0)),
        (placed(780_000, 8_200_000, 700, "EPSG:32760"), (179.9, -16.5, -179.8, -10)),
        (placed(-15e5, 11e5, 25_000, POLAR), (-180, 83, 180, 90)),
        (placed(-15e5, 11e5, 25_000, POLAR), (-100, 70, 120, 85)),
        (placed(-2e6, 5e6, 30_000, GEOSTATIONARY), (-170, 30, 5, 80)),
        (placed(20037508.34 - 12e4, 1e5, 1000, "EPSG:3857"), (100, 0.5, 180, 9)),
        (placed(0, 90, 3, "EPSG:4326"), (-20, 1, 20, 20)),
        (placed(0, 90, 3, "EPSG:4269"), (-20, 1, 20, 20)),
        (placed(300, 40, 0.1, "EPSG:4326"), (-55, 35, 20, 50)),
    ],
)
def test_a_box_keeps_the_pixels_between_its_meridians_and_parallels(masked, grid, edges):
    shape = (60, 120) if grid["transform"].a == 3 else (90, 120)
    (longitudes, latitudes), (west, south, east, north) = degrees_of(grid, shape), edges
    wanted = (
        ((longitudes - west) % 360 <= ((east - west) % 360 or 360))
        & (south < latitudes)
        & (latitudes < north)
    )
    assert 0 < wanted.mean() < 1
    assert (masked(box(*edges), grid, shape) != wanted).sum() <= 1


def test_collections_holes_and_empty_geometries(masked):
    grid = placed(0, 90, 1, "EPSG:4326")
    holed = box(0, 0, 10, 10)
    holed["coordinates"] += box(2, 2, 4, 4)["coordinates"]
    line = {"type": "LineString", "coordinates": [[50, 50], [60, 60]]}
    empty = [{"type": "Polygon", "coordinates": rings} for rings in ([], [[]])]
    inner = {"type": "GeometryCollection", "geometries": [box(20, 20, 23, 23), line]}
    geometries = [*empty, None, {"type": "GeometryCollection", "geometries": [holed, inner]}]
    assert masked({"features": [{"geometry": each} for each in geometries]}, grid).sum() == 96 + 9
    assert masked({"features": []}, grid, invert_mask=True).all()
    with pytest.raises(InputError, match="only lines"):
        masked(line, grid)


def test_reference_points_west_of_greenwich(write, tmp_path):
    labels = np.tile(1 + (np.arange(180) >= 90), (90, 1)).astype(np.uint8)
    points = [
        {"geometry": {"type": "Point", "coordinates": [x, 5]}, "properties": {"class": n}}
        for n, x in ((1, 9), (2, -9))
    ]
    (tmp_path / "p.geojson").write_text(json.dumps({"features": points}))
    result = assess(write("map.tif", labels, placed(0, 90, 2, "EPSG:4326")), tmp_path / "p.geojson")
    assert result.matches == {1: "1", 2: "2"}
