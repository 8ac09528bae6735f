import numpy as np

from quantize import classify
from quantize.cluster.models.saved import BandRelations
from quantize.raster.pixels.gaps import estimated


def test_gaps_get_their_conditional_means():
    rng = np.random.default_rng(0)
    covariance, rows = np.cov(rng.normal(size=(5, 9))), rng.normal(size=(200, 5))
    rows[rng.random(rows.shape) < 0.4] = np.nan
    filled = estimated(rows, BandRelations(np.zeros(5), np.full(5, 3), np.linalg.inv(covariance)))
    for row, found in zip(rows, filled, strict=True):
        has = ~np.isnan(row)
        wanted = covariance[:, has] @ np.linalg.solve(covariance[has][:, has], row[has])
        np.testing.assert_allclose(found, wanted, atol=1e-9)


def test_a_series_without_a_complete_pixel_is_classified(truth, tmp_path):
    rng, months = np.random.default_rng(0), np.arange(12)[:, None]
    series = (np.sin(months + np.arange(4)) + np.arange(4))[:, truth]
    series += rng.normal(0, 0.1, series.shape)
    series[(rng.random((12, 12, 15)) < 0.4).repeat(10, 1).repeat(10, 2)] = np.nan
    series[4], series[:, 0, 0] = np.nan, np.nan
    result = classify(series, 3)
    assert result.labels[0, 0] == 0 and (result.labels != truth).sum() == 1
    result.model.save(tmp_path / "model.json")
    again = classify(series, model=tmp_path / "model.json", window=33)
    np.testing.assert_array_equal(again.labels, result.labels)


def test_one_band_with_a_hole_is_no_series(fields):
    scene = fields.astype(float)
    scene[2, :70] = np.nan
    assert not classify(scene, 3).labels[:70].any()
