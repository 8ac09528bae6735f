import pytest

from quantize.kernels.jit.fingerprint import fingerprint

SOURCE = """
from typing import NamedTuple
import numpy as np
from quantize.kernels import simd

SCALE, TABLE, UNUSED = np.float32(2), np.arange(2000), 5

class Pair(NamedTuple):
    low: int
    high: int = 7

def inner(x, step=1):
    return Pair(x * SCALE).high + TABLE[x] - step

def unrelated():
    return 11

def outer(x):
    return inner(x) + simd.LANES
"""


def of_outer(source):
    names = {}
    exec(source, names)
    return fingerprint(names["outer"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("float32(2)", "float32(3)"),
        ("float32(2)", "float64(2)"),
        ("np.arange(2000)", "np.arange(2000) + (np.arange(2000) == 1000)"),
        ("low: int", "first: int"),
        ("= 7", "= 8"),
        ("step=1", "step=1.0"),
        ("- step", "+ step"),
    ],
)
def test_a_change_within_reach_is_noticed(old, new):
    assert of_outer(SOURCE.replace(old, new)) != of_outer(SOURCE)


def test_a_constant_of_another_module_is_within_reach(monkeypatch):
    before = of_outer(SOURCE)
    monkeypatch.setattr("quantize.kernels.simd.LANES", 8)
    assert of_outer(SOURCE) != before


@pytest.mark.parametrize(("old", "new"), [(", 5", ", 6"), ("11", "12"), ("\ndef", "\n# Why.\ndef")])
def test_other_changes_are_not(old, new):
    assert of_outer(SOURCE.replace(old, new)) == of_outer(SOURCE)
