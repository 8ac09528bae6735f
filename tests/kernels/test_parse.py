import numpy as np
import pytest

from quantize import compress
from quantize.kernels import simd
from quantize.kernels.compressing import parse
from quantize.kernels.jit.loader import kernel


def test_running_totals_round_as_their_definition_does():
    @kernel
    def accumulate(values, out) -> None:
        simd.store(out, 0, simd.running_total(simd.load(values, 0)))

    values, out = np.random.default_rng(0).random((2, simd.LANES), np.float32)
    accumulate(values, out)
    np.testing.assert_array_equal(out, simd.running_total(values))
    np.testing.assert_allclose(out, values.cumsum(), rtol=1e-6)


def repeating_rows(height, width, period):
    random = np.random.default_rng(period)
    tiles = random.integers(8, 248, (height, period, 3))[:, np.arange(width) % period]
    return np.uint8(tiles + random.integers(2, size=tiles.shape))


@pytest.mark.parametrize("period", [3, 20, 45])
def test_a_copy_may_overtake_its_source(period):
    picture = repeating_rows(120 // period, 900, period)
    indices = compress(picture, quality=60).indices
    assert (indices[:, period:] == indices[:, :-period]).mean() > 0.96


@pytest.mark.parametrize("width", [1, 17, 290])
def test_the_parse_stays_within_its_arrays(monkeypatch, width):
    picture = repeating_rows(900 // width, width, 3)
    compiled = compress(picture, k=8)
    # As plain Python, a read or write past the end of an array raises.
    monkeypatch.setattr(parse, "choose_indices", parse.choose_indices.__wrapped__)
    with np.errstate(all="ignore"):
        plain = compress(picture, k=8)
    assert plain.mse == pytest.approx(compiled.mse, rel=0.1)
