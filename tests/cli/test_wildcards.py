import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from quantize.cli.wildcards import expanded

NAMES = ["-c.png", "a1.png", "a[1].png", "图.png", "[old]/b.png", "o/b.png"]


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in NAMES:
        Path(name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (2, 2), "teal").save(name)


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*.png", NAMES[:4]),
        ("a?.png", ["a1.png"]),
        ("a[1]*", ["a[1].png"]),
        ("[old]/*.png", ["[old]/b.png"]),
        ("**/b.png", NAMES[4:]),
    ],
)
def test_a_pattern_gives_its_files_in_order_and_none_as_an_option(pattern, names):
    words = list(expanded([pattern]))
    assert list(map(Path, words)) == list(map(Path, names))
    assert not any(word.startswith("-") for word in words)


@pytest.mark.parametrize(
    "line", ["a[1].png", "*.gif", "--exclude *.png", "--exclude=*.png", "$PATH %PATH% ~$a.png -"]
)
def test_other_words_stay(line):
    assert list(expanded(line.split())) == line.split()


def test_a_tilde_is_the_home_folder():
    assert list(map(Path, expanded(["~", "~/out"]))) == [Path.home(), Path.home() / "out"]


@pytest.mark.skipif(os.name != "nt", reason="elsewhere the shell expands patterns")
def test_the_command_expands_inputs_but_not_exclusions(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    words = ["compress", "*.png", "--exclude", "a*", "-o", "out"]
    subprocess.run([sys.executable, "-m", "quantize", *words], check=True, capture_output=True)
    assert {path.name for path in Path("out").iterdir()} == {"-c.png", "图.png"}


@pytest.mark.parametrize("words", [["compress"], ["segment", "-k", 2], ["palette"]])
def test_a_pattern_without_a_match_fails_alone(cli, words):
    records = cli(*words, "*.gif", "a1.png", "--json", status=1).records
    assert [record.get("error") for record in records] == ["no file matches", None]
