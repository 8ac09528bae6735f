import errno
import os
import stat
import threading

import pytest

from quantize import OutputError
from quantize.running.parallel import QUEUED_PER_THREAD, ordered_map, using_jobs
from quantize.support.files import replacing, write_bytes


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Disk full"), OutputError)],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, fault, raised):
    path = tmp_path / "a.png"
    path.write_bytes(b"old")
    with pytest.raises(raised), replacing(path) as scratch:
        scratch.write_bytes(b"ne")
        raise fault
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and modes")
def test_replacing_keeps_links_and_permissions(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_bytes(tmp_path / "link", b"new")
    assert (tmp_path / "real").read_bytes() == b"new"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


def test_the_map_keeps_order_and_bounds_the_work_in_flight():
    drawn = []
    with using_jobs(3):
        for number, doubled in enumerate(
            ordered_map(lambda n: 2 * n, map(_noting(drawn), range(99)))
        ):
            assert doubled == 2 * number
            assert len(drawn) <= number + 3 * QUEUED_PER_THREAD


def test_one_job_means_no_threads():
    with using_jobs(1):
        assert set(ordered_map(lambda _: threading.get_ident(), range(9))) == {
            threading.get_ident()
        }


def _noting(seen):
    return lambda item: seen.append(item) or item
