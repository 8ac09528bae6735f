import numpy as np
import pytest

from quantize import (
    classify,
)
from quantize.raster.pixels.sampling import Sample
from quantize.raster.scenes.scene import Scene
from quantize.raster.scenes.sources import list_bands


@pytest.mark.parametrize("read_whole", [True, False])
def test_every_part_of_a_scene_is_sampled_alike(monkeypatch, read_whole):
    if not read_whole:
        monkeypatch.setattr("quantize.raster.pixels.sampling.WHOLE_VALUES", 0)
        monkeypatch.setattr("quantize.raster.scenes.scene.WINDOW_SIDE", 16)
        monkeypatch.setattr("quantize.raster.scenes.scene.LEAST_WINDOW_SIDE", 16)
    places = np.indices((1024, 1024), np.uint16)
    rows, columns = Sample.of([Scene.of(list_bands(places, []), [])]).values.T
    counts, *_ = np.histogram2d(rows, columns, 2, [(0, 1024)] * 2)
    assert len(rows) < places[0].size / 5
    np.testing.assert_allclose(counts / len(rows), 0.25, atol=0.05)


def test_a_small_class_in_the_last_rows_is_found():
    scene = np.random.default_rng(0).normal(100, 1, (1, 1200, 600))
    scene[:, -12:] += 50
    assert classify(scene, 2).pixels.tolist() == [1188 * 600, 12 * 600]
