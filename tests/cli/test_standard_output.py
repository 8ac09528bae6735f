"""The real process, since a test runner's streams hide these faults."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image


def run(*words, env, **options):
    argv = [sys.executable, "-m", "quantize", *map(str, words)]
    path = {"PYTHONPATH": str(Path(__file__).parents[2])}
    return subprocess.run(argv, env=os.environ | env | path, stderr=subprocess.PIPE, **options)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_short_write_fails(tmp_path, samples, unbuffered):
    resource = pytest.importorskip("resource", reason="needs POSIX limits")
    with (tmp_path / "out.png").open("wb") as out:
        done = run(
            *("compress", samples / "coffee.png", "-o", "-"),
            env={"PYTHONUNBUFFERED": unbuffered},
            stdout=out,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        )
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith(b"Error: cannot write to standard output")


def test_letters_that_the_console_lacks_are_escaped(tmp_path):
    Image.new("RGB", (2, 2), "teal").save(tmp_path / "图.png")
    western = {"PYTHONIOENCODING": "cp1252"}
    done = run("palette", "图.png", env=western, cwd=tmp_path, stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout.split()[:2]) == (0, [b"\\u56fe.png", b"#008080"])
