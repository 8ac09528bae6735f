import json
import os
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.control import GroundControlPoint
from rasterio.transform import from_origin
from skimage.measure import label

from quantize import InputError, OptionError, classify
from quantize.raster.classifying import training
from tests.raster.conftest import UTM

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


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


def test_zeros_are_a_border_only_in_a_georeferenced_scene(write, fields):
    bands = fields.copy()
    bands[:, :, :7] = 0
    scene = write("scene.tif", bands)
    assert classify(scene, 3).removed == {"zero border": 840}
    assert classify(scene, 3, keep_zeros=True).labels.all()
    assert classify(write("plain.tif", bands, {}), 3).labels.all()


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


def test_smoothing_removes_noise_but_draws_no_line_along_edges(fields, truth):
    noisy = fields + np.random.default_rng(1).normal(0, 700, fields.shape)
    assert (classify(noisy, 3).labels != truth).mean() > 0.02
    assert (classify(noisy, 3, smooth=1).labels != truth).mean() < 0.01
    np.testing.assert_array_equal(classify(fields, 3, smooth=3).labels, truth)


def test_the_spectral_angle_ignores_shade(fields, truth):
    shaded = fields * np.random.default_rng(0).uniform(0.3, 2, truth.shape)
    labels = classify(shaded, 3, metric="cosine").labels
    assert all(np.bincount(labels[truth == kind]).max() > 5900 for kind in (1, 2, 3))
    with pytest.raises(OptionError, match="unscaled"):
        classify(shaded, 3, metric="cosine", scale="standard")


def test_a_range_of_k_maps_the_best(fields):
    result = classify(fields, range(2, 6))
    assert result.sweep.suggested == len(result.pixels) == 3


def test_fitting_every_pixel_streamed_or_held(fields, truth, monkeypatch):
    held = classify(fields, 3, fit="all", scale="none")
    monkeypatch.setattr(training, "HELD_VALUES", 0)
    streamed = classify(fields, 3, fit="all", scale="none")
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


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_a_csv_merges_clusters_into_named_classes(fields, truth, tmp_path, encoding):
    text = "编号;类别名称;颜色\r\n3;陆地;#00ff00\r\n1;水体;blue\r\n\r\n2;陆地;\r\n"
    (tmp_path / "c.csv").write_bytes(text.encode(encoding))
    result = classify(fields, 3, classes=tmp_path / "c.csv", output=tmp_path / "map.tif")
    assert (result.legend.names, result.legend.colors) == (("陆地", "水体"), ("#00ff00", "#0000ff"))
    np.testing.assert_array_equal(result.labels, 1 + (truth == 1))
    with pytest.raises(InputError, match="no name to cluster 2, 3"):
        classify(fields, 3, classes={1: "water"})
    (tmp_path / "c.csv").write_text("name,cluster\nwater,1\n")
    with pytest.raises(InputError, match="in that order"):
        classify(fields, 3, classes=tmp_path / "c.csv")


def zone_hectares(south, north, degrees_wide):
    """The area between two parallels on the WGS 84 ellipsoid, in closed form."""
    e, b = 0.0818191908426, 6356752.314245
    s = np.sin(np.radians([south, north]))
    q = s / (1 - (e * s) ** 2) + np.arctanh(e * s) / e
    return b * b * np.radians(degrees_wide) / 2 * (q[1] - q[0]) / 1e4


def test_hectares_are_true_in_degrees_and_web_mercator(write):
    bands = np.arange(2, dtype=np.uint8).repeat(400)[:, None].repeat(40, axis=1) + 1
    degrees = write(
        "d.tif", bands, {"crs": "EPSG:4326", "transform": from_origin(179, 80, 0.1, 0.1)}
    )
    wanted = [zone_hectares(40, 80, 4), zone_hectares(0, 40, 4)]
    np.testing.assert_allclose(classify(degrees, 2).hectares, wanted, rtol=1e-4)
    mercator = write(
        "m.tif", bands, {"crs": "EPSG:3857", "transform": from_origin(0, 8e6, 1000, 1000)}
    )
    south, north = np.degrees(np.arctan(np.sinh(np.array([7.6e6, 8e6]) / 6378137)))
    wanted = zone_hectares(south, north, np.degrees(40_000 / 6378137))
    assert classify(mercator, 2).hectares[0] == pytest.approx(wanted, 1e-4)


def test_control_points_are_kept(write, fields, tmp_path):
    points = [
        GroundControlPoint(r, c, 117 + c / 1000, 31 - r / 1000) for r in (0, 120) for c in (0, 150)
    ]
    result = classify(
        write("s.tif", fields, {"gcps": points, "crs": "EPSG:4326"}), 3, output=tmp_path / "m.tif"
    )
    kept, crs = rasterio.open(tmp_path / "m.tif").gcps
    assert ([(p.row, p.x) for p in kept], crs) == ([(p.row, p.x) for p in points], "EPSG:4326")
    assert result.hectares.sum() == pytest.approx(zone_hectares(30.88, 31, 0.15), 1e-3)


@pytest.mark.parametrize("driver", ["GTiff", "ENVI", "PNG", "JPEG"])
def test_a_truncated_file_leaves_no_map(write, fields, tmp_path, driver):
    path = write("scene.dat", (fields[:3] // 24).astype(np.uint8), driver=driver)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    before = set(tmp_path.iterdir())
    with pytest.raises(InputError, match=r"scene\.dat"):
        classify(path, 3, output=tmp_path / "map.tif")
    assert set(tmp_path.iterdir()) == before


def test_a_scene_without_data_leaves_no_map(fields, tmp_path):
    for fitting in ({"k": 3}, {"model": classify(fields, 3).model}):
        with pytest.raises(InputError, match="no pixel holds data"):
            classify(fields * np.nan, output=tmp_path / "map.tif", **fitting)
    assert not list(tmp_path.iterdir())


def test_the_command_and_its_extra_outputs(cli, samples):
    words = (
        "-k",
        5,
        "-o",
        "m.tif",
        "--min-size",
        40,
        "--polygons",
        "--repaint",
        "--preview",
        "--json",
    )
    [record] = cli("classify", samples / "L7_ETMs.tif", *words).records
    labels, features = (
        rasterio.open("m.tif").read(1),
        json.loads(Path("m.geojson").read_text())["features"],
    )
    sizes = np.bincount(label(labels, connectivity=1).ravel())[1:]
    assert sorted(f["properties"]["pixels"] for f in features) == sorted(sizes)
    assert sizes.min() >= 40
    assert -35 < features[0]["geometry"]["coordinates"][0][0][0] < -34
    assert rasterio.open("m-repainted.tif").read(4)[labels == 2][0] == pytest.approx(
        record["classes"][1]["mean band 4"]
    )
    assert Path("m-preview.png").exists()
    assert len(Path("m-table.csv").read_text().splitlines()) == 6
    assert (
        cli("assess", "m.tif", "m.geojson", "--matching", "none", "--json").records[0]["overall"]
        == 1
    )
    cli("classify", samples / "L7_ETMs.tif", *words, status=1)
    cli("classify", "m.tif", "-k", 2, "-o", "m.tif", "--overwrite", status=2)


def test_tiles_share_one_model_and_join_up(cli, write, fields, truth):
    for number in range(3):
        placed = {**UTM, "transform": from_origin(500_000 + 1500 * number, 3_500_000, 30, 30)}
        write(f"tiles/{number}.tif", fields[:, :, 50 * number : 50 * number + 50], placed)
    Path("tiles/bad.tif").write_text("words")
    assert (
        "3 done, 1 failed"
        in cli("classify", "tiles", "--tiles", "-k", 3, "-o", "maps", status=1).stderr
    )
    with rasterio.open("maps/classes.vrt") as mosaic:
        np.testing.assert_array_equal(mosaic.read(1), truth)
        assert mosaic.transform == UTM["transform"]
    Path("tiles/bad.tif").unlink()
    Path("maps/1.tif").unlink()
    run = cli("classify", "tiles", "--tiles", "-k", 3, "-o", "maps", "--skip-existing")
    assert "1 done, 2 skipped" in run.stderr
    assert run.stdout.count("540.00") == 3


@pytest.mark.parametrize("side", [100, 700])
@pytest.mark.parametrize("options", [{"driver": "PNG"}, {"compress": "deflate", "tiled": True}])
def test_a_cut_off_file_is_refused_when_it_is_decoded_whole(write, side, options):
    noise = np.random.default_rng(0).integers(256, size=(3, side, side), dtype=np.uint8)
    path = write("scene.dat", noise, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=r"scene\.dat"):
        classify(path, 3)


def test_a_streamed_scene_gives_the_map_of_a_held_one(write, fields, monkeypatch):
    path = write("scene.tif", np.where(np.eye(120, 150), 0, fields), nodata=0)
    held = classify(path, 3, smooth=1, window=50)
    monkeypatch.setattr("quantize.raster.scenes.scene.HELD_BYTES", 0)
    streamed = classify(path, 3, smooth=1, window=50)
    assert (held.labels == streamed.labels).all()
    assert held.removed == streamed.removed
    assert held.pixels.sum() == 120 * 149


def test_a_band_without_data_is_named(write, fields):
    paths = [write(f"B{n}.tif", band * (n != 2), nodata=0) for n, band in enumerate(fields, 1)]
    with pytest.raises(InputError, match=r"all are removed by B2$"):
        classify(paths, 3)


@pytest.mark.parametrize(
    ("product", "is_fill"),
    [("LE07_L1TP_214065_20010101", True), ("T32TQM_20240101T101", True), ("drone", False)],
)
def test_ragged_edges_of_a_product_are_nodata(write, fields, product, is_fill):
    ragged = [np.where(np.arange(150) < 10 + n, 0, band) for n, band in enumerate(fields)]
    paths = [write(f"{product}_B{n}.tif", band) for n, band in enumerate(ragged, 1)]
    columns = classify(paths, 3).labels.any(axis=0)
    assert columns.argmax() == (13 if is_fill else 10)


def test_nodata_names_an_entry_of_a_palette(write, truth):
    path = write("scene.tif", truth)
    with rasterio.open(path, "r+") as file:
        file.write_colormap(1, {1: (2, 2, 2), 2: (90, 90, 90), 3: (200, 2, 200)})
    assert ((classify(path, 2, nodata=2).labels == 0) == (truth == 2)).all()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_classify_after_its_parent(write, fields, tmp_path):
    path = write("scene.tif", np.tile(fields, (5, 5)), compress="deflate", tiled=True)
    classify(path, 3, output=tmp_path / "parent.tif", jobs=2)
    options = {"output": tmp_path / "child.tif", "jobs": 2}
    child = get_context("fork").Process(target=classify, args=(path, 3), kwargs=options)
    child.start()
    child.join(60)
    child.kill()
    assert (tmp_path / "child.tif").read_bytes() == (tmp_path / "parent.tif").read_bytes()
