import numpy as np
import pytest
import rasterio
import rasterio.shutil

from quantize import (
    detect_change,
)


@pytest.mark.parametrize("method", ["irmad", "cva", "pca"])
@pytest.mark.parametrize(("gain", "offset"), [(2.4, 0), (1.5, -75)])
def test_values_clipped_at_one_date_are_no_change_but_a_white_cloud_is(
    samples, method, gain, offset
):
    scene = rasterio.open(samples / "L7_ETMs.tif").read()[:, :200, :200]
    noise = np.random.default_rng(0).normal(0, 1.5, scene.shape)
    after = (scene * gain + offset + noise).round().clip(0, 255).astype(np.uint8)
    assert np.isin(after, [0, 255]).any(axis=0).mean() > 0.1
    assert (detect_change(scene, after, method=method).labels == 2).mean() < 0.01
    after[:, 20:50, 20:50] = 255
    assert (detect_change(after, scene, method=method).labels[20:50, 20:50] == 2).mean() > 0.97
