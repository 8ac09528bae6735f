"""Links, hidden folders and open files, as each system has them."""

import os
import stat
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from PIL import Image

from quantize import OutputError
from quantize.support.files import write_bytes
from quantize.support.folders import files_below, hide

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows does this")


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("site/a.png", "site/bin/b.png", "outside/c.png"):
        Path(name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (2, 2), "teal").save(name)


@pytest.fixture
def linked(site):
    """A junction on Windows, and elsewhere a symbolic link."""
    if sys.platform == "win32":
        from _winapi import CreateJunction

        with suppress(OSError):
            CreateJunction(str(Path("outside").absolute()), "site/link")
    else:
        Path("site/link").symlink_to(Path("outside").absolute())
    if not Path("site/link/c.png").exists():
        pytest.skip("this system makes no junctions")


def test_a_link_to_a_folder_is_not_followed(cli, linked):
    records = cli("compress", "site", "--in-place", "--json").records
    assert [Path(record["input"]).name for record in records] == ["a.png", "b.png"]
    assert sorted(path.name for path in files_below(Path("site"))) == ["a.png", "b.png"]


def test_a_link_to_a_folder_is_copied_as_a_link(cli, linked):
    for _ in range(2):
        cli("compress", "site", "-o", "out", "--copy-others", "--skip-existing")
        assert Path("out/link").samefile("outside")


@pytest.mark.skipif(sys.platform not in ("win32", "darwin"), reason="only a dot hides it here")
def test_a_folder_that_is_hidden_by_an_attribute_is_passed_over(cli, site):
    if sys.platform == "darwin":
        os.chflags("site/bin", stat.UF_HIDDEN)
    else:
        hide(Path("site/bin"))
    assert len(cli("compress", "site", "-o", "out", "--json").records) == 1


@on_windows
def test_the_journal_is_hidden_and_still_grows(cli, site):
    for colour in ("red", "green", "blue", "white", "black"):
        Image.new("RGB", (2, 2), colour).save("site/a.png")
        run = cli("compress", "site", "-o", "out", "--skip-existing", "--json")
        assert run.records[0]["status"] != "skipped"
        assert Path("out/.quantize-journal").stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN
    run = cli("compress", "site", "-o", "out", "--skip-existing", "--json")
    assert run.records[0]["status"] == "skipped"


@on_windows
def test_a_file_that_stays_open_is_named_and_left_whole(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(b"old")
    with path.open("rb"), pytest.raises(OutputError, match="open in another program"):
        write_bytes(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(b"old")
    threading.Timer(0.05, path.open("rb").close).start()
    write_bytes(path, b"new")
    assert path.read_bytes() == b"new"
