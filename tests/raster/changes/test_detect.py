import numpy as np
import pytest
import rasterio
import rasterio.shutil
from rasterio.transform import from_origin
from scipy import ndimage

from quantize import (
    InputError,
    detect_change,
)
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


@pytest.mark.parametrize("method", ["irmad", "cva", "pca", "log-ratio"])
def test_pure_noise_is_not_taken_for_a_large_change(method):
    for seed in range(8):
        dates = np.random.default_rng(seed).normal(100, 5, (2, 2, 150, 150))
        assert (detect_change(*dates, method=method).labels == 2).mean() < 0.15


@pytest.mark.parametrize("count", [1, 3, 6])
@pytest.mark.parametrize("gain", [0.99, 1.005])
def test_rounding_is_no_change(samples, count, gain):
    scene = rasterio.open(samples / "L7_ETMs.tif").read()[:count].astype(np.uint16)
    after = (scene * gain).round().astype(np.uint16)
    assert (detect_change(scene, after).labels == 2).mean() < 0.001
    after[:, 20:50, 20:50] += 40
    assert (detect_change(scene, after).labels[20:50, 20:50] == 2).mean() > 0.95


def noisy(scene, noise=0.1):
    """With another gain and offset, and noise in deviations of each band."""
    errors = np.random.default_rng(0).normal(0.2, noise, scene.shape)
    return 1.08 * scene + errors * scene.std(axis=(1, 2), keepdims=True)


@pytest.mark.parametrize("method", CHANGE_METHODS)
def test_noise_at_one_date_a_shift_and_haze_are_no_change(scene, method):
    moved = ndimage.shift(scene, (0, 0.5, -0.5), order=1, mode="nearest")
    haze = 0.5 * scene.std(axis=(1, 2), keepdims=True) * np.linspace(0, 1, scene.shape[2])
    for after, note in [
        (noisy(scene, 0.3), "differ little"),
        (noisy(moved), "0.7 pixels apart"),
        (noisy(scene + haze), "haze"),
    ]:
        for dates in ((scene, after), (after, scene)):
            result = detect_change(*dates, method=method)
            assert (result.labels == 2).mean() < 0.01, note
            assert note in " ".join(result.notes) and result.is_reliable


def test_a_patch_is_found_in_a_shifted_date_in_any_window(scene):
    after = noisy(ndimage.shift(with_patch(scene), (0, 0.5, 0.5), order=1, mode="nearest"))
    labels = detect_change(scene, after).labels
    assert (labels[PATCH] == 2).mean() > 0.97 and (labels == 2).sum() < 1.4 * 900
    np.testing.assert_array_equal(detect_change(scene, after, window=32).labels, labels)


@pytest.mark.parametrize("method", CHANGE_METHODS)
def test_a_flood_over_most_of_the_scene_is_the_change(scene, method):
    flooded = scene.copy()
    flooded[:, 35:] = np.array([90, 80, 60, 12, 12, 11])[:, None, None]
    result = detect_change(scene, noisy(flooded), method=method)
    assert (result.labels[38:] == 2).mean() > 0.95 and (result.labels[:32] == 2).mean() < 0.03
    assert result.is_reliable


def test_it_says_when_the_data_cannot_tell(cli, write, scene):
    brighter = scene.copy()
    brighter[:, :60] += 40
    for after in (noisy(brighter), scene[:, ::-1, ::-1], noisy(scene) - 1.08 * scene):
        dates = write("before.tif", scene), write("after.tif", after)
        [record] = cli("change", *dates, "--json", "--overwrite").records
        assert not record["reliable"] and "cannot tell" in record["notes"][0]


def test_a_class_that_is_new_at_the_second_date_has_its_own_means(scene):
    after = scene.copy()
    after[:, *PATCH] = 400
    table = detect_change(scene, after * 2, k=3).from_to
    assert table.pixels[2].sum() == 0
    assert table.mean_rows()[0] == ["class", *(f"band {n}" for n in range(1, 7))]
    np.testing.assert_allclose(table.means[2], 400, rtol=0.01)
