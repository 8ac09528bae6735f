import json
import os
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from skimage.measure import label

from quantize import (
    OptionError,
    assess,
    assess_files,
    change_files,
    classify,
    classify_files,
    detect_change,
)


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


def test_a_band_in_a_folder_is_not_replaced_by_the_map(write, fields, tmp_path):
    paths = [write(f"scene/B{n}.tif", band) for n, band in enumerate(fields, 1)]
    with pytest.raises(OptionError, match="is an input"):
        classify(tmp_path / "scene", 3, output=paths[1])
    with pytest.raises(OptionError, match="is an input"):
        detect_change(tmp_path / "scene", tmp_path / "scene", output=paths[1])


def test_two_outputs_cannot_share_a_name(cli, write, fields):
    cli(
        "classify",
        write("a.tif", fields),
        "-k",
        3,
        "-o",
        "m.tif",
        "--save-model",
        "m.tif",
        status=2,
    )


@pytest.fixture
def inputs(cli, write, fields, truth, tmp_path):
    """Many kinds of input in the working folder, none of which a test may change."""
    for n, band in enumerate(fields, 1):
        write(f"product/B{n}.tif", band)
    write("product/QA_PIXEL.tif", truth)
    write("a.tif", fields), write("mask.tif", truth), write("maps/a.tif", truth)
    write("e.img", fields, driver="ENVI")
    rasterio.shutil.copy("a.tif", "inner.vrt", driver="VRT")
    Path("outer.vrt").write_text(Path("inner.vrt").read_text().replace("a.tif", "inner.vrt"))
    rasterio.shutil.copy("mask.tif", "mask.vrt", driver="VRT")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write("a.tif")
    result = classify("a.tif", 3)
    result.model.save("model.json"), result.save_polygons("area.geojson")
    for name in ("m-table.csv", "n.tif.aux.xml", "maps/classes-table.csv"):
        Path(name).write_text("1,water\n2,land\n3,land\n")
    write("o.tif.ovr", truth), write("bad/b.tif", fields), write("bad/c.tif", fields)
    os.truncate("bad/c.tif", 9)

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    yield
    assert contents() == before


@pytest.mark.parametrize("flags", ["", "--overwrite"])
@pytest.mark.parametrize(
    "words",
    [
        "classify product -k 3 -o product/B2.tif",
        "classify product -k 3 -o product/QA_PIXEL.tif",
        "classify outer.vrt -k 3 -o a.tif",
        "classify e.img -k 3 --save-model e.hdr",
        "classify /vsizip/a.zip/a.tif -k 3 --save-model a.zip",
        "classify a.tif -k 3 --mask area.geojson --mask mask.vrt -o mask.tif",
        "classify a.tif -k 3 --mask area.geojson -o area.tif --polygons",
        "classify a.tif --model model.json --save-model model.json",
        "classify a.tif -k 3 --classes m-table.csv -o m.tif",
        "classify a.tif -k 3 --classes n.tif.aux.xml -o n.tif",
        "classify a.tif -k 3 --mask o.tif.ovr -o o.tif",
        "classify a.tif mask.tif --tiles -k 3 -o .",
        "classify a.tif --tiles -k 3 -o maps --mask maps/a.tif",
        "classify e.img --tiles -k 3 -o maps --classes maps/classes-table.csv",
        "classify e.img --tiles -k 3 -o new --save-model e.hdr",
        "classify bad/c.tif bad/b.tif --tiles -k 3 -o new --save-model bad/c.tif",
        "change product outer.vrt -o a.tif",
        "change a.tif a.tif --mask mask.vrt -o mask.tif",
        "assess mask.vrt area.geojson -o mask.tif",
        "assess mask.tif area.geojson -o area.geojson",
    ],
)
def test_no_file_that_is_read_is_replaced(cli, inputs, words, flags):
    assert "is an input" in cli(*words.split(), *flags.split(), status=2).stderr


def test_no_result_is_saved_over_its_input(inputs):
    result = classify("outer.vrt", model="model.json", mask="area.geojson")
    change = detect_change("a.tif", "product", k=2)
    for save, name in (
        (result.save, "a.tif"),
        (result.save_polygons, "area.geojson"),
        (result.save_table, "model.json"),
        (change.save_magnitude, "product/B1.tif"),
        (change.from_to.save, "a.tif"),
        (assess(result, "mask.vrt").save, "mask.tif"),
    ):
        with pytest.raises(OptionError, match="is an input"):
            save(name)


def test_a_run_can_be_repeated_among_its_own_outputs(cli, write, fields):
    for n, band in enumerate(fields, 1):
        write(f"product/B{n}.tif", band)
    words = "classify", "product", "-k", 3, "-o", "product/m.tif", "--preview", "--repaint"
    cli(*words), cli(*words, "--overwrite")
    cli("classify", "product", "--tiles", "-k", 3, "-o", "maps")
    cli("classify", "product", "--tiles", "--model", "maps/model.json", "-o", "maps", "--overwrite")


def test_records_list_what_was_written(write, fields, tmp_path):
    scene, out = write("a.tif", fields), tmp_path / "out"
    names = {1: "water", 2: "land", 3: "land"}
    records = classify_files(scene, 3, out, classes=names, polygons=True, save_model=out / "m.json")
    records += change_files(scene, scene, out, k=2, magnitude=True)
    records += assess_files(out / "a-classes.tif", out / "a-classes.geojson", out / "accuracy.csv")
    written = [Path(name) for record in records for name in record["written"]]
    assert sorted(written) == sorted(out.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8(cli, write, fields):
    odd = os.fsdecode(b"caf\xe9")
    scene = write("a.tif", fields)
    write("tiles/a.tif", fields)
    Path(f"tiles/{odd}.tif").write_bytes(scene.read_bytes())
    for words in (
        ["classify", f"tiles/{odd}.tif", "-k", 3, "-o", "m.tif"],
        ["classify", scene, "-k", 3, "-o", f"{odd}/m.tif"],
        ["classify", scene, "-k", 3, "--mask", f"tiles/{odd}.tif"],
        ["classify", "tiles", "--tiles", "-k", 3, "-o", "maps", "--report", "tiles.html"],
        ["change", scene, f"tiles/{odd}.tif"],
        ["assess", f"tiles/{odd}.tif", scene],
    ):
        assert "not UTF-8" in cli(*words, status=1).stderr
    classify(scene, 3).save_polygons(f"{odd}.geojson")
    cli("assess", "maps/a.tif", f"{odd}.geojson", "-o", f"{odd}.csv", "--report", f"{odd}.html")
