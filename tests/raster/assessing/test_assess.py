import json

import numpy as np
import pytest
from rasterio import warp
from sklearn import metrics

from quantize import (
    OptionError,
    assess,
    classify,
)
from tests.raster.conftest import UTM


def test_accuracy_equals_scikit_learn():
    rng = np.random.default_rng(0)
    reference = rng.integers(4, size=(50, 60))
    mapped = np.where(rng.random((50, 60)) < 0.7, reference + 3, rng.integers(7, size=(50, 60)))
    result = assess(mapped, reference)
    used = (reference > 0) & (mapped > 0)
    found, wanted = [int(result.matches[value]) for value in mapped[used]], reference[used]
    np.testing.assert_array_equal(result.matrix[:, :-1], metrics.confusion_matrix(wanted, found))
    users, producers, f1, _ = metrics.precision_recall_fscore_support(wanted, found, average=None)
    np.testing.assert_allclose([result.users, result.producers, result.f1], [users, producers, f1])
    assert result.kappa == pytest.approx(metrics.cohen_kappa_score(wanted, found))
    strict = assess(mapped, reference, matching="one-to-one")
    assert strict.matches == {1: None, 2: None, 3: None, 4: "1", 5: "2", 6: "3"}
    assert strict.overall == pytest.approx((mapped[used] == wanted + 3).mean())


def test_points_in_longitude_and_latitude(write, fields, tmp_path):
    places = [("water", 5, 5), ("water", 70, 70), ("land", 5, 70), ("land", 5, 5), ("land", -99, 5)]
    features = []
    for name, row, column in places:
        x, y = UTM["transform"] @ (column + 0.5, row + 0.5)
        point = np.ravel(warp.transform(UTM["crs"], "EPSG:4326", [x], [y])).tolist()
        features.append(
            {
                "properties": {"id": 1, "kind": name},
                "geometry": {"type": "Point", "coordinates": point},
            }
        )
    (tmp_path / "p.geojson").write_text(json.dumps({"features": features}))
    result = classify(write("s.tif", fields), 3, classes={1: "Water", 2: "land", 3: "land"})
    found = assess(result, tmp_path / "p.geojson", field="kind")
    assert (found.matching, found.matrix.tolist()) == ("none", [[1, 1, 0], [0, 2, 0]])
    with pytest.raises(OptionError, match="id, kind"):
        assess(result, tmp_path / "p.geojson")


def test_reference_points_outside_the_map_are_counted(write, truth, tmp_path):
    places = [(500_100, "1"), (500_200, 1.0), (400_000, "lake")]
    features = [
        {
            "geometry": {"type": "Point", "coordinates": [x, 3_499_900]},
            "properties": {"class": name},
        }
        for x, name in places
    ]
    (tmp_path / "r.geojson").write_text(json.dumps({"features": features}))
    result = assess(write("map.tif", truth), tmp_path / "r.geojson")
    assert result.classes == ("1",)
    assert "left out: 1, of the classes lake" in " ".join(result.notes)


def test_a_reference_may_have_more_polygons_than_a_map_has_classes(write, tmp_path):
    result = classify(
        write("board.tif", (np.indices((70, 70)).sum(axis=0) % 2 + 1).astype(np.uint8)), 2
    )
    result.save_polygons(tmp_path / "squares.geojson")
    assert assess(result, tmp_path / "squares.geojson").matrix.tolist() == [
        [2450, 0, 0],
        [0, 2450, 0],
    ]
