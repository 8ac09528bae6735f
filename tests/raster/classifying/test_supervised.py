import json

import numpy as np
import pytest
import rasterio
from PIL import ImageColor

from quantize import InputError, OptionError, classify, classify_tiles
from tests.raster.conftest import UTM, placed

PLOTS = [
    ("water", 10, 10),
    ("water", 70, 60),
    ("crop", 10, 110),
    ("crop", 70, 10),
    ("town", 10, 60),
]


def plots(path, listed):
    """Squares of 10 pixels, by name, row and column."""
    features = []
    for name, row, column in listed:
        corners = [(0, 0), (10, 0), (10, 10), (0, 10), (0, 0)]
        ring = [UTM["transform"] @ (column + x, row + y) for x, y in corners]
        shape = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "properties": {"cover": name}, "geometry": shape})
    crs = {"type": "name", "properties": {"name": UTM["crs"]}}
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    return path


def test_polygons_give_named_classes_and_a_held_out_accuracy(cli, write, fields, truth, tmp_path):
    train = "--train", plots(tmp_path / "plots.geojson", PLOTS), "--field", "cover"
    [record] = cli("classify", write("in.tif", fields), *train, "--json").records
    assert [row["name"] for row in record["classes"]] == ["crop", "town", "water"]
    labels = rasterio.open(record["output"]).read(1)
    np.testing.assert_array_equal(labels, np.array([0, 3, 1, 2])[truth])
    found = record["validation"]
    assert (found["overall"], found["untested"], found["confused"]) == (1, ["town"], [])
    assert np.sum(found["matrix"]) == 400


@pytest.mark.parametrize("k", [None, 3])
@pytest.mark.parametrize(
    "names", [("Pine_forest", "non-forest", "Open water"), ("林地", "水泥地", "水体")]
)
def test_names_make_water_blue_and_vegetation_green(write, fields, tmp_path, names, k):
    renamed = dict(zip(("water", "crop", "town"), names, strict=True))
    train = plots(tmp_path / "plots.geojson", [(renamed[name], *place) for name, *place in PLOTS])
    legend = classify(write("in.tif", fields), k, train=train).legend
    colors = [ImageColor.getrgb(legend.colors[legend.names.index(name)]) for name in names]
    assert np.argmax(colors, axis=1).tolist() == [1, 0, 2]


def test_polygons_are_held_out_whole(write, fields, tmp_path):
    # Each plot is easy to tell from the others, but is like the other class's and not its own.
    crossed = [("a", 10, 10), ("b", 70, 60), ("b", 10, 110), ("a", 70, 10)]
    scene = fields.copy()
    scene[0, 60:] += 300
    result = classify(write("in.tif", scene), train=plots(tmp_path / "plots.geojson", crossed))
    assert result.validation.overall < 0.3 and result.validation.confused == (("a", "b"),)
    assert "cannot be told apart well: a / b" in " ".join(result.notes)


def test_a_label_raster_keeps_its_values_and_a_class_gets_several_clusters(
    cli, write, fields, truth, tmp_path
):
    wanted = np.array([0, 311, 20, 311], np.uint16)[truth]
    sparse = wanted * (np.random.default_rng(0).random(truth.shape) < 0.01)
    scene, model = write("in.tif", fields), tmp_path / "model.json"
    outputs = "--save-model", model, "--preview", "--report", tmp_path / "map.html", "--json"
    [record] = cli("classify", scene, "--train", write("labels.tif", sparse), *outputs).records
    assert [(row["class"], row["pixels"]) for row in record["classes"]] == [
        (20, 6000),
        (311, 12000),
    ]
    np.testing.assert_array_equal(classify(scene, model=model, min_size=3).labels, wanted)
    assert json.loads(model.read_text())["gaussians"]["owners"] == [0, 1, 1]
    labels = tmp_path / "labels.tif"
    assert (
        "input"
        in cli("classify", scene, "--train", labels, "-o", labels, "--overwrite", status=2).stderr
    )


def test_a_patch_that_windows_cut_is_one_site():
    labels = np.ones((4, 600), np.uint8).repeat(2, axis=0)
    labels[4:] = 2
    scene = labels + np.random.default_rng(0).normal(0, 0.1, labels.shape)
    assert classify(scene, train=labels).validation.untested == ("1", "2")


def test_with_k_field_data_only_names_the_clusters(write, fields, truth, tmp_path):
    result = classify(write("in.tif", fields), 3, train=plots(tmp_path / "p.geojson", PLOTS[:4]))
    assert result.legend.names == ("water", "crop", "class 3")
    np.testing.assert_array_equal(result.labels, truth)


def test_tiles_are_trained_together(write, fields, truth, tmp_path):
    for n in range(2):
        write(f"in/{n}.tif", fields[:, :, 75 * n : 75 * n + 75], placed(5e5 + 2250 * n, 35e5))
    train = plots(tmp_path / "plots.geojson", PLOTS)
    classify_tiles(tmp_path / "in", None, tmp_path / "out", train=train, confidence=True)
    labels = rasterio.open(tmp_path / "out/classes.vrt").read(1)
    np.testing.assert_array_equal(labels, np.array([0, 3, 1, 2])[truth])
    assert rasterio.open(tmp_path / "out/1-confidence.tif").read().min() > 0.9


def test_field_data_that_cannot_train_is_refused(fields, truth):
    for train, cause in [
        (truth * 0, "none of"),
        (truth == 1, "only the class"),
        (truth / 2, "whole"),
    ]:
        with pytest.raises(InputError, match=cause):
            classify(fields, train=train * 1)
    with pytest.raises(OptionError, match="take no metric"):
        classify(fields, train=truth, metric="cosine")
