"""Kernels are translated with only part of numba, and must still mean what their Python means."""

import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from quantize.kernels.jit.loader import helper, kernel, uint32


@helper
def _corner(plane):
    return plane[-1, -2]


@kernel
def index_and_raise(cube, flags, out) -> int:
    for at in range(len(cube)):
        out[at, 0] = _corner(cube[at]) ** 3
        out[at, 1] = cube[at, uint32(1)][-1] + cube[at].size + cube[at, 1:].shape[0]
        out[at, -1] = cube[-1 - at, 0, 1:][0] ** 2 + 2**at
        flags[at] = not flags[at]
    return min(len(cube), cube.size) - 100


@pytest.mark.parametrize(("shape", "dtype"), [((4, 3, 5), np.int32), ((2, 6, 3), np.float32)])
def test_indices_views_and_powers_agree_with_python(shape, dtype):
    cube = np.random.default_rng(0).integers(-50, 50, shape).astype(dtype)
    results = []
    for function in (index_and_raise, index_and_raise.__wrapped__):
        flags, out = np.arange(len(cube)) % 2 == 0, np.zeros((len(cube), 4))
        results.append((function(cube, flags, out), flags.tolist(), out.tolist()))
    assert results[0] == results[1]


@kernel
def list_range(start, stop, step, out) -> int:
    count = 0
    for number in range(start, stop, step):
        out[count] = number
        count += 1
    return count


def test_a_range_gives_the_numbers_that_pythons_gives():
    out = np.zeros(20, np.int64)
    for limits in product(range(-5, 6), range(-5, 6), (-7, -3, -2, -1, 1, 2, 3, 7)):
        assert out[: list_range(*limits, out)].tolist() == list(range(*limits))


SHARING = """
import numba, numpy as np
from quantize.kernels.jit.loader import kernel

@kernel
def before(a, b) -> int:
    return min(a, b)

@kernel
def after(a, b) -> int:
    return min(a, b) + 1

own = numba.njit(lambda a, b: np.ones(min(a, b)).sum())
print(before(2, 3), own(4, 5), after(2, 3), numba.njit(lambda a, b: min(a, b))(6, 7))
"""


def test_a_program_may_use_numba_itself_between_kernels(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert subprocess.check_output([sys.executable, "-c", SHARING], text=True) == "2 4.0 3 6\n"
