import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def put(cli, photo):
    def put(*names):
        for number, name in enumerate(names):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.roll(photo, 9 * number, axis=0)).save(name)

    return put


def tree(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def test_the_tree_is_mirrored_and_bad_files_do_not_stop_it(cli, put):
    put("in/a.png", "in/深 层/B.JPG")
    Path("in/notes.txt").write_text("words")
    Path("in/bad.png").write_text("words")
    run = cli("segment", "in", "-k", 4, "-o", "out", "--json", status=1)
    assert tree("out") == ["a.png", "深 层/B.png"]
    assert [record["status"] for record in run.records] == ["done", "failed", "done"]
    assert "bad.png: not a picture" in run.stderr
    assert "2 done, 1 failed, 1 passed over" in run.stderr


def test_inputs_never_share_an_output(cli, put):
    put("in/a.jpg", "in/a.png", "in/a.bmp", "in/a-compare.png", "x/b.png", "y/b.png")
    cli("segment", "in", "-k", 4, "-o", "out", "--compare")
    assert len(tree("out")) == 8
    cli("segment", "in", "-k", 4, "-o", "plain")
    assert tree("plain") == ["a-compare.png", "a.bmp.png", "a.jpg.png", "a.png"]
    cli("segment", "x/b.png", "y/b.png", "x/b.png", "-k", 4, "-o", "flat")
    assert len(tree("flat")) == 2
    cli("segment", "x", "y", "-k", 4, "-o", "both")
    assert tree("both") == ["x/b.png", "y/b.png"]


@pytest.mark.parametrize("output", [(), ("-o", "in"), ("-o", "in/out")])
@pytest.mark.parametrize("ks", ["4", "2,4"])
def test_outputs_are_not_picked_up_and_inputs_are_not_replaced(cli, put, output, ks):
    put("in/a.png", "in/a.jpg", "in/sub/b.png")
    original = Path("in/a.png").read_bytes()
    cli("segment", "in", "-k", ks, "--labels", "png", "--compare", *output)
    first = tree("in")
    cli("segment", "in", "-k", ks, "--labels", "png", "--compare", *output, "--overwrite")
    assert tree("in") == first
    assert Path("in/a.png").read_bytes() == original


def test_nothing_is_replaced_without_leave(cli, put):
    put("in/a.png", "in/b.png", "out/a.png")
    before = Path("out/a.png").read_bytes()
    assert "--overwrite" in cli("segment", "in/a.png", "-k", 2, "-o", "out", status=1).stderr
    run = cli("segment", "in", "-k", 2, "-o", "out", "--skip-existing", "--json")
    assert [record["status"] for record in run.records] == ["skipped", "done"]
    cli("segment", "in", "-k", 2, "-o", "out", "--skip-existing", "--table")
    assert Path("out/a.png").read_bytes() == before
    assert Path("out/a-centers.csv").exists()
    cli("segment", "in", "-k", 2, "-o", "out", "--overwrite")
    assert Path("out/a.png").read_bytes() != before


def test_a_name_cannot_command_the_terminal(cli):
    assert "a\\x1b[2J\\nb.png" in cli("segment", "a\x1b[2J\nb.png", "-k", 2, status=1).stderr


@pytest.mark.parametrize("output", [(), ("-o", "out")])
def test_skipping_notices_other_content_other_options_and_lost_outputs(cli, put, output):
    put("in/a.png", "in/b.png", "in/sub/a.png")

    def statuses(*more):
        words = "segment", "in", "-k", 2, *output, "--skip-existing", "--json", *more
        return [record["status"] for record in cli(*words).records]

    assert statuses() == ["done"] * 3
    Path("in/a.png").touch()  # As a fresh checkout does.
    assert statuses() == ["skipped"] * 3
    put("in/b.png")
    os.utime("in/b.png", (0, 0))
    Path("out/sub/a.png" if output else "in/sub/a-k2.png").unlink()
    assert statuses() == ["skipped", "done", "done"]
    assert statuses("--space", "lab") == ["done"] * 3
    assert statuses("--space", "lab") == ["skipped"] * 3


def test_without_a_journal_a_newer_input_is_done_again(cli, put):
    put("in/a.png", "in/b.png")
    cli("segment", "in", "-k", 2, "-o", "out")
    os.utime("out/b.png", (0, 0))
    run = cli("segment", "in", "-k", 2, "-o", "out", "--skip-existing", "--json")
    assert [record["status"] for record in run.records] == ["skipped", "done"]
