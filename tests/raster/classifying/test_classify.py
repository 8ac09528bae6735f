import numpy as np
import pytest
import rasterio
import rasterio.shutil
from sklearn import metrics

from quantize import (
    InputError,
    OptionError,
    classify,
)
from tests.raster.conftest import UTM


def test_the_map_opens_ready_and_its_table_is_right(write, fields, truth, tmp_path):
    path = write("scene.tif", fields)
    with rasterio.open(path, "r+") as file:
        file.scales, file.offsets = [2e-5] * 4, [-0.2] * 4
    result = classify(path, 3, output=tmp_path / "map.tif")
    with rasterio.open(tmp_path / "map.tif") as file:
        np.testing.assert_array_equal(file.read(1), truth)
        assert (file.crs, file.transform, file.nodata) == (UTM["crs"], UTM["transform"], 0)
        assert file.profile["tiled"] and file.compression and file.overviews(1)
        assert file.colormap(1)[0][3] == 0
    np.testing.assert_allclose(result.hectares, [6000 * 0.09] * 3)
    values = fields[:, truth == 2] * 2e-5 - 0.2
    np.testing.assert_allclose(result.means[1], values.mean(axis=1))
    np.testing.assert_allclose(result.spreads[1], values.std(axis=1))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"smooth": 1.5},
        {"majority": 5},
        {"min_size": 30, "smooth": 0.5, "pca": 2},
        {"metric": "cosine"},
    ],
)
def test_the_map_is_the_same_for_any_window_layout_or_thread_count(samples, write, options):
    bands = rasterio.open(samples / "L7_ETMs.tif").read()[:, :150, :170].copy()
    bands[2, 60:70, 50:130] = 0
    tiled = write("tiled.tif", bands, nodata=0, tiled=True, blockxsize=32, blockysize=32)
    whole = classify(np.ma.masked_equal(bands, 0), 6, **options)
    for window, jobs in ((16, 3), (53, 1), (64, 2)):
        result = classify(tiled, 6, window=window, jobs=jobs, **options)
        np.testing.assert_array_equal(result.labels, whole.labels)
        np.testing.assert_allclose(result.means, whole.means)
        np.testing.assert_array_equal(
            result.pixels, np.bincount(whole.labels.ravel(), minlength=7)[1:]
        )


def test_the_spectral_angle_ignores_shade(fields, truth):
    shaded = fields * np.random.default_rng(0).uniform(0.3, 2, truth.shape)
    labels = classify(shaded, 3, metric="cosine").labels
    assert all(np.bincount(labels[truth == kind]).max() > 5900 for kind in (1, 2, 3))
    with pytest.raises(OptionError, match="unscaled"):
        classify(shaded, 3, metric="cosine", scale="standard")


def test_a_range_of_k_maps_the_best(fields):
    result = classify(fields, range(2, 6))
    assert result.sweep.suggested == len(result.pixels) == 3


def test_a_scene_without_data_leaves_no_map(fields, tmp_path):
    for fitting in ({"k": 3}, {"model": classify(fields, 3).model}):
        with pytest.raises(InputError, match="no pixel holds data"):
            classify(fields * np.nan, output=tmp_path / "map.tif", **fitting)
    assert not list(tmp_path.iterdir())


def test_a_streamed_scene_gives_the_map_of_a_held_one(write, fields, monkeypatch):
    path = write("scene.tif", np.where(np.eye(120, 150), 0, fields), nodata=0)
    held = classify(path, 3, smooth=1, window=50)
    monkeypatch.setattr("quantize.raster.scenes.scene.HELD_BYTES", 0)
    streamed = classify(path, 3, smooth=1, window=50)
    assert (held.labels == streamed.labels).all()
    assert held.removed == streamed.removed
    assert held.pixels.sum() == 120 * 149


def test_the_sample_scene_is_mapped_about_as_well_as_many_starts_on_every_pixel_do(samples):
    from sklearn.cluster import KMeans

    bands = rasterio.open(samples / "L7_ETMs.tif").read().astype(float)
    pixels = bands.reshape(6, -1).T
    pixels = (pixels - pixels.mean(axis=0)) / pixels.std(axis=0)
    labels = classify(samples / "L7_ETMs.tif", 6, refine="none").labels
    members = (pixels[labels.ravel() == number] for number in range(1, 7))
    error = sum(np.square(each - each.mean(axis=0)).sum() for each in members)
    best = KMeans(6, n_init=3, random_state=0).fit(pixels[::5])
    assert error < 1.01 * -best.score(pixels)
    # Water absorbs short-wave infrared, and no class may mix it with land.
    is_water = bands[4] < 25
    assert (
        metrics.cohen_kappa_score(
            is_water.ravel(),
            (np.bincount(labels.ravel(), is_water.ravel()) > np.bincount(labels.ravel()) / 2)[
                labels.ravel()
            ],
        )
        > 0.93
    )


def test_an_unknown_option_is_named(fields):
    with pytest.raises(OptionError, match="smoth"):
        classify(fields, 3, smoth=1)
