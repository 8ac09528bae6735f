from dataclasses import replace

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from skimage.measure import label

from quantize import (
    classify,
)
from quantize.cluster.models.scaling import Scaling
from quantize.raster.pixels.features import Features, lengths_of
from quantize.raster.scenes.chip import Chip
from quantize.raster.scenes.opening import open_scene
from quantize.raster.scenes.scene import Scene
from quantize.raster.scenes.sources import list_bands


def test_smoothing_removes_noise_but_draws_no_line_along_edges(fields, truth):
    noisy = fields + np.random.default_rng(1).normal(0, 700, fields.shape)
    assert (classify(noisy, 3, refine="none").labels != truth).mean() > 0.02
    assert (classify(noisy, 3, smooth=1, refine="none").labels != truth).mean() < 0.01
    np.testing.assert_array_equal(classify(fields, 3, smooth=3).labels, truth)


def test_a_bright_roof_does_not_outweigh_its_field(fields):
    result = classify(fields, 3, smooth=1)
    scene = Scene.of(list_bands(np.zeros((4, 1, 3)), []), [])
    deviations = np.array([0.5, 1.5, 9])
    scaling = result.model.scaling
    raw = (scaling.offsets[:, None] + scaling.spreads[:, None] * deviations)[:, None]
    unsmoothed = replace(Features.saved_in(result.model, scene), sigma=0)
    np.testing.assert_allclose(
        unsmoothed(Chip.of(raw, {}))[0, 0], [0.467, 1.076, 2.839], atol=0.002
    )


def test_smoothing_gives_the_sample_scene_larger_fields_and_keeps_its_coast(samples):
    plain, smooth = (classify(samples / "L7_ETMs.tif", 6, smooth=s).labels for s in (0, 1))
    assert label(smooth).max() < label(plain).max() / 4
    is_water = rasterio.open(samples / "L7_ETMs.tif").read(5) < 25
    of_class = np.bincount(smooth.ravel(), is_water.ravel()) > np.bincount(smooth.ravel()) / 2
    assert (of_class[smooth] == is_water).mean() > 0.985


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(3, 5), (1, 16), (7, 9)])
def test_lengths_in_one_pass_round_as_the_features_do(dtype, shape):
    rng = np.random.default_rng(0)
    raw = (rng.random((4, *shape)) * 120).astype(dtype)
    chip = Chip.of(raw, {"cloud": rng.random(shape) < 0.8})
    scaling = Scaling("standard", rng.random(4) * 60, 1 + rng.random(4))
    scene = open_scene(raw, [], bands=None, nodata=None, keep_zeros=True)
    features = Features(scene, scaling, np.tril(rng.normal(size=(4, 3))))
    np.testing.assert_array_equal(features.lengths(chip), lengths_of(features(chip)))
