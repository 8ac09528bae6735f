import doctest
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
from mpl_toolkits.mplot3d import proj3d
from PIL import Image
from sklearn.metrics import silhouette_score

from quantize import OptionError, labs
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


@pytest.mark.parametrize("lab", LABS)
def test_a_chinese_lab_has_seven_parts_and_no_english(cli, lab):
    done = cli("lab", lab, "-o", "r.html", "--lang", "zh")
    page = Path("r.html").read_text(encoding="utf-8")
    headings = " ".join(re.findall("<h2>(.*)</h2>", page))
    assert re.fullmatch(".*目的.*原理.*步骤.*结果.*分析.*总结.*源程序", headings)
    assert ("示例影像" if lab == "image" else "程序生成") in page
    text = re.sub("<[^>]*>", " ", page[page.index("<h1>") : page.index("七、")])
    assert set(re.findall("[a-z]{4,}", text + done.output)) <= {"andsat", "html", "means", "name"}


def test_the_drinks_teach_the_local_optimum():
    outcome = labs.run("beverages")
    page = outcome.report.to_html()
    assert round(outcome.figures["sse"]) == 26359
    assert "only a local optimum" in page
    rows = re.search(r"from the drinks ([\d, ]+), one in each", page)[1]
    better = labs.run("beverages", init_rows=rows)
    assert round(better.figures["sse"]) == 2931
    assert "local optimum" not in better.report.to_html()


def test_an_exercise_is_worked_by_hand(cli):
    typed = "A1(2, 10), A2(2, 5), A3(8, 4), B1(5, 8), B2(7, 5), B3(6, 4), C1(1, 2), C2(4, 9)"
    [record] = cli("lab", "table", typed, "--init-rows", "A1，b1，C1", "--json").records
    assert record["passes"][0] == [[2, 10], [6, 6], [1.5, 3.5]]
    assert (record["clusters"], record["input"]) == ([1, 3, 2, 1, 2, 2, 3, 1], None)
    assert "error" not in record
    page = Path("table.html").read_text(encoding="utf-8")
    assert "A2</td><td>5.0000</td><td>4.2426</td><td>3.1623</td><td>3<" in page
    assert "C3 = {A2, C1}, so μ3 = ((2 + 1)/2, (5 + 2)/2) = (1.5, 3.5)" in page
    assert "J = 37." in page


def test_starting_rows_count_the_rows_that_are_left_out():
    frame = pd.DataFrame({"x": [0, None, 1, 9], "y": [0, 5, 1, 9]})
    assert labs.run("table", frame, init_rows=[4, 3]).figures["start"] == [[9, 9], [1, 1]]
    with pytest.raises(OptionError, match="lacks a value"):
        labs.run("table", frame, init_rows=[1, 2])


def test_a_scaled_lab_scales_its_start_too():
    points = np.random.default_rng(0).normal(0, [1, 100], (40, 2))
    scaled = (points - points.mean(axis=0)) / points.std(axis=0)
    np.testing.assert_allclose(labs.load("table", points, scale="standard"), scaled)
    passes = labs.run("table", points, init=points[:3], scale="standard").figures["passes"]
    expected = [centers for _, centers in reference.lloyd_passes(scaled, scaled[:3], len(passes))]
    np.testing.assert_allclose(passes, expected, atol=1e-8)


def test_a_scene_is_clustered_in_its_stored_values(samples):
    with rasterio.open(samples / "L7_ETMs.tif") as scene:
        pixels = scene.read().reshape(scene.count, -1).T
    np.testing.assert_array_equal(labs.load("image", samples / "L7_ETMs.tif"), pixels)
    chosen = labs.load("image", samples / "L7_ETMs.tif", bands="4,3")
    np.testing.assert_array_equal(chosen, pixels[:, [3, 2]])


def test_no_cloud_hides_another():
    points = labs.load("gaussians")
    axes = labs.run("gaussians").plot().axes[0]
    seen = np.array(proj3d.proj_transform(*points.T, axes.get_proj())[:2]).T
    means = seen.reshape(3, 50, 2).mean(axis=1)
    assert (reference.nearest(seen, means) == np.arange(3).repeat(50)).mean() > 0.9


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
    assert [outcome.figures["sse"], outcome.figures["silhouette"]] == shown
    clusters, scores, *_ = (b.content for b in outcome.report.blocks if b.kind == "table")
    np.testing.assert_allclose([row[2:4] for row in clusters[1:]], centers)
    rows = {row[0]: row[1:3] for row in scores}
    assert rows[5] == shown
    assert rows["5, searched anew"][0] < rows[5][0]


def test_the_docstrings_examples_run():
    failed, attempted = doctest.testmod(labs)
    assert attempted and not failed


def test_the_names_of_typed_points_need_no_note(cli):
    notes = cli("lab", "table", "A(1,1) B(2,1) C(4,3) D(5,4)", "-k", 2).stderr
    assert "Columns used: x, y." in notes
    assert "Left out" not in notes
