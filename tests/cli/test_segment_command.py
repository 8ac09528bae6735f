import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from quantize.cli.main import main


def test_every_help_has_an_example_and_loads_neither_numpy_nor_numba():
    program = f"""
import sys
from quantize.cli.main import main
for verb in {list(main.commands)}:
    main([verb, "--help"], standalone_mode=False)
assert not {{"numpy", "numba", "PIL"}} & set(sys.modules)
"""
    text = subprocess.check_output([sys.executable, "-X", "utf8", "-c", program])
    assert text.count(b"Example") == len(main.commands)


def test_shell_completion():
    asking = {
        "_QUANTIZE_COMPLETE": "bash_complete",
        "COMP_WORDS": "quantize compress --ef",
        "COMP_CWORD": "2",
    }
    answer = subprocess.check_output(
        [sys.executable, "-m", "quantize"], env=os.environ | asking, text=True
    )
    assert answer.split() == ["plain,--effort"]


def test_outputs_agree_with_each_other(cli, samples):
    words = "-k", 5, "-o", "a.png", "--labels", "npy", "--table", "--compare", "--json"
    [record] = cli("segment", samples / "chelsea.png", *words).records
    rows = list(csv.DictReader(Path("a-centers.csv").read_text().splitlines()))
    colors = np.array([[int(row[name]) for name in ("red", "green", "blue")] for row in rows])
    np.testing.assert_array_equal(
        colors[np.load("a-labels.npy") - 1], Image.open("a.png").convert("RGB")
    )
    assert [row["hex"] for row in rows] == record["palette"]
    assert sum(record["shares"]) == pytest.approx(1, abs=1e-4)
    assert record["bytes"] == Path("a.png").stat().st_size
    assert Image.open("a-compare.png").width > 2 * 451


def test_several_k_give_an_output_each_and_a_sheet(cli, samples):
    cli("segment", samples / "rocket.jpg", "-k", "2..3,300", "-o", "r.webp", "--labels", "png")
    assert {path.name for path in Path().glob("*.webp")} == {
        "r-k2.webp",
        "r-k3.webp",
        "r-k300.webp",
    }
    assert np.asarray(Image.open("r-k300-labels.png")).max() == 300
    assert Path("r-compare.png").exists()


@pytest.mark.parametrize(
    "words",
    [
        "",
        "-k 0",
        "-k 4097",
        "-k x",
        "-k 4..2",
        "-k 2 -o a.xyz",
        "-k 2 --init red",
        "-k 2 --tol nan",
    ],
)
def test_wrong_usage_exits_with_2(cli, samples, words):
    cli("segment", samples / "rocket.jpg", *words.split(), status=2)
    assert not list(Path().iterdir())


def test_max_pixels(cli, samples):
    run = cli(
        "segment", samples / "rocket.jpg", "-k", 2, "-o", "a.png", "--max-pixels", "0.1MP", status=1
    )
    assert "640 x 427 is above the limit of 0.1 megapixels" in run.stderr


def test_compare_goes_on_after_a_bad_result(cli, samples):
    cat = samples / "chelsea.png"
    run = cli("compare", cat, samples / "coffee.png", cat, "-o", "sheet.png", "--json", status=1)
    assert [record["status"] for record in run.records] == ["failed", "done"]
    assert (run.records[1]["psnr"], run.records[1]["ssim"]) == (None, 1)
    assert Path("sheet.png").exists()
