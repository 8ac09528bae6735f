"""Every verb's records list the files that it wrote."""

import shutil
from pathlib import Path

import pytest
from PIL import Image

import quantize


@pytest.mark.parametrize(
    "words",
    [
        "segment a.png -k 4 --labels npy --compare",
        "segment a.png -k 2,3 --table -o out",
        "compress a.png --compare",
        "compress a.png --dry-run",
        "palette a.png",
        "palette a.png -o a.css",
        "compare a.png a.png",
    ],
)
def test_records_list_their_files(cli, photo, words):
    Image.fromarray(photo).save("a.png")
    [record] = cli(*words.split(), "--json").records
    made = {path for path in Path().rglob("*.*") if path.name != "a.png"}
    assert set(map(Path, record["written"])) == made


def test_a_file_that_stays_in_place_is_not_written(cli, photo):
    Image.fromarray(photo).save("a.png")
    runs = [cli("compress", "a.png", "--in-place", "--json").records[0] for _ in range(2)]
    assert [record["written"] for record in runs] == [["a.png"], []]


def test_the_order_of_keywords_changes_no_byte_of_a_tile(cli, samples):
    shutil.copy(samples / "L7_ETMs.tif", "a.tif")
    quantize.classify_tiles(["a.tif"], 3, "one", seed=1, bands="3-5", majority=0)
    quantize.classify_tiles(["a.tif"], 3, "two", bands="3-5", seed=1)
    assert Path("one/a.tif").read_bytes() == Path("two/a.tif").read_bytes()


@pytest.mark.parametrize("name", ["classify", "classify_files", "classify_tiles", "change_files"])
def test_a_mistyped_option_of_a_scene_is_named(name):
    arguments = ["a.tif", 3, "maps"] if name == "classify_tiles" else ["a.tif", "b.tif"]
    with pytest.raises(quantize.OptionError, match="did you mean keep_clouds"):
        getattr(quantize, name)(*arguments, keep_cloud=True)
