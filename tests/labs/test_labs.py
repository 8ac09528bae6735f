import doctest
import io
import re
import runpy
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import silhouette_score

from quantize import labs
from quantize.support.choices import LABS
from tests import reference


def test_the_image_lab_follows_the_assignment_pass_by_pass(tmp_path, photo):
    Image.fromarray(photo).save(tmp_path / "scene.bmp")
    pixels = photo.reshape(-1, 3)
    outcome = labs.run("image", tmp_path / "scene.bmp", seed=3)
    start = np.array(outcome.figures["start"])
    assert len(start) == 6
    assert all((pixels == center).all(axis=1).any() for center in start)
    passes = list(reference.lloyd_passes(pixels, start, 5))
    np.testing.assert_allclose(
        outcome.figures["passes"], [centers for _, centers in passes], atol=1e-8
    )
    labels, centers = passes[-1]
    assert outcome.figures["sizes"] == np.bincount(labels).tolist()
    # The animation's last frame is the painted result.
    [gif] = [
        block.content[0] for block in outcome.report.blocks if block.file_name.endswith(".gif")
    ]
    animation = Image.open(io.BytesIO(gif))
    animation.seek(4)
    painted = np.floor(centers + 0.5)[labels].reshape(photo.shape)
    np.testing.assert_array_equal(np.asarray(animation.convert("RGB"))[-100:], painted)


def students_by_the_rules(people, seed):
    rng, best = np.random.default_rng(seed), (np.inf, None, None)
    for _ in range(100):
        start = centers = rng.integers([[150, 40], [165, 55]], [[175, 70], [190, 100]])
        passes, moved = [], np.inf
        while moved > 1:
            labels = reference.nearest(people, centers)
            if len(set(labels)) < 2:
                break
            passes.append(np.array([people[labels == j].mean(axis=0) for j in (0, 1)]))
            moved, centers = np.linalg.norm(passes[-1] - centers, axis=1).max(), passes[-1]
        else:
            cost = sum(
                np.linalg.norm(people[labels == j] - centers[j], axis=1).mean() for j in (0, 1)
            )
            best = (cost, start, passes) if cost < best[0] else best
    return best


@pytest.mark.parametrize("seed", [0, 7])
def test_the_students_lab_follows_the_assignment_pass_by_pass(tmp_path, seed):
    rows = np.random.default_rng(seed).normal([171, 63, 1], [8, 11, 0.2], (86, 3)).round()
    np.savetxt(tmp_path / "students.txt", rows, "%g", "\t")
    cost, start, passes = students_by_the_rules(rows[:, :2], seed)
    figures = labs.run("students", tmp_path / "students.txt", seed=seed).figures
    assert (figures["start"], figures["cost"]) == (start.tolist(), pytest.approx(cost))
    np.testing.assert_allclose(figures["passes"], passes, atol=1e-8)


def test_an_empty_cluster_keeps_its_centre_and_the_report_says_so():
    outcome = labs.run("students", init=[[170, 60], [900, 900]])
    assert outcome.figures["passes"][-1][1] == [900, 900]
    assert "kept its centre" in outcome.report.to_html()


def test_drinks_start_from_the_first_rows_and_are_listed_by_id(cli):
    Path("d.csv").write_bytes(
        "编号,热量,咖啡因,钠,价格\n01,0,0,0,1\n02,90,0,0,1\n03,80,1,0,1\n".encode("gbk")
    )
    lines = cli("lab", "beverages", "d.csv", "-k", 2).stdout.splitlines()
    assert lines[0] == "start [[0.0, 0.0, 0.0, 1.0], [90.0, 0.0, 0.0, 1.0]]"
    assert lines[-3:] == ["id 01 cluster 1", "id 02 cluster 2", "id 03 cluster 2"]


@pytest.mark.parametrize(
    "words",
    [
        *LABS,
        "image --metric cosine --tol 0.001 --restarts 1",
        "students -k 3 --metric manhattan",
        "gaussians --dimensions 2 --seed 4 --init k-means++",
        "customers --max-iter 2 --init first",
    ],
)
def test_the_script_in_the_report_prints_the_labs_numbers(cli, words):
    printed = cli(
        "lab", *words.split(), "-o", "r.html", "--parts", "--lang", "zh"
    ).stdout.splitlines()
    with redirect_stdout(io.StringIO()) as text:
        runpy.run_path("r-parts/script.py")
    assert text.getvalue().splitlines() == [line for line in printed if not line.startswith("id ")]
    page = Path("r.html").read_text(encoding="utf-8")
    assert re.findall("<h2>(.*)</h2>", page) == ["实验思路", "图表", "结果分析", "源代码"]
    assert ("示例影像" if words.startswith("image") else "程序生成") in page
    assert Path("r-parts/figure-1.png").exists()
    assert Path("r-parts/table-1.csv").exists()


def test_beverages_without_a_header_start_with_their_ids(tmp_path):
    rows = [[101 + 3 * n, n % 3, n % 4, n % 5, 2.5] for n in range(8)]
    np.savetxt(tmp_path / "drinks.txt", rows, "%g")
    np.testing.assert_array_equal(
        labs.load("beverages", tmp_path / "drinks.txt"), np.array(rows)[:, 1:]
    )


@pytest.mark.parametrize(
    ("lab", "header", "wanted"),
    [
        ("students", "性别,身高,体重,年龄", [1, 2]),
        ("students", "sex,Weight (kg),age,Height (cm)", [3, 1]),
        ("students", "sex,a,b,c", [1, 2]),
        ("students", "", [1, 2]),
        ("customers", "sex,Annual Income,Spending Score,Age", [1, 2]),
        ("customers", "sex,a,b,c", [2, 3]),
        ("gaussians", "t,x,y,z", [1, 2, 3]),
        ("gaussians", "label,a,b,c", [1, 2, 3]),
    ],
)
def test_a_lab_finds_its_columns(tmp_path, lab, header, wanted):
    rows = np.random.default_rng(0).integers([0, 150, 40, 18], [2, 190, 90, 60], (20, 4))
    np.savetxt(tmp_path / "t.csv", rows, "%d", ",", header=header, comments="", encoding="utf-8")
    np.testing.assert_array_equal(labs.load(lab, tmp_path / "t.csv"), rows[:, wanted])


def test_the_id_before_a_drinks_contents_may_have_any_name(tmp_path):
    rows = [[1 + n, n % 3, n % 4, n % 5, 2.5] for n in range(8)]
    np.savetxt(tmp_path / "t.csv", rows, "%g", ",", header="brand,a,b,c,d", comments="")
    assert labs.load("beverages", tmp_path / "t.csv").tolist() == [row[1:] for row in rows]


@pytest.mark.parametrize("max_iter", [1, None])
def test_the_customers_report_scores_the_fit_that_it_shows(max_iter):
    start = np.array([[20, 15], [30, 25], [25, 22], [28, 18], [70, 60]])
    points = labs.load("customers")
    outcome = labs.run("customers", init=start, max_iter=max_iter)
    labels, centers = list(reference.lloyd_passes(points, start, len(outcome.figures["passes"])))[
        -1
    ]
    shown = pytest.approx(
        [np.square(points - centers[labels]).sum(), silhouette_score(points, labels)], abs=1e-6
    )
    assert [outcome.figures["error"], outcome.figures["silhouette"]] == shown
    clusters, scores, *_ = (b.content for b in outcome.report.blocks if b.kind == "table")
    np.testing.assert_allclose([row[2:4] for row in clusters[1:]], centers)
    rows = {row[0]: row[1:3] for row in scores}
    assert rows[5] == shown
    assert rows["5, searched anew"][0] < rows[5][0]


def test_the_docstrings_examples_run():
    failed, attempted = doctest.testmod(labs)
    assert attempted and not failed
