import os
import subprocess
import sys

import numpy as np
import pytest

from quantize.kernels.histogram import mean_colors

PROGRAM = """
import logging, sys
import numpy as np
from quantize.kernels.histogram import mean_colors
logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message)s")
colors = np.zeros((1, 4), np.uint8)
mean_colors(np.array([[2, 4, 6, 8, 2]]), colors)
print(colors.tolist(), "numba" in sys.modules)
"""


def run_with_cache(folder):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder)}
    return subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment, text=True)


def test_compiles_only_what_is_needed_once_and_again_if_the_cache_is_damaged(tmp_path):
    assert run_with_cache(tmp_path).count("Compiling") == 1
    [cached] = tmp_path.rglob("*.o")
    assert run_with_cache(tmp_path) == "[[1, 2, 3, 4]] False\n"
    cached.write_bytes(cached.read_bytes()[:-40])
    assert run_with_cache(tmp_path).endswith("[[1, 2, 3, 4]] True\n")


def test_runs_where_the_cache_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert "[[1, 2, 3, 4]]" in run_with_cache(tmp_path / "file" / "cache")


def test_a_strided_array_is_refused_rather_than_misread():
    with pytest.raises(TypeError, match="contiguous"):
        mean_colors(np.ones((4, 5), np.int64)[::2], np.zeros((2, 4), np.uint8))
