import json

import numpy as np
import pytest
import rasterio
from rasterio import warp
from rasterio.transform import from_origin
from sklearn import metrics

from quantize import InputError, OptionError, assess, classify, detect_change
from quantize.support.choices import CHANGE_METHODS
from tests.raster.conftest import UTM

PATCH = np.s_[20:50, 10:40]


@pytest.fixture(scope="module")
def scene(samples):
    return rasterio.open(samples / "L7_ETMs.tif").read()[:, :140, :160].astype(np.float32)


def later(scene, seed=0):
    gains = np.linspace(0.7, 1.4, len(scene))[:, None, None]
    return scene * gains + 9 + np.random.default_rng(seed).normal(0, 1.5, scene.shape)


def with_patch(scene):
    changed = scene.copy()
    changed[:, *PATCH] = np.linspace(240, 10, len(scene))[:, None, None]
    return changed


@pytest.mark.parametrize("method", CHANGE_METHODS)
def test_gain_offset_and_noise_are_no_change_but_a_patch_is(scene, method):
    assert (detect_change(scene, later(scene), method=method).labels == 2).mean() < 0.01
    assert (detect_change(scene, scene, method=method).labels == 1).all()
    result = detect_change(scene, later(with_patch(scene)), method=method)
    assert (result.labels[PATCH] == 2).mean() > 0.97
    assert (result.labels == 2).sum() < 1.35 * 900
    small = detect_change(scene, later(with_patch(scene)), method=method, window=32)
    np.testing.assert_array_equal(small.labels, result.labels)


def test_constant_and_duplicate_bands_do_no_harm(scene):
    before, after = (
        np.concatenate([s, s[:1], s[:1] * 0 + 5]) for s in (scene, later(with_patch(scene)))
    )
    labels = detect_change(before, after).labels
    assert (labels[PATCH] == 2).all()
    assert (labels == 2).sum() < 1.35 * 900


def test_from_to_agrees_with_the_map(write, fields):
    after = fields.copy()
    after[:, *PATCH] = fields[:, :30, 55:85]
    result = detect_change(write("a.tif", fields), write("b.tif", after * 1.2 + 50), k=3)
    assert result.from_to.hectares.sum() == pytest.approx(result.hectares.sum())
    assert result.from_to.pixels.tolist() == [[5100, 0, 900], [0, 6000, 0], [0, 0, 6000]]
    assert np.nanmin(result.magnitude()[PATCH]) > result.threshold


def test_extents_and_grids(cli, write, scene):
    def at(east, size=30):
        return {**UTM, "transform": from_origin(500_000 + east, 3_500_000, size, size)}

    before = write("before.tif", scene)
    shifted = detect_change(before, write("part.tif", scene[:, :, 10:], at(300)))
    assert (shifted.grid.transform, shifted.labels.shape) == (at(300)["transform"], (140, 150))
    assert "overlap" in shifted.notes[0]
    assert (shifted.labels == 1).all()
    finer = write("fine.tif", scene.repeat(2, 1).repeat(2, 2), at(0, 15))
    assert "320 x 280 pixels of 15" in cli("change", before, finer, status=1).stderr
    assert (
        cli("change", before, finer, "--align", "--magnitude", "--json").records[0]["classes"][1][
            "pixels"
        ]
        == 0
    )
    with pytest.raises(InputError, match="do not overlap"):
        detect_change(before, write("far.tif", scene, at(90_000)), align=True)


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
