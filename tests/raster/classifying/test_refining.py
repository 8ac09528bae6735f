import numpy as np
import pytest
import rasterio

from quantize import OptionError, assess, classify


@pytest.fixture(scope="module")
def olinda(samples):
    return rasterio.open(samples / "L7_ETMs.tif").read()[:, :150, :131]


def agreement(labels, truth):
    return assess(labels, truth, matching="one-to-one").overall


def test_a_broad_class_is_not_cut_in_two_at_the_cost_of_a_small_one():
    rng, truth = np.random.default_rng(0), np.ones((90, 90), np.uint8)
    truth[:, 50:], truth[:25, 65:] = 2, 3
    spectra, spreads = np.array([[0, 30, 30], [0, 0, 6]]), np.array([8, 0.7, 0.7])
    scene = spectra[:, truth - 1] + spreads[truth - 1] * rng.normal(size=(2, 90, 90))
    assert agreement(classify(scene, 3, refine="none").labels, truth) < 0.8
    assert agreement(classify(scene, 3).labels, truth) > 0.99


def test_the_prior_removes_speckle_and_keeps_a_river_one_pixel_wide(fields, truth):
    noisy = fields + np.random.default_rng(1).normal(0, 700, fields.shape)
    alone = (classify(noisy, 3, refine="likelihood").labels != truth).mean()
    assert (classify(noisy, 3).labels != truth).mean() < alone / 10
    scene, river = fields.copy(), (np.arange(120), np.arange(120) + 10)
    scene[:, *river] = np.array([[500], [400], [200], [90]])
    labels = classify(scene, 4).labels
    assert (labels[river] == 1).all() and (labels == 1).sum() == 120


@pytest.mark.parametrize(
    "options", [{"init": "auto"}, {"algorithm": "auto"}, {"metric": "euclidean"}]
)
def test_a_named_kmeans_is_left_plain(olinda, options):
    assert classify(olinda, 5, **options).model.gaussians is None
    assert classify(olinda, 5, refine="spatial", **options).model.gaussians.classes == 5


@pytest.mark.parametrize("options", [{}, {"smooth": 1, "majority": 3}])
def test_the_map_is_the_same_for_any_window_and_from_its_model(olinda, tmp_path, options):
    result = classify(olinda, 6, jobs=1, **options)
    np.testing.assert_array_equal(classify(olinda, 6, window=17, **options).labels, result.labels)
    result.model.save(tmp_path / "model.json")
    again = classify(olinda, model=tmp_path / "model.json", majority=options.get("majority", 0))
    np.testing.assert_array_equal(again.labels, result.labels)


def test_every_class_that_was_asked_for_is_on_the_map(fields, olinda):
    assert classify(fields, 5).pixels.all() and classify(olinda, 40).pixels.all()


def test_confidence_is_low_where_the_map_is_wrong(cli, write, fields, truth, tmp_path):
    noisy = fields + np.random.default_rng(1).normal(0, 1500, fields.shape)
    noisy[0, 0, 0] = np.nan
    path, output = write("scene.tif", noisy), tmp_path / "map.tif"
    cli("classify", path, "-k", 3, "--confidence", "-o", output)
    labels, chances = (rasterio.open(tmp_path / f"map{n}.tif").read(1) for n in ("", "-confidence"))
    assert np.isnan(chances).sum() == 1 and np.nanmax(chances) <= 1
    assert np.nanmean(chances[labels != truth]) < np.nanmean(chances[labels == truth]) - 0.1
    merged = classify(noisy, 3, classes={1: "all", 2: "all", 3: "all"}).confidence()
    assert np.nanmin(merged) == pytest.approx(1)
    cli("classify", path, "-k", 3, "--confidence", "--refine", "none", status=2)
    with pytest.raises(OptionError, match="no probabilities"):
        classify(noisy, 3, refine="none").confidence()


def test_many_bands(truth):
    rng = np.random.default_rng(0)
    scene = rng.normal(0, 0.25, (200, 4))[:, truth] + rng.normal(size=(200, *truth.shape))
    assert agreement(classify(scene, 3).labels, truth) > 0.995
    trained = classify(scene, train=truth * (rng.random(truth.shape) < 0.005))
    assert (trained.labels == truth).mean() > 0.995
