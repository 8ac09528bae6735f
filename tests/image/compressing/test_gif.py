import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from quantize import compress, segment
from quantize.image.io.read import read_picture
from quantize.image.picture import Animation, Display, Picture


def animated(frames):
    return Picture(frames, Display(animation=Animation((40.0,) * len(frames))))


def visible(pixels):
    return pixels * (pixels[..., 3:] > 0) if pixels.shape[-1] == 4 else pixels


@given(
    st.integers(0, 999),
    st.sampled_from([2, 3, 17, 128, 255, 256]),
    st.booleans(),
    st.sampled_from([None, 50]),
)
def test_the_file_shows_the_result(seed, colors, has_clear, quality):
    rng = np.random.default_rng(seed)
    palette = rng.integers(256, size=(colors, 4), dtype=np.uint8)
    palette[:, 3], palette[0, 3] = 255, 0
    indices = rng.integers(colors, size=(3, *rng.integers(1, 130, 2)))
    indices[1:] = np.where(rng.random(indices[1:].shape) < rng.random(), indices[0], indices[1:])
    indices[:, 0, 0] = 0
    frames = np.ascontiguousarray(palette[indices][..., : 3 + has_clear])
    result = compress(animated(frames), 256, quality, file_format="gif")
    np.testing.assert_array_equal(
        visible(read_picture(result.content).frames), visible(result.to_array())
    )
    if quality is None:
        np.testing.assert_array_equal(visible(result.to_array()), visible(frames))


def test_codes_are_chosen_for_lzw(samples):
    result = compress(samples / "chelsea.png", quality=60, file_format="gif")
    np.testing.assert_array_equal(
        Image.open(io.BytesIO(result.content)).convert("RGB"), result.to_array()
    )
    for_deflate = compress(samples / "chelsea.png", quality=60).to_bytes("gif")
    assert len(result.content) < 0.85 * len(for_deflate)


@pytest.mark.parametrize("quality", [None, 70])
def test_frames_keep_palettes_of_their_own(photo, quality):
    frames = np.stack(
        [segment(photo[..., order], 200).to_array() for order in ([0, 1, 2], [2, 0, 1])]
    )
    result = compress(animated(frames), quality=quality, file_format="gif")
    np.testing.assert_array_equal(read_picture(result.content).frames, result.to_array())
    assert result.mse == 0 if quality is None else result.mse > 0 and result.quality >= 70


@pytest.mark.parametrize("options", [{"k": 4}, {"k": 16}, {"palette": "000000 ffffff"}])
def test_few_colours_leave_nothing_to_repack(photo, options):
    content = compress(photo, file_format="gif", **options).content
    assert len(content) <= 1.02 * len(compress(content, lossless=True, file_format="gif").content)


def test_dither_reaches_frames_with_palettes_of_their_own(photo):
    orders = [0, 1, 2], [2, 0, 1]
    picture = animated(np.stack([segment(photo[..., order], 200).to_array() for order in orders]))
    results = [compress(picture, quality=90, dither=d, file_format="gif") for d in (0, 1)]
    assert all(len(result.palette) > 256 for result in results)
    assert results[0].content != results[1].content
