"""Scenes and references that are easy to map or score wrongly without noticing."""

import json

import numpy as np
import pytest
import rasterio
from rasterio.transform import from_origin

from quantize import OptionError, assess, classify, classify_tiles, detect_change


def test_the_order_of_nameless_bands_is_followed(write, fields):
    first = classify(write("a.tif", fields), 3)
    second = classify(write("b.tif", fields[::-1]), model=first.model, bands="4,3,2,1")
    assert (first.labels == second.labels).all()


def test_a_model_of_other_units_is_remarked_on(fields):
    model = classify(fields, 3).model
    assert "units" not in " ".join(classify(fields, model=model).notes)
    assert "units" in " ".join(classify(fields * 50.0, model=model).notes)


def test_a_band_in_a_folder_is_not_replaced_by_the_map(write, fields, tmp_path):
    paths = [write(f"scene/B{n}.tif", band) for n, band in enumerate(fields, 1)]
    with pytest.raises(OptionError, match="is an input"):
        classify(tmp_path / "scene", 3, output=paths[1])
    with pytest.raises(OptionError, match="is an input"):
        detect_change(tmp_path / "scene", tmp_path / "scene", output=paths[1])


def test_two_outputs_cannot_share_a_name(cli, write, fields):
    cli(
        "classify",
        write("a.tif", fields),
        "-k",
        3,
        "-o",
        "m.tif",
        "--save-model",
        "m.tif",
        status=2,
    )


@pytest.mark.parametrize("share", [0.2, 0.44])
@pytest.mark.parametrize("method", ["cva", "pca", "log-ratio"])
def test_a_large_flood_is_found(samples, method, share):
    rng = np.random.default_rng(0)
    with rasterio.open(samples / "L7_ETMs.tif") as scene:
        ground = scene.read(4)[:, :250] / 300
    rows = int(len(ground) * share)
    flooded = np.where(np.arange(len(ground))[:, None] < rows, 0.005, ground)
    looks = 4.4 if method == "log-ratio" else 5000
    dates = (date * rng.gamma(looks, 1 / looks, date.shape) for date in (ground, flooded))
    changed = detect_change(*dates, method=method).labels == 2
    assert changed[:rows].mean() > 0.9
    assert changed[rows + 4 :].mean() < 0.01


def test_polygons_do_not_wrap_round_the_world(write, fields, tmp_path):
    fiji = {"crs": "EPSG:32760", "transform": from_origin(780_000, 8_200_000, 700, 700)}
    classify(write("a.tif", fields, fiji), 3).save_polygons(tmp_path / "a.geojson")
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    corners = np.concatenate([each["geometry"]["coordinates"][0] for each in features])
    assert 0.9 < np.ptp(corners[:, 0]) < 1.1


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
    assert "left out: 1, of the classes lake" in result.notes[-1]


def test_one_tiles_zero_border_holds_for_all(write, fields, tmp_path):
    corner, edge = fields.copy(), fields.copy()
    corner[:, :20], edge[:, :20, 30:60] = 0, 0
    records = classify_tiles([write("a.tif", edge), write("b.tif", corner)], 3, tmp_path / "maps")
    assert [record["removed"] for record in records] == [{"zero border": n} for n in (600, 3000)]


def test_zeros_are_not_averaged_into_a_finer_band(write, fields):
    fine = fields[0].repeat(2, axis=0).repeat(2, axis=1) * (np.arange(300) >= 21)
    grid = {"crs": "EPSG:32650", "transform": from_origin(500_000, 3_500_000, 15, 15)}
    coarse = [write(f"B{n}.tif", fields[n] * (np.arange(150) >= 10)) for n in (2, 3)]
    paths = [write("B1.tif", fine, grid), *coarse]
    assert (classify(paths, 3).means == classify(paths, 3, nodata=0).means).all()


def test_a_masks_own_nodata_can_be_named(write, fields, truth):
    mask = write("mask.tif", truth - 1, nodata=0)
    result = classify(write("a.tif", fields), 1, mask=mask, mask_values=[0, 1], invert_mask=True)
    assert ((result.labels > 0) == (truth == 3)).all()


@pytest.mark.parametrize("method", ["irmad", "cva", "pca", "log-ratio"])
def test_pure_noise_is_not_taken_for_a_large_change(method):
    for seed in range(8):
        dates = np.random.default_rng(seed).normal(100, 5, (2, 2, 150, 150))
        assert (detect_change(*dates, method=method).labels == 2).mean() < 0.15
