import json

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from PIL import Image
from rasterio.transform import from_origin

from quantize import (
    InputError,
    OptionError,
    assess,
    classify,
    classify_tiles,
    detect_change,
)
from tests.raster.conftest import UTM, placed


def test_every_kind_of_nodata_is_left_out_and_counted(write, fields, truth):
    first, second, third = (
        fields[0].copy(),
        fields[1].astype(np.float32),
        fields[2].astype(np.int32),
    )
    first[:2], second[10:13], third[20:24] = 65535, np.nan, -9999
    paths = [
        write("s_B1.tif", first, nodata=65535),
        write("s_B2.tif", second),
        write("s_B3.tif", third),
    ]
    with rasterio.open(paths[2], "r+") as file:
        file.write_mask(np.arange(120)[:, None] + np.zeros(150) != 30)
    clouds = write("clouds.tif", np.uint8(9) * (np.arange(120)[:, None] + np.zeros(150) >= 115))
    result = classify(
        paths, 3, nodata=-9999, mask=clouds, mask_values=[9], invert_mask=True, smooth=1
    )
    assert result.removed == {"B1": 300, "B2": 450, "B3": 750, "mask": 750}
    valid = result.labels > 0
    assert valid.sum() == truth.size - 2250
    np.testing.assert_array_equal(result.labels[valid], truth[valid])


def test_alpha_masks_unless_it_is_really_a_band(write, fields, truth):
    bands = (fields // 24).astype(np.uint8)
    assert len(classify(write("rgbn.tif", bands), 3).bands) == 4
    bands[3] = 255 * (truth != 2)
    result = classify(write("rgba.tif", bands), 2)
    np.testing.assert_array_equal(result.labels == 0, truth == 2)


def test_a_palette_picture_is_read_as_its_colours(tmp_path):
    image = Image.fromarray(np.arange(4, dtype=np.uint8).reshape(1, 4))
    image.putpalette([0, 0, 0, 250, 250, 250, 9, 9, 9, 255, 255, 255])
    image.save(tmp_path / "a.png")
    assert classify(tmp_path / "a.png", 2).labels.tolist() == [[1, 2, 1, 2]]


def test_a_product_folder(write, fields, truth, tmp_path):
    def grid(size):
        return {**UTM, "transform": from_origin(500_000, 3_500_000, size, size)}

    write("p/R10m/T_B02_10m.tif", fields[0].repeat(2, 0).repeat(2, 1), grid(10))
    write("p/R20m/T_B02_20m.tif", fields[0], grid(20))
    write("p/R20m/T_B05_20m.tif", fields[1], grid(20))
    write("p/R20m/T_B8A_20m.tif", fields[2], grid(20))
    write("p/R20m/T_B11_20m.tif", fields[2] * 0 + 7, grid(20))
    write("p/R20m/T_SCL_20m.tif", truth, grid(20))
    write("p/R40m/T_B09_40m.tif", fields[3, ::2, ::2], grid(40))
    result = classify(tmp_path / "p", 3, window=32)
    assert result.bands == ["B2", "B5", "B8A", "B9"]
    np.testing.assert_array_equal(result.labels, truth)
    assert all(
        word in " ".join(result.notes) for word in ("SCL", "constant: 1 band (B11)", "(B2, B9) to")
    )
    assert classify(tmp_path / "p", 3, bands="b8a,5").bands == ["B8A", "B5"]
    with pytest.raises(OptionError, match="no band '3'"):
        classify(tmp_path / "p", 3, bands="2-3")


def test_nodata_names_an_entry_of_a_palette(write, truth):
    path = write("scene.tif", truth)
    with rasterio.open(path, "r+") as file:
        file.write_colormap(1, {1: (2, 2, 2), 2: (90, 90, 90), 3: (200, 2, 200)})
    assert ((classify(path, 2, nodata=2).labels == 0) == (truth == 2)).all()


def test_coordinates_place_a_labelled_array(fields, truth):
    xarray = pytest.importorskip("xarray")
    scene = xarray.DataArray(fields, {"y": range(120), "x": range(150)}, ("band", "y", "x"))
    change = detect_change(scene.isel(x=slice(0, 120)), scene.isel(x=slice(30, 150)))
    assert change.pixels.tolist() == [120 * 90, 0]
    assert assess(classify(scene, 3), truth).overall == 1


def with_bad_bands(path, marks):
    with path.with_suffix(".hdr").open("a") as header:
        header.write(f"bbl = {{{marks}}}\n")
    return path


def test_bad_bands_are_left_out_of_every_scene_that_is_compared(write, fields, tmp_path):
    noisy = fields.copy()
    noisy[1] = np.random.default_rng(0).integers(1, 60_000, fields.shape[1:])
    first = with_bad_bands(write("a.img", noisy, driver="ENVI"), "1.0, 0.000000e+00,\n 1, 1")
    second = with_bad_bands(write("b.img", fields, driver="ENVI"), "1, 1, 0, 1")
    assert classify(first, 3).bands == ["Band 1", "Band 3", "Band 4"]
    assert classify(first, 3, bands="1,2").bands == ["Band 1", "Band 2"]
    assert detect_change(first, second, method="cva").pixels[1] == 0
    classify_tiles([first, second], 3, tmp_path / "maps")
    assert json.loads((tmp_path / "maps/model.json").read_text())["names"] == ["Band 1", "Band 4"]


@pytest.mark.parametrize("data_from", [100, 147])
@pytest.mark.parametrize("georeference", [UTM, {}])
def test_near_infrared_tagged_as_alpha_is_a_band_on_an_edge_tile(
    write, fields, data_from, georeference
):
    bands = np.tile(fields // 24, (3, 3)).astype(np.uint8)
    bands[:, :, : 3 * data_from] = 0
    assert len(classify(write("edge.tif", bands, georeference), 3).bands) == 4


def test_tagged_near_infrared_in_blank_tiles_and_resampled_dates(write, fields, tmp_path):
    bands = (fields // 24).astype(np.uint8)
    tiles = [write(f"{n}.tif", bands * (n == 2), placed(5e5 + 4500 * n, 35e5)) for n in range(3)]
    records = classify_tiles(tiles, 3, tmp_path / "maps")
    assert [sum(row["pixels"] for row in r["classes"]) for r in records] == [0, 0, 18000]
    assert "mean band 4" in records[2]["classes"][0]
    finer = write("fine.tif", bands.repeat(2, 1).repeat(2, 2), placed(5e5 + 9000, 35e5, 15))
    assert detect_change(tiles[2], finer, align=True, method="cva").magnitude().max() < 1e-4


def test_a_soft_edge_is_alpha(write, fields):
    bands = (fields // 24).astype(np.uint8)
    bands[3] = np.clip((np.arange(150) - 100) * 25, 0, 255)
    assert classify(write("soft.tif", bands), 3).bands == ["red", "green", "blue"]


@pytest.mark.parametrize(("driver", "fill"), [("GTiff", 2), ("HFA", 2), ("HFA", 255)])
def test_the_nodata_of_a_palette_is_no_class(write, truth, driver, fill):
    path = write(
        "scene.img", np.where(truth == 2, np.uint8(fill), truth), driver=driver, nodata=fill
    )
    with rasterio.open(path, "r+") as file:
        file.write_colormap(1, {n: (60 * n, 9, 9, 255) for n in range(4)})
    assert ((classify(path, 2).labels == 0) == (truth == 2)).all()


def test_the_pages_of_a_tiff_are_its_bands(write, fields, truth, tmp_path):
    path = write("stack.tif", fields[0], nodata=0)
    for band in fields[1:]:
        write("stack.tif", band, nodata=0, append_subdataset=True)
    result = classify(path, 3)
    np.testing.assert_allclose(result.means, classify(fields, 3).means)
    assert result.hectares.sum() == pytest.approx(18000 * 0.09)
    assert "first band of stack.tif" in classify(fields, 3, mask=path).notes[0]
    with pytest.raises(OptionError, match="is an input"):
        classify(path, 3, output=path)

    write("small.tif", fields), write("small.tif", fields[:, :9, :9], append_subdataset=True)
    assert "first page" in classify(tmp_path / "small.tif", 3).notes[0]
    write("stack.tif", fields[0].T, append_subdataset=True)
    with pytest.raises(InputError, match=r"pages .* differ in size"):
        classify(path, 3)
