"""Runs the examples in the docs and docstrings, and checks that links lead somewhere."""

import doctest
import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import quantize

ROOT = Path(__file__).parents[1]
PAGES = sorted(ROOT.glob("docs/*.md"))


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.skipif(not shutil.which("sh"), reason="the examples are written for a POSIX shell")
@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_run(page, samples, tmp_path, monkeypatch):
    if page.name == "dask.md":
        pytest.importorskip("dask.array", reason="the extra `dask` is not installed")
    shutil.copytree(samples, tmp_path / "images")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        else:
            script = f'quantize() {{ "$0" -m quantize "$@"; }}\n{code}'
            done = subprocess.run(
                ["sh", "-ec", script, sys.executable], capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr


def test_docstring_examples_run():
    modules = {getattr(quantize, name).__module__ for name in quantize.__all__}
    results = [doctest.testmod(importlib.import_module(name)) for name in sorted(modules)]
    assert sum(result.attempted for result in results) > 10
    assert not sum(result.failed for result in results)


def test_the_reference_names_all_that_is_public():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert [name for name in quantize.__all__ if f"`{name}" not in reference] == []


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        assert (page.parent / path).exists()
        if anchor:
            headings = re.findall(
                r"^#+ (.*)", (page.parent / path).read_text(encoding="utf-8"), re.M
            )
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
