import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from quantize import InputError, OptionError, segment, segment_files

COLORS = {"cloth": [20, 40, 230], "leaf": [40, 140, 30], "spot": [170, 110, 60]}


def stripes(*widths):
    truth = np.repeat([0, 1, 2], widths)
    noise = np.random.default_rng(0).integers(-15, 16, (30, len(truth), 3))
    return np.uint8(np.array([*COLORS.values()])[truth] + noise)


EXAMPLES = {name: stripes(*np.eye(3, dtype=int)[n] * 20) for n, name in enumerate(COLORS)}


@pytest.fixture
def leaves(cli):
    Path("in").mkdir()
    Image.fromarray(stripes(30, 40, 10)).save("in/sick.png")
    Image.fromarray(stripes(40, 40, 0)).save("in/well.png")
    for name, pixels in EXAMPLES.items():
        Image.fromarray(pixels).save(f"{name}.png")
    return [f"--example={name}={name}.png" for name in COLORS]


def table(path="out/classes.csv"):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("options", [{}, {"space": "ab"}, {"space": "lab", "smooth": 1}])
def test_a_missing_class_keeps_its_number_and_colour(options):
    sick, well = stripes(30, 40, 10), stripes(40, 40, 0)
    first = segment(sick, 3, shared=[sick, well], **options)
    second = segment(well, model=first.model)
    assert first.label_map()[0, [0, 40, 79]].tolist() == [2, 1, 3]
    assert second.shares.tolist() == [0.5, 0.5, 0]
    np.testing.assert_array_equal(first.palette, second.palette)


def test_a_saved_model_gives_the_same_files(cli, leaves):
    cli("segment", "in", "-k", 3, "--flatten", "--save-model", "m.json", "-o", "out")
    cli("segment", "in/well.png", "--model", "m.json", "-o", "again.png")
    assert Path("again.png").read_bytes() == Path("out/well.png").read_bytes()
    assert json.loads(Path("m.json").read_text())["picture"]["flatten"]
    refused = cli("segment", "in", "-k", 3, "--save-model", "m.json", "-o", "other", status=1)
    assert "m.json exists" in refused.stderr


def test_a_dim_deep_picture_is_read_on_the_scale_of_the_others():
    dim, bright = (np.array([[100, 900, top]] * 4, np.uint16) for top in (900, 3600))
    model = segment(dim, 3, shared=[dim, bright]).model
    assert segment(dim, model=model).label_map()[0].tolist() == [1, 2, 2]
    assert segment(bright, model=model).centers[:, 0].tolist() == [100, 900, 3600]


@pytest.mark.parametrize("options", [{}, {"space": "ab"}, {"superpixels": 30}, {"min_size": 9}])
def test_examples_name_the_classes_and_the_background_has_no_share(options):
    result = segment(stripes(30, 40, 10), example=EXAMPLES, background="cloth", **options)
    shares = {row["name"]: row["share"] for row in result.classes}
    assert shares == {"cloth": 0, "leaf": 0.8, "spot": 0.2}


def test_a_class_may_have_several_looks_and_transparency_is_no_example():
    cloth = np.dstack([stripes(20, 20, 0), np.repeat([[255] * 20 + [0] * 20], 30, 0)])
    examples = {"other": [cloth, EXAMPLES["spot"]], "leaf": EXAMPLES["leaf"]}
    assert segment(stripes(30, 40, 10), example=examples).shares.tolist() == [0.5, 0.5]


def test_pixels_unlike_every_example_are_counted():
    picture = stripes(30, 40, 10)
    assert segment(picture, example=EXAMPLES).unmatched == 0
    picture[:, :20] = 255
    assert segment(picture, example=EXAMPLES).unmatched == 0.25


def test_a_batch_writes_one_table_and_a_report(cli, leaves):
    Path("in/broken.png").write_text("no picture")
    options = "--background", "cloth", "--report", "r.html", "--lang", "zh"
    cli("segment", "in", *leaves, *options, "--pixel-size", "0.5mm", "-o", "out", status=1)
    broken, sick, well = table()
    assert (sick["spot share"], well["spot share"], sick["spot mm2"]) == ("0.2", "0.0", "75.0")
    assert "cloth share" not in sick
    assert "not a picture" in broken["error"]
    page = Path("r.html").read_text("utf-8")
    assert page.count("data:image/webp") >= 2
    assert "20.0%" in page


def test_a_resumed_batch_has_every_row(leaves):
    segment_files("in", 3, "out", shared=True)
    whole = table()
    for name in ("classes.csv", "well.png"):
        Path("out", name).unlink()
    records = segment_files("in", 3, "out", shared=True, skip_existing=True)
    assert [record["status"] for record in records] == ["skipped", "done"]
    assert table() == whole


def test_an_example_is_an_input(cli, leaves):
    before = Path("leaf.png").read_bytes()
    cli("segment", "in/sick.png", *leaves, "-o", "leaf.png", "--overwrite", status=1)
    assert Path("leaf.png").read_bytes() == before


def test_a_missing_example_is_named():
    with pytest.raises(InputError, match=r"example of leaf \(gone.png\)"):
        segment(stripes(3, 3, 3), example=EXAMPLES | {"leaf": "gone.png"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give the number"),
        ({"example": EXAMPLES, "k": 3}, "example cannot be used with k"),
        ({"example": {"one": "a.png"}}, "at least two"),
        ({"example": EXAMPLES, "background": "sky"}, "one of cloth, leaf, spot"),
        ({"example": EXAMPLES, "position": 1}, "any place"),
        ({"model": "m.json", "space": "lab"}, "keeps those"),
        ({"model": "m.json", "k": 2}, "fitted already"),
        ({"merge": "auto", "shared": ["a.png"]}, "need k"),
        ({"merge": "auto", "smooth": 1}, "average"),
        ({"merge": "auto", "space": "ab"}, "only applies"),
        ({"merge": 0}, "merge"),
        ({"merge": 9, "superpixels": 5}, "cannot merge"),
        ({"superpixels": 5, "objects": True}, "give k"),
        ({"k": 2, "background": 3}, "from 1 to 2"),
        ({"k": 2, "pixel_size": "0.1"}, "no pixel size"),
        ({"k": 2, "pixel_size": "0dpi"}, "no pixel size"),
    ],
)
def test_options_that_do_not_go_together_are_refused_before_reading(options, message):
    with pytest.raises(OptionError, match=message):
        segment("missing.png", **options)
