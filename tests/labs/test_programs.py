"""The teaching programs print what the lab prints, with nothing but their own folder."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from quantize import labs
from quantize.report import page

# Without matplotlib it draws nothing, which is quick.
ALONE = (
    "import runpy, sys; sys.modules.update(quantize=None, scipy=None, matplotlib=None);"
    "runpy.run_path('kmeans_lab.py')"
)
COMMANDS = {
    "python": [[sys.executable, "-c", ALONE]],
    "c": [
        ["gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "kmeans_lab.c", "-lm", "-o", "lab"],
        ["./lab"],
    ],
    "matlab": [["octave-cli", "--quiet", "--no-init-file", "kmeans_lab.m"]],
}
SCENE = np.random.default_rng(0).normal(900, 300, (12, 9, 5))
SCENE[:2, :3] = np.nan
RUNS = {
    "scene": ("image", {"data": SCENE, "restarts": 1}),
    "students": ("students", {"lang": "zh"}),
    "medians": ("students", {"k": 3, "metric": "manhattan", "restarts": 5}),
    "customers": ("customers", {"scale": "range", "restarts": 4}),
    "cosine": ("gaussians", {"metric": "cosine", "tol": 0.05}),
    "correlation": ("beverages", {"metric": "correlation"}),
    "mahalanobis": ("students", {"metric": "mahalanobis", "restarts": 5}),
    "empty": ("table", {"data": [1, 2, 4, 8, 9], "init": [[0], [3], [99]]}),
}


@pytest.fixture(scope="module", params=RUNS)
def saved(request, tmp_path_factory):
    name, options = RUNS[request.param]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "rendered", lambda draw: b"")  # The figures take most of the time.
        outcome = labs.run(name, **options)
    outcome.report.save_parts(folder := tmp_path_factory.mktemp("parts"))
    return folder, outcome.figures


@pytest.mark.parametrize("language", COMMANDS)
def test_a_program_prints_every_pass(saved, language):
    folder, figures = saved
    if not shutil.which(tool := COMMANDS[language][0][0]):
        pytest.skip(f"{tool} is not installed")
    for tool, *words in COMMANDS[language]:
        tool = folder / tool if tool == "./lab" else tool
        printed = subprocess.check_output([tool, *words], cwd=folder, text=True)
    rows = re.findall(r"^-?\d.*", printed, re.M)
    np.testing.assert_allclose(np.loadtxt(rows, ndmin=2), np.vstack(figures["passes"]), atol=2e-8)
    totals = {name: text.split() for name, text in re.findall(r"^(\w+) (.*)", printed, re.M)}
    for name in {"sizes", "sse", "cost"} & set(figures):
        np.testing.assert_allclose(np.array(totals[name], float), figures[name], 1e-9, 2e-8)
    labels = np.loadtxt(folder / f"labels-{language}.txt", int)
    assert np.bincount(labels - 1, minlength=len(figures["sizes"])).tolist() == figures["sizes"]


def test_the_report_shows_the_chosen_program_and_python_draws(cli, tmp_path):
    cli("lab", "gaussians", "--source", "c", "--lang", "zh", "--parts")
    assert "#define K 3 /* 聚类数 */" in (tmp_path / "gaussians.html").read_text(encoding="utf-8")
    program = [sys.executable, "gaussians-parts/kmeans_lab.py"]
    subprocess.run(program, env=os.environ | {"MPLBACKEND": "Agg"}, capture_output=True, check=True)
    assert (tmp_path / "gaussians-parts/result-python.png").exists()
