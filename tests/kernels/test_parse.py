import numpy as np
import pytest

from quantize import compress
from quantize.image.compressing.codebook import choices_of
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
    tiles = np.random.default_rng(period).integers(256, size=(height, period, 3), dtype=np.uint8)
    return tiles[:, np.arange(width) % period]


@pytest.mark.parametrize("period", [3, 20, 45])
def test_a_copy_may_overtake_its_source(period):
    picture = repeating_rows(120 // period, 900, period)
    indices = compress(picture, k=32).indices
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


@pytest.mark.parametrize("count", [1, 5, 16, 256])
def test_a_colour_keeps_its_lane_and_is_among_its_own_choices(count):
    points = np.random.default_rng(count).random((count, 3), np.float32)
    choices = choices_of(points)
    lanes = (choices == np.arange(count)[:, None]).argmax(axis=1)
    np.testing.assert_array_equal(choices[range(count), lanes], range(count))
    if count >= simd.LANES:
        assert (lanes[choices] == np.arange(simd.LANES)).all()
    if count > 1:
        second = np.square(points[:, None] - points).sum(axis=2).argsort(axis=1)[:, 1:2]
        assert (choices == second).any(axis=1).mean() > 0.98


def test_no_seam_shows_where_the_halves_of_a_row_meet():
    fade = np.linspace([40, 90, 160], [90, 150, 220], 600)[:, None].repeat(400, axis=1)
    picture = np.uint8(fade + np.random.default_rng(0).normal(0, 1, fade.shape))
    indices = compress(picture, k=32).indices
    changes = (indices[:, 1:] != indices[:, :-1]).mean(axis=0)
    assert changes[180:220].max() < 1.15 * changes[40:160].max()
