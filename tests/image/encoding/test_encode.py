import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from quantize import OutputError, segment
from quantize.image.encoding.encode import encode
from quantize.image.io.read import read_picture
from quantize.image.picture import Animation, Display


def as_rgba(pixels):
    rgba = np.concatenate([pixels, np.full_like(pixels[..., :1], 255)], axis=-1)[..., :4]
    return rgba * (rgba[..., 3:] > 0)


@pytest.mark.parametrize("file_format", ["png", "gif", "webp"])
@given(
    st.integers(0, 999), st.integers(1, 256), st.integers(1, 5), st.booleans(), st.integers(0, 3)
)
def test_frames_delays_and_plays_survive(file_format, seed, colors, count, has_clear, plays):
    rng = np.random.default_rng(seed)
    palette = rng.integers(256, size=(colors, 3), dtype=np.uint8)
    if has_clear:
        palette = np.column_stack([palette, np.uint8(255) * (np.arange(colors) != seed % colors)])
    height, width = rng.integers(1, 20, 2)
    frames = np.tile(rng.integers(colors, size=(height, width), dtype=np.uint8), (count, 1, 1))
    for number in range(1, count):
        # Some frames change a corner, and some change nothing.
        frames[number:, rng.integers(height + 3) :, rng.integers(width) :] = rng.integers(colors)
    animation = Animation(tuple(rng.integers(2, 99, count) * 10.0), plays) if count > 1 else None
    shown = read_picture(encode(palette, frames, Display(animation=animation), file_format))
    np.testing.assert_array_equal(as_rgba(shown.frames), as_rgba(palette[frames]))
    if animation:
        assert shown.display.animation.delays == pytest.approx(animation.delays)
        assert shown.display.animation.plays == plays


def test_a_delay_that_browsers_ignore_is_spelled_out_in_webp():
    palette, frames = np.uint8([[0] * 3, [9] * 3]), np.uint8([[[0]], [[1]], [[0]]])
    display = Display(animation=Animation((0, 10, 20)))
    for file_format, delays in {"gif": (0, 10, 20), "webp": (100, 100, 20)}.items():
        shown = read_picture(encode(palette, frames, display, file_format))
        assert shown.display.animation.delays == delays


def test_pages_stay_pages(photo):
    buffer = io.BytesIO()
    Image.fromarray(photo).save(
        buffer, "TIFF", append_images=[Image.fromarray(~photo)], save_all=True
    )
    result = segment(buffer.getvalue(), 9)
    np.testing.assert_array_equal(read_picture(result.to_bytes("tiff")).frames, result.to_array())
    with pytest.raises(OutputError, match="2 pages"):
        result.to_bytes("png")


@pytest.mark.parametrize("suffix", [".png", ".BMP", ".gif", ".tif", ".webp"])
def test_save_writes_the_format_of_the_suffix(tmp_path, photo, suffix):
    result = segment(photo, 7)
    result.save(tmp_path / f"a{suffix}")
    shown = Image.open(tmp_path / f"a{suffix}")
    assert shown.format.startswith(suffix[1:].upper())
    np.testing.assert_array_equal(shown.convert("RGB"), result.to_pil().convert("RGB"))


@pytest.mark.parametrize("file_format", ["jpeg", "bmp", "gif"])
def test_transparency_is_never_dropped(cutout, file_format):
    with pytest.raises(OutputError, match="transparen"):
        segment(cutout, 16).to_bytes(file_format)


@pytest.mark.parametrize("file_format", ["gif", "webp"])
@pytest.mark.parametrize("rate", [24, 30, 60, 90])
def test_a_second_of_frames_plays_for_a_second(file_format, rate):
    palette = np.arange(rate, dtype=np.uint8)[:, None].repeat(3, axis=1)
    frames = np.arange(rate, dtype=np.uint8).reshape(-1, 1, 1)
    display = Display(animation=Animation((1000 / rate,) * rate))
    shown = read_picture(encode(palette, frames, display, file_format))
    delays = shown.display.animation.delays
    assert sum(delays) == 1000
    assert min(delays) > 10
    assert shown.frames[-1, 0, 0, 0] == rate - 1
    assert len(delays) == rate or (file_format == "gif" and rate > 50)
