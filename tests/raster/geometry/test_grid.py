import pytest
from rasterio.control import GroundControlPoint

from quantize import (
    InputError,
    assess,
    classify,
    detect_change,
)


def by_points(east):
    corners = [(0, 0), (0, 150), (120, 0), (120, 150)]
    points = [GroundControlPoint(r, c, east + c / 1000, 45 - r / 1000) for r, c in corners]
    return {"gcps": points, "crs": "EPSG:4326"}


def test_control_points_place_a_scene(write, fields, tmp_path):
    here, there = (write(f"{east}.tif", fields, by_points(east)) for east in (10, 50))
    assert detect_change(here, here).pixels[1] == 0
    with pytest.raises(InputError, match="place"):
        detect_change(here, there)
    result = classify(here, 3)
    result.save_polygons(tmp_path / "map.geojson")
    assert assess(result, tmp_path / "map.geojson", field="class").overall == 1
    assert assess(result, result).overall == 1
