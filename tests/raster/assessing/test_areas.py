import csv
import json
from pathlib import Path

import numpy as np
import pytest

from quantize import InputError, OptionError, assess, sample
from tests.raster.conftest import placed


def test_the_worked_example_of_olofsson_2014(write):
    """Table 8 of the paper, on a map of a hundredth of the pixels, each 100 times as large."""
    sizes = [2000, 1500, 32_000, 64_500]
    counts = [[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]]
    classes = np.repeat([1, 2, 3, 4], sizes).astype(np.uint8)
    labelled = np.zeros_like(classes)
    for start, row in zip(np.cumsum([0, *sizes]), counts, strict=False):
        labelled[start : start + sum(row)] = np.repeat([1, 2, 3, 4], row)
    grid = placed(45e4, 35e5, 300)
    paths = [
        write(f"{n}.tif", a.reshape(250, 400), grid) for n, a in enumerate((classes, labelled))
    ]
    result = assess(*paths, matching="none", design="stratified")
    found = [(area["hectares"], area["hectares_margin"]) for area in result.areas]
    wanted = [(21_158, 6158), (11_686, 3756), (285_770, 15_510), (581_386, 16_282)]
    np.testing.assert_allclose(found, wanted, atol=1)
    assert [round(result.overall, 2), round(result.overall_margin, 2)] == [0.95, 0.02]
    assert result.users.round(2).tolist() == [0.88, 0.73, 0.93, 0.96]
    assert result.users_margin.round(2).tolist() == [0.07, 0.10, 0.04, 0.02]
    assert result.producers.round(2).tolist() == [0.75, 0.85, 0.93, 0.96]
    assert result.producers_margin[[0, 2]].round(2).tolist() == [0.21, 0.03]
    simple = assess(*paths, matching="none", design="simple")
    assert simple.overall == pytest.approx(587 / 640) == assess(*paths).overall
    assert simple.overall_margin == pytest.approx(1.96 * np.sqrt(587 * 53 / 640**2 / 639))


@pytest.fixture(scope="module")
def maps():
    """A map with a rare class, and the truth, which differs in a fifth of the pixels."""
    rng = np.random.default_rng(0)
    mapped = rng.choice(4, (300, 100), p=[0.1, 0.02, 0.28, 0.6]).astype(np.uint8)
    truth = np.where(rng.random(mapped.shape) < 0.2, rng.integers(1, 4, mapped.shape), mapped)
    return mapped, truth * (mapped > 0)


def test_the_intervals_hold_the_truth_19_times_in_20(maps):
    mapped, truth = maps
    shares, hits = np.bincount(truth.ravel())[1:] / np.count_nonzero(truth), []
    for seed in range(100):
        points, labelled = sample(mapped, 600, seed=seed), np.zeros_like(truth)
        labelled[points.rows, points.columns] = truth[points.rows, points.columns]
        areas = assess(mapped, labelled, design="stratified", matching="none").areas
        hits += [
            abs(a["share"] - s) < a["share_margin"] for a, s in zip(areas, shares, strict=True)
        ]
    assert 0.91 < np.mean(hits) < 0.99


def test_rare_classes_get_enough_points(maps):
    points = sample(maps[0], 500)
    assert np.abs(np.subtract([r["points"] for r in points.classes()], [50, 143, 307])).max() <= 3
    assert len(set(zip(points.rows, points.columns, strict=True))) == 500
    np.testing.assert_array_equal(maps[0][points.rows, points.columns], points.values)
    assert "only 20 points each" in sample(maps[0], 60).notes[0]
    for n, message in ((5, "at least 6"), (30_000, "only 2")):
        with pytest.raises(OptionError, match=message):
            sample(maps[0], n)
    with pytest.raises(InputError, match="only nodata"):
        sample(maps[0] * 0, 5)


def test_points_follow_the_area_where_pixels_differ(write):
    hemisphere = write("a.tif", np.ones((180, 300), np.uint8), placed(0, 90, 0.5, "EPSG:4326"))
    assert (sample(hemisphere, 1000).rows >= 120).mean() == pytest.approx(0.5, abs=0.05)


def test_from_a_map_to_hectares(cli, write, maps):
    mapped, truth = maps
    path = write("map.tif", mapped)
    for name in ("p.gpkg", "p.geojson", "p.csv"):
        cli("sample", path, "-n", 400, "-o", name)
        assert "has a class in its field" in cli("assess", path, name, status=1).stderr
        drawn = json.loads(cli("assess", path, name, "--field", "stratum", "--json").stdout)
        assert (drawn["overall"], drawn["samples"], drawn["design"]) == (1, 400, "stratified")
    points = sample(path, 400)
    header, *rows = csv.reader(Path("p.csv").read_text().splitlines())
    for row, label in zip(rows, truth[points.rows, points.columns], strict=True):
        row[1] = label
    with Path("p.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    run = cli("assess", path, "p.csv", "-o", "areas.csv", "--report", "areas.html", "--lang", "zh")
    assert "one to one" in run.stdout and "±" in run.stdout
    assert "hectares_margin" in Path("areas.csv").read_text()

    # Merging classes that were sampled at different rates must not change what the points weigh.
    first, merged = (assess(m, "p.csv") for m in (path, write("merged.tif", mapped.clip(0, 1))))
    hectares = [[area["hectares"] for area in each.areas] for each in (first, merged)]
    np.testing.assert_allclose(*hectares)
    np.testing.assert_allclose(sum(hectares[0]), 0.09 * np.count_nonzero(mapped))
    assert merged.overall == pytest.approx(max(area["share"] for area in first.areas))


def test_a_class_without_samples_or_with_one_is_named():
    result = assess(np.array([[1, 1, 1, 2, 3]]), np.array([[1, 1, 0, 2, 0]]), design="stratified")
    assert "classes 3, so" in result.notes[0] and "classes 2 have one" in result.notes[2]
    assert result.overall == 1 and result.overall_margin == pytest.approx(1.96 * 0.5 / 4)


def test_majority_matching_comes_with_one_to_one():
    result = assess(np.array([[1, 2, 3, 3]]), np.array([[1, 1, 2, 2]]))
    assert (result.overall, result.to_dict()["one_to_one"]["overall"]) == (1, 0.75)
