import numpy as np
import pytest

from quantize import (
    InputError,
    classify,
)
from quantize.raster.classifying import fitting


def test_fitting_every_pixel_streamed_or_held(fields, truth, monkeypatch):
    held = classify(fields, 3, fit="all", scale="none", refine="none")
    monkeypatch.setattr(fitting, "HELD_VALUES", 0)
    streamed = classify(fields, 3, fit="all", scale="none", refine="none")
    for result in (held, streamed):
        np.testing.assert_allclose(result.model.model.centers, result.means)


@pytest.mark.parametrize(
    "options",
    [
        {"smooth": 1, "pca": 2},
        {"metric": "mahalanobis"},
        {"scale": "rank"},
        {"algorithm": "kernel"},
    ],
)
def test_a_saved_model_numbers_another_tile_alike(fields, tmp_path, options):
    whole = classify(fields, 3, **options)
    whole.model.save(tmp_path / "model.json")
    part = classify(fields[:, :, :100], model=tmp_path / "model.json")
    np.testing.assert_array_equal(part.labels[:, :90], whole.labels[:, :90])
    with pytest.raises(InputError, match=r"the model has 4 bands .* the scene has 3 bands"):
        classify(fields[:3], model=tmp_path / "model.json")


def test_the_order_of_nameless_bands_is_followed(write, fields):
    first = classify(write("a.tif", fields), 3)
    second = classify(write("b.tif", fields[::-1]), model=first.model, bands="4,3,2,1")
    assert (first.labels == second.labels).all()


def test_a_model_of_other_units_is_remarked_on(fields):
    model = classify(fields, 3).model
    assert "units" not in " ".join(classify(fields, model=model).notes)
    assert "units" in " ".join(classify(fields * 50.0, model=model).notes)
