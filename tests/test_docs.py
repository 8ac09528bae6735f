"""Runs the examples in the docs and docstrings, and checks that links lead somewhere."""

import doctest
import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest

import quantize
from quantize.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = sorted(ROOT.glob("docs/*.md"))


NO_GUIDES = {
    "benchmarks",
    "compiling",
    "contributing",
    "formats",
    "install",
    "methods",
    "reference",
}
GUIDES = [page for page in PAGES if page.stem not in NO_GUIDES]
COMMAND = re.compile(r"^ *(?:py -m )?quantize (.*)", re.M)
# What cmd.exe and a POSIX shell would take differently, within double quotes and outside them.
UNPORTABLE = re.compile(r"[$`%!\\]"), re.compile(r"['&|<>;()*?#~^{}]")


def examples(page):
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```(sh|bat|python)\n(.*?)^```", text, re.S | re.M)


@pytest.fixture
def clone(cli, tmp_path):
    """The working folder holds the samples, as a fresh clone does."""
    for folder in ("images", "docs/samples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_a_guides_tasks_run_as_typed(page, cli, clone):
    if page.name == "dask.md":
        pytest.importorskip("distributed", reason="the extra `dask` is not installed")
    assert examples(page), "a guide needs a first task"
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            continue
        for line in (line for line in code.splitlines() if "pip install" not in line):
            assert COMMAND.match(line), f"not every shell has this command: {line}"
            cli(*shlex.split(COMMAND.match(line)[1]))


def test_the_sample_classes_name_the_right_clusters(clone):
    result = quantize.classify("images/L7_ETMs.tif", 6, classes="docs/samples/classes.csv")
    points = quantize.assess(result, "docs/samples/labelled.csv", matching="none")
    assert points.overall > 0.85


def test_no_guide_writes_a_file_that_another_has_written():
    """A reader who follows them all would be stopped, since nothing is replaced."""
    outputs = [
        output
        for page in GUIDES
        for output in set(re.findall(r'(?:-o |save\(")(out/[^\s"]+)', page.read_text("utf-8")))
    ]
    assert sorted(outputs) == sorted(set(outputs))


def test_commands_mean_the_same_in_every_shell():
    texts = [page.read_text(encoding="utf-8") for page in GUIDES]
    texts += [command.help for command in (main, *main.commands.values())]
    for line in COMMAND.findall("\n".join(texts)):
        assert not UNPORTABLE[0].search(line), line
        assert not UNPORTABLE[1].search(re.sub(r'"[^"]*"', "", line)), line
    options = [option for command in main.commands.values() for option in command.params]
    assert not [each.name for each in options if " '" in (getattr(each, "help", None) or "")]


def test_docstring_examples_run(clone):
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
