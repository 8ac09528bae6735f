import numpy as np
import pytest
from rasterio.transform import from_origin

from quantize import (
    classify,
)


def test_zeros_are_a_border_only_in_a_georeferenced_scene(write, fields):
    bands = fields.copy()
    bands[:, :, :7] = 0
    scene = write("scene.tif", bands)
    assert classify(scene, 3).removed == {"zero border": 840}
    assert classify(scene, 3, keep_zeros=True).labels.all()
    assert classify(write("plain.tif", bands, {}), 3).labels.all()


@pytest.mark.parametrize(
    ("product", "is_fill"),
    [("LE07_L1TP_214065_20010101", True), ("T32TQM_20240101T101", True), ("drone", False)],
)
def test_ragged_edges_of_a_product_are_nodata(write, fields, product, is_fill):
    ragged = [np.where(np.arange(150) < 10 + n, 0, band) for n, band in enumerate(fields)]
    paths = [write(f"{product}_B{n}.tif", band) for n, band in enumerate(ragged, 1)]
    columns = classify(paths, 3).labels.any(axis=0)
    assert columns.argmax() == (13 if is_fill else 10)


def test_zeros_are_not_averaged_into_a_finer_band(write, fields):
    fine = fields[0].repeat(2, axis=0).repeat(2, axis=1) * (np.arange(300) >= 21)
    grid = {"crs": "EPSG:32650", "transform": from_origin(500_000, 3_500_000, 15, 15)}
    coarse = [write(f"B{n}.tif", fields[n] * (np.arange(150) >= 10)) for n in (2, 3)]
    paths = [write("B1.tif", fine, grid), *coarse]
    assert (classify(paths, 3).means == classify(paths, 3, nodata=0).means).all()
