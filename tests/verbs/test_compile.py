"""Each runs in processes of its own, since loaded kernels stay loaded."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from quantize.kernels.jit import processor

ROOT = Path(__file__).parents[2]
JOB = """
import sys
import numpy as np
from quantize.kernels.bands import unpack_tile
from quantize.kernels.jit.arguments import Fixed

def job(bands=2):
    tile, out = np.arange(8 * bands, dtype=np.uint8).reshape(2, -1), np.zeros((1, 2, 4), np.uint8)
    unpack_tile(tile, Fixed(bands), np.array([1]), False, out, 0, 0)
    return (out == tile[:, 1::bands]).all()
"""
COMPILE = """
from quantize.cli.main import main
from quantize.verbs import rehearsal
rehearsal.jobs = lambda: [job]
main(["compile", *options])
"""
AS_OLDEST_PROCESSOR = """
from quantize.kernels.jit import loader, processor
oldest = processor.host()._replace(features=processor.family()[-1].features)
loader.host = processor.host = lambda: oldest
"""


def run(program, cache):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", JOB + program]
    return subprocess.check_output(command, env=environment, cwd=ROOT, text=True)


def test_the_installation_then_serves_other_users_processors_and_bands_without_numba(tmp_path):
    installed = f"sys.prefix = {str(tmp_path / 'python')!r}\n"
    run(f"{installed}options = []{COMPILE}", tmp_path / "teacher")
    using = f"{installed}print(job(), job(5), 'numba' in sys.modules)"
    assert run(using, tmp_path / "student") == "True True False\n"
    assert run(AS_OLDEST_PROCESSOR + using, tmp_path / "student") == "True True False\n"
    assert not (tmp_path / "student").exists()


def test_a_folder_can_be_moved(tmp_path):
    run(f"options = ['-o', {str(tmp_path / 'made')!r}]{COMPILE}", tmp_path / "own")
    (tmp_path / "made").rename(tmp_path / "moved")
    assert run("print(job(), 'numba' in sys.modules)", tmp_path / "moved") == "True False\n"


def test_general_code_of_a_first_run_does_not_stand_in_for_special_code(tmp_path):
    program = "Fixed = int\nprint(job())"
    assert run(program, tmp_path) == "True\n"
    assert run("print(job(), 'numba' in sys.modules)", tmp_path) == "True True\n"


def test_a_folder_that_cannot_be_made_is_named(cli):
    Path("file").touch()
    assert "cannot write file" in cli("compile", "-o", "file/code", status=1).stderr


@pytest.mark.skipif(len(processor.family()) == 1, reason="only x86-64 has levels")
def test_a_processor_gets_no_code_for_a_feature_that_it_lacks(monkeypatch):
    newest, *older = processor.family()
    for lacking, usable in [("+avx512vl", older), ("+fma", older[1:]), ("+popcnt", [])]:
        features = tuple(each for each in newest.features if each != lacking)
        monkeypatch.setattr(processor, "host", lambda f=features: processor.Processor("some", f))
        assert processor.stand_ins.__wrapped__() == usable


def test_the_rehearsal_calls_every_kernel():
    program = """
from quantize.kernels.jit import loader
from quantize.verbs import rehearsal
from tests.kernels.extremes import every_kernel
for job in rehearsal.jobs():
    job()
print(*(missed.__name__ for missed in every_kernel() - dict(loader.called).keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True) == "\n"
