import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import ImageColor

from quantize import InputError, OptionError, classify, classify_tiles, detect_change
from tests.raster.conftest import placed
from tests.raster.products.conftest import SPECTRA

GROUND = ("blue", "green", "red", "nir", "swir1", "swir2")


def spectra(*channels):
    return np.transpose([SPECTRA[channel] for channel in channels])


def packed(folder, kind, name):
    archive = shutil.make_archive(folder.parent / "packed", kind, folder)
    return Path(archive).rename(folder.parent / name)


@pytest.mark.parametrize(("number", "level"), [(7, "L2SP"), (8, "L2SP"), (8, "L1TP")])
def test_landsat_is_reflectance_of_the_clear_ground(landsat, ground, number, level):
    result = classify(landsat(number, level), 3)
    np.testing.assert_allclose(result.means, spectra(*GROUND), atol=1e-3)
    assert not result.labels[:5].any() and (result.labels == ground)[5:].all()
    flagged = [result.removed[cause] for cause in ("fill", "cloud", "cirrus", "shadow")]
    assert flagged == [54, 108, 54, 54]
    assert "cover 8.5% of the scene" in result.notes[-1]


@pytest.mark.parametrize("number", [4, 5])
def test_the_thematic_mapper_has_near_infrared_in_band_4_and_heat_in_6(landsat, ground, number):
    product = landsat(number)
    result = classify(product, 3)
    assert result.bands == ["B1", "B2", "B3", "B4", "B5", "B7"]
    np.testing.assert_allclose(result.means, spectra(*GROUND), atol=1e-3)
    assert not result.labels[:5].any() and (result.labels == ground)[5:].all()
    assert classify(product, 3, bands="nir").bands == ["B4"]
    heat = classify(product, 3, bands="thermal")
    stored = (np.sort(SPECTRA["other"]) + 0.2) / 2.75e-5
    assert heat.bands == ["B6"]
    np.testing.assert_allclose(heat.means[:, 0], stored * 0.00341802 + 149, atol=0.1)


def test_clouds_can_be_kept_but_not_fill(landsat):
    labels = classify(landsat(), 3, keep_clouds=True).labels
    assert not labels[0].any() and labels[1:].all()


@pytest.mark.parametrize("level", ["1C", "2A"])
@pytest.mark.parametrize("baseline", ["02.14", "05.09"])
def test_sentinel_is_reflectance_at_ten_metres(sentinel, ground, level, baseline):
    product = sentinel(level, baseline)
    result = classify(product, 3)
    assert result.bands == ["B2", "B3", "B4", "B5", "B6", "B7", "B8", "B8A", "B11", "B12"]
    np.testing.assert_allclose(
        result.means[:, [0, 6, 9]], spectra("blue", "nir", "swir2"), atol=1e-3
    )
    assert not result.labels[:6].any() and (result.labels == ground)[6:].all()
    assert classify(product, 3, bands="swir1").labels.shape == ground.shape


def test_every_form_of_a_product_gives_the_same_map(landsat, tmp_path):
    folder = landsat()
    wanted = classify(folder, 3)
    forms = [packed(folder, *each) for each in (("tar", "a"), ("zip", "b.bin"), ("gztar", "c.tgz"))]
    for form in [*forms, sorted(folder.iterdir()), sorted(folder.glob("*_B[2-7].TIF"))]:
        np.testing.assert_array_equal(classify(form, 3).means, wanted.means)
    renamed = next(folder.glob("*MTL.txt")).rename(folder / "notes.txt")
    for form in (renamed, folder):
        np.testing.assert_array_equal(classify(form, 3).labels, wanted.labels)
    assert len(list(tmp_path.iterdir())) == 4
    with pytest.raises(OptionError, match="is an input"):
        wanted.save(next(folder.glob("*QA_PIXEL.TIF")))


def test_products_are_tiles(landsat, tmp_path):
    (tmp_path / "in").mkdir()
    packed(landsat(7), "tar", "in/seven.tar")
    landsat(8).rename(tmp_path / "in/eight")
    records = classify_tiles(tmp_path / "in", 3, tmp_path / "maps")
    assert [[row["pixels"] for row in r["classes"]] for r in records] == [[774] * 3] * 2


def test_indices(landsat):
    blue, green, red, nir, swir1, swir2 = spectra(*GROUND)[1]
    wanted = {
        "ndvi": (nir - red) / (nir + red),
        "ndwi": (green - nir) / (green + nir),
        "mndwi": (green - swir1) / (green + swir1),
        "ndbi": (swir1 - nir) / (swir1 + nir),
        "nbr": (nir - swir2) / (nir + swir2),
        "evi": 2.5 * (nir - red) / (nir + 6 * red - 7.5 * blue + 1),
        "NIR": nir,
    }
    result = classify(landsat(7), 3, bands=list(wanted))
    np.testing.assert_allclose(
        result.means[result.labels[-1, 0] - 1], [*wanted.values()], atol=2e-3
    )
    again = classify(landsat(8), model=result.model)
    np.testing.assert_array_equal(again.labels, result.labels)


def test_described_bands_have_common_names(write, fields):
    bands = fields.copy()
    bands[:, :10], bands[2:, 10:20] = 0, 500
    with rasterio.open(path := write("a.tif", bands), "r+") as file:
        file.descriptions = "Blue", "Red edge 1", "Band 3 - Red", "Near infrared, 760 to 900 nm"
    result = classify(path, 1, bands="ndvi")
    red, nir = bands[2:, 10:].astype(float)
    assert result.means.item() == pytest.approx(((nir - red) / (nir + red)).mean(), abs=1e-6)
    assert result.removed == {"zero border": 1500}
    with pytest.raises(OptionError, match="evi needs reflectance"):
        classify(path, 3, bands="evi")
    with pytest.raises(OptionError, match="described as nir and swir2"):
        classify(path, 3, bands="nbr")


def test_a_model_matches_by_wavelength_or_refuses(landsat, sentinel, write, fields, tmp_path):
    classify(landsat(7), 3).model.save(model := tmp_path / "model.json")
    for product in (landsat(8), safe := sentinel()):
        means = classify(product, model=model).means
        np.testing.assert_allclose(means, spectra(*GROUND), atol=1e-3)
    narrow = classify(safe, model=classify(landsat(8), 3, bands="nir").model)
    assert "Matched by wavelength: B8A as B5." in narrow.notes
    with pytest.raises(InputError, match=r"no band like the model's B5 \(rededge1"):
        classify(landsat(8), model=classify(safe, 3).model)
    with pytest.raises(InputError, match=r"fitted to surface reflectance, but .* holds counts"):
        classify(write("raw.tif", fields[[0, 1, 2, 3, 3, 3]]), model=model)


def test_a_model_of_version_1_takes_stored_values(landsat, tmp_path):
    folder, path = landsat(7), tmp_path / "model.json"
    metadata = next(folder.glob("*MTL.txt"))
    hidden = metadata.rename(tmp_path / "hidden")
    old = classify(sorted(folder.glob("*_B?.TIF"), key=lambda file: file.stem[-1]), 3, init="first")
    document = json.loads(old.model.to_json())
    document = {key: document[key] for key in list(document)[:10]} | {"version": 1}
    path.write_text(json.dumps(document))
    hidden.rename(metadata)
    new = classify(folder, model=path)
    np.testing.assert_array_equal(new.means, old.means)
    new.model.save(again := tmp_path / "again.json")
    np.testing.assert_array_equal(classify(folder, model=again).labels, new.labels)


def test_change_pairs_bands_across_sensors(landsat, sentinel):
    seven, eight = landsat(7), landsat(8)
    result = detect_change(seven, eight, method="cva")
    assert np.nanmax(result.magnitude()) < 0.05 and not result.labels[:5].any()
    across = detect_change(eight, sentinel(), align=True, method="cva")
    assert "only one date has them: B5 (rededge1" in " ".join(across.notes)
    with pytest.raises(InputError, match=r"no band like B4 \(nir"):
        detect_change(seven, eight, bands="B3,B4")


def test_water_is_blue_and_forest_green(landsat):
    result = classify(landsat(), 3)
    assert [np.argmax(ImageColor.getrgb(color)) for color in result.legend.colors] == [2, 1, 0]
    assert result.quicklooks[0].picture()[-1, -1, :3].argmax() == 0


def test_the_map_records_how_to_make_it_again(landsat, write, ground, tmp_path):
    folder, mask = landsat(), write("district.tif", ground)
    classify(folder, 2, bands="red,ndvi", mask=mask, mask_bits=[1], seed=5).save(tmp_path / "m.tif")
    with rasterio.open(tmp_path / "m.tif") as file:
        text, labels = file.tags()["QUANTIZE_RECORD"], file.read(1)
    record = json.loads(text)
    assert tmp_path.name not in text and record["scenes"][0]["products"] == [folder.name]
    assert record["scenes"][0]["bands"][0]["offset"] == -0.2
    settings = record["settings"] | {"mask": tmp_path / record["settings"]["mask"]}
    np.testing.assert_array_equal(
        classify(tmp_path / record["inputs"][0], **settings).labels, labels
    )
    assert not labels[ground == 1].any()


@pytest.mark.parametrize("kind", ["tar", "zip", "gztar"])
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.8])
def test_a_cut_archive_is_named(landsat, kind, share):
    archive = packed(landsat(), kind, f"product.{kind.replace('gztar', 'tgz')}")
    os.truncate(archive, int(archive.stat().st_size * share) // 512 * 512)
    with pytest.raises(InputError, match="cut short"):
        classify(archive, 3)


@pytest.mark.parametrize(
    ("lost", "message", "way_round"),
    [
        ("*_B5.TIF", r"lacks the files of 1 band \(B5\)", {"bands": "red"}),
        ("*QA_PIXEL.TIF", "lacks its QA_PIXEL", {"keep_clouds": True}),
        ("*MTL.txt", "lacks the product's metadata", None),
        ("*.TIF", "none of its band files", None),
    ],
)
def test_a_missing_file_is_named(landsat, lost, message, way_round):
    for file in (folder := landsat()).glob(lost):
        file.unlink()
    with pytest.raises(InputError, match=message):
        classify(folder, 3)
    assert not way_round or classify(folder, 2, **way_round).pixels.all()


def test_damaged_metadata_and_a_scene_of_cloud(landsat, sentinel, ground):
    clouded = landsat(flags=np.full(ground.shape, 8, np.uint16))
    with pytest.raises(InputError, match=r"no clear pixel.*100\.0%.*--keep-clouds"):
        classify(clouded, 3)
    with pytest.raises(InputError, match=r"no clear pixel.*100\.0% of the second date"):
        detect_change(landsat(7), clouded)
    os.truncate(next(clouded.glob("*MTL.txt")), 900)
    with pytest.raises(InputError, match=r"MTL\.txt .* cut short"):
        classify(clouded, 3)
    metadata = sentinel() / "MTD_MSIL2A.xml"
    metadata.write_text(metadata.read_text().replace("BOA_ADD_OFFSET", "OTHER"))
    with pytest.raises(InputError, match="lacks the offsets"):
        classify(metadata, 3)


@pytest.mark.parametrize("window", [100, 333])
def test_large_blocks_of_a_coarse_band_are_shared_between_windows(write, window):
    coarse = np.random.default_rng(0).integers(1, 3, (400, 420)).astype(np.uint8)
    tiles = {"tiled": True, "blockxsize": 272, "blockysize": 272}
    mask = write("coarse.tif", coarse, placed(5e5 - 30, 35e5 + 90, 60), **tiles)
    scene = write("fine.tif", np.ones((790, 830), np.uint8))
    labels = classify(scene, 1, mask=mask, mask_values=[2], window=window).labels
    np.testing.assert_array_equal(labels, (coarse == 2).repeat(2, 0).repeat(2, 1)[3:793, 1:831])


def test_a_dataset_is_a_scene(fields, truth):
    xarray = pytest.importorskip("xarray")
    variables = {"red": (("y", "x"), fields[2]), "nir": (("x", "y"), fields[3].T)}
    variables |= {"scl": (("y", "x"), truth), "crs": ((), 0, {"crs_wkt": "EPSG:32650"})}
    axes = {"y": 35e5 - 30 * np.arange(120), "x": 5e5 + 30 * np.arange(150)}
    result = classify(xarray.Dataset(variables, axes), 3, bands="nir,ndvi")
    assert result.dims == ("y", "x") and (result.x == axes["x"]).all()
    assert [row["hectares"] for row in result.attrs["classes"]] == pytest.approx([540] * 3, abs=1)
    np.testing.assert_array_equal(classify(xarray.Dataset(variables), 3), truth)
