import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from quantize import InputError, OptionError, compress
from quantize.image.encoding import png
from quantize.image.io.read import read_picture
from quantize.image.picture import Animation, Display, Picture

DEPTH, KIND = 24, 25  # where a PNG's header has them


def visible(pixels):
    return pixels * (pixels[..., 3:] > 0) if pixels.shape[-1] == 4 else pixels


@given(
    st.integers(0, 999),
    st.sampled_from([2, 4, 16, 256]),
    st.booleans(),
    st.sampled_from([[255], [0, 255], [0, 9, 255]]),
    st.sampled_from(["png", "webp"]),
    st.integers(1, 3),
)
def test_every_visible_pixel_stays(seed, levels, is_grey, alphas, file_format, count):
    rng = np.random.default_rng(seed)
    shape = count, *rng.integers(1, 40, 2)
    frames = rng.integers(levels, size=(*shape, 4)).cumsum(axis=2) % levels * (255 // (levels - 1))
    frames = (frames[..., [0, 0, 0, 0]] if is_grey else frames).astype(np.uint8, order="C")
    frames[..., 3] = rng.choice(alphas, shape)
    frames[:, 0, 0, 3] = alphas[0]
    frames = frames if len(alphas) > 1 else frames[..., :3].copy()
    display = Display(animation=Animation((50.0,) * count) if count > 1 else None)
    result = compress(Picture(frames, display), lossless=True, file_format=file_format)
    np.testing.assert_array_equal(visible(read_picture(result.content).frames), visible(frames))


def test_grey_is_written_as_grey_with_filters(photo):
    plain = io.BytesIO()
    Image.fromarray(photo[..., 1]).save(plain, "PNG", optimize=True)
    content = compress(photo[..., 1]).content
    assert (content[DEPTH], content[KIND]) == (8, 0)
    assert len(content) < len(plain.getvalue())


def test_one_clear_colour_needs_no_alpha_channel(photo):
    picture = np.dstack([photo | 1, np.full(photo.shape[:2], 255, np.uint8)])
    picture[:10, :, 3] = 0
    content = compress(picture, lossless=True).content
    assert (content[KIND], b"tRNS" in content) == (2, True)


@pytest.mark.parametrize("channels", [1, 3])
def test_sixteen_bits_stay(photo, channels):
    noise = np.random.default_rng(0).integers(256, size=photo.shape, dtype=np.uint16)
    samples = (photo.astype(np.uint16) * 256 + noise)[..., :channels]
    stored = read_picture(compress(samples, lossless=True).content).samples[0]
    np.testing.assert_array_equal(stored[..., :channels], samples)
    with pytest.raises(InputError, match="WEBP cannot hold"):
        compress(samples, lossless=True, file_format="webp")


@pytest.mark.parametrize("options", [{"k": 4}, {"quality": 50}, {"palette": "red"}])
def test_lossy_options_are_refused(photo, options):
    with pytest.raises(OptionError, match="lossless keeps every pixel"):
        compress(photo, lossless=True, **options)


def test_filters_chosen_for_the_whole_picture_keep_its_pixels(photo):
    grey = np.tile(photo[..., 1], (2, 1))
    palette = np.arange(256, dtype=np.uint8)[:, None].repeat(3, axis=1)
    coding = png.Coding(row_filter=png.BY_COST, direct=True)
    content = png.encode_png(palette, grey[None], Display(), coding)
    np.testing.assert_array_equal(Image.open(io.BytesIO(content)), grey)
    assert len(content) < len(
        png.encode_png(palette, grey[None], Display(), png.Coding(direct=True))
    )
