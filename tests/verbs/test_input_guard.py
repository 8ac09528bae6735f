"""No picture verb replaces an input, under any of its names."""

import os
from pathlib import Path

import pytest
from PIL import Image

import quantize


@pytest.fixture
def files(cli, photo):
    Path("sub").mkdir()
    for name in ("a.png", "b.png", "sub/a.png"):
        Image.fromarray(photo).save(name)
    Image.fromarray(photo).save("a.html", "PNG")
    Image.new("RGB", (2, 2), "teal").save("colors.png")
    os.link("a.png", "twin.png")  # What another case of the name is on Windows and macOS.
    os.link("a.png", "x-labels.png")
    return {path: path.read_bytes() for path in Path().rglob("*.*")}


@pytest.mark.parametrize("leave", ["", "--overwrite"])
@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("segment a.png -k 2 -o a.png", 1),
        ("segment a.png -k 2 -o twin.png", 1),
        ("segment a.png -k 2 -o nowhere/../a.png", 1),
        ("segment a.png -k 2 -o x.png --labels png", 1),
        ("segment a.html -k 2 -o x.png --report a.html", 2),
        ("compress a.png -o a.png", 1),
        ("compress a.png --palette colors.png -o colors.png", 1),
        ("palette a.png -o a.png", 1),
        ("compare a.png b.png -o a.png", 2),
        ("compare a.png b.png -o b.png", 2),
    ],
)
def test_an_input_is_never_an_output(cli, files, words, status, leave):
    message = cli(*words.split(), *leave.split(), status=status).stderr
    assert "is an input" in message
    assert "--overwrite" not in message
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == files


def test_one_inputs_output_cannot_be_a_later_input(files):
    Path("out").mkdir()
    os.link("b.png", "out/a.png")
    first, second = quantize.segment_files(["a.png", "b.png"], 2, "out", overwrite=True)
    assert (first["status"], second["status"]) == ("failed", "done")
    assert Path("out/a.png").read_bytes() == files[Path("b.png")]
