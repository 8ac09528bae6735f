from pathlib import Path

import numpy as np
import pytest

from quantize import InputError
from quantize.labs import table
from quantize.labs.checking import check
from quantize.labs.choices import Choices
from quantize.labs.experiment import Experiment, Setup
from quantize.labs.pixels import Pixels
from tests import reference

TYPED = "A1(2, 10), A2(2, 5), A3(8, 4), B1(5, 8), B2(7, 5), B3(6, 4), C1(1, 2), C2(4, 9)"


def experiment_on(data, rows, **rules):
    choices = Choices.checked("table", data, init_rows=rows)
    setup = Setup(choices, table.load(choices))
    return Experiment(setup, rules, [setup.start(len(rows), "first", 0)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("7,4.33\n1.5,3.5\n3.67,9\n", ""),
        ("cluster,x,y\n1,3.6667,9.0\n2,7.0,4.3333\n3,1.5,3.5\n", ""),
        (",0,1\n0,3.667,9.0\n1,7.0,4.333\n2,1.5,3.5\n", ""),
        ("[[3.66666667 9.        ]\n [7.         4.33333333]\n [1.5        3.5       ]]", ""),
        ("C =\n\n    3.6667    9.0000\n    7.0000    4.3333\n    1.5000    3.5000\n", ""),
        ("3.667e+00 7.000e+00 1.500e+00\n9.000e+00 4.333e+00 3.500e+00\n", ""),
        ("3,67;9\n7;4,33\n1,5;3,5\n", ""),
        ("m1=(3.67,9), m2=(7,4.33), m3=(1.5,3.5)", ""),
        ("[2 0 1 2 1 1 0 2]", ""),
        ("1\n3\n2\n1\n2\n2\n3\n1\n", ""),
        ("点,类\nA1,甲\nB1,甲\nC2,甲\nA2,乙\nC1,乙\nA3,丙\nB2,丙\nB3,丙\n", ""),
        ("y,x\n9,3.667\n4.333,7\n3.5,1.5\n", ""),
        ("```\n１\n3\n2\n1.0\n2\n2\n3\n1\n```\n", ""),
        ("3.25,8\nNaN,NaN\n5.5,3.75\n", "empty"),
        ("2,10\n6,6\n1.5,3.5\n", "passes"),
        ("1 3 2 2 2 2 3 2", "passes"),
        ("2,10\n5,8\n1,2\n", "passes"),
        ("3.666,9\n7,4.333\n1.5,3.5\n", "rounding"),
        ("3.6,9.1\n7.2,4.0\n1.5,3.5\n", "update"),
        ("3.25,8\n5.5,3.75\n", "k"),
        ("1 2 3 1 2 3 1 2", "unknown"),
    ],
)
def test_an_answer_as_students_write_it(tmp_path, text, cause):
    (tmp_path / "mine.txt").write_text(text, encoding="utf-8")
    verdict = check(experiment_on(TYPED, [1, 4, 7]), tmp_path / "mine.txt")
    assert (verdict.agrees, verdict.cause) == (not cause, cause)


def test_scaled_data_and_another_start_are_told_apart():
    points = np.random.default_rng(3).normal(0, [1, 30], (90, 2))
    experiment = experiment_on(points, [1, 2, 3, 4])
    scaled = (points - points.mean(axis=0)) / points.std(axis=0, ddof=1)
    for data, start, cause in [(scaled, 0, "scale"), (scaled, 30, "scale"), (points, 20, "start")]:
        *_, (labels, centers) = reference.lloyd_passes(data, data[start : start + 4], 50)
        assert check(experiment, labels).cause == cause
        assert check(experiment, centers.round(3)).cause == cause


def test_a_pictures_result(photo):
    picture = photo[::3, ::3]
    choices = Choices.checked("image", picture)
    setup, pixels = Setup(choices, Pixels.load(choices)), picture.reshape(-1, 3)
    start = setup.start(4, "random", 0)
    experiment = Experiment(setup, {"max_iter": 5}, [start])
    *_, (labels, centers) = reference.lloyd_passes(pixels, start, 5)
    matrix = labels.reshape(picture.shape[:2])
    assert all(check(experiment, each).agrees for each in (labels, matrix, matrix.T.ravel()))
    assert check(experiment, reference.nearest(pixels, centers)).cause == "reassigned"
    *_, (_, other) = reference.lloyd_passes(pixels, setup.start(4, "random", 1), 5)
    assert check(experiment, other.round(2)).cause == "start"

    flawed = start.astype(np.uint8)
    for _ in range(5):
        labels = ((pixels[:, None] - flawed) ** 2).sum(axis=2).argmin(axis=1)
        for at in np.unique(labels):
            flawed[at] = pixels[labels == at].mean(axis=0)
    assert check(experiment, flawed).cause == "overflow"
    clipped_sums = np.full((4, 3), 255) / np.bincount(labels)[:, None]
    assert check(experiment, clipped_sums).cause == "overflow"


def test_the_exit_status_and_a_file_of_another_shape(cli):
    lab = "lab", "table", TYPED, "--init-rows", "1,4,7", "--check", "mine.csv", "--overwrite"
    Path("mine.csv").write_text("3.667,9\n7,4.333\n1.5,3.5\n")
    assert cli(*lab, "--json").records[0]["check"]["agrees"]
    Path("mine.csv").write_text("2,10\n6,6\n1.5,3.5\n")
    assert "第 1 次迭代后停止" in cli(*lab, "--lang", "zh", status=1).stdout
    with pytest.raises(InputError, match="give 3 centres of 2 numbers, or 8 labels"):
        check(experiment_on(TYPED, [1, 4, 7]), np.ones((5, 5)))
