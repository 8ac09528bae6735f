import io
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from quantize import InputError, OptionError, compress, extract_palette, segment
from quantize.image.encoding.png import Coding, encode_png
from quantize.image.io.read import read_picture
from quantize.image.picture import Animation, Display, Picture
from quantize.support.units import parse_size


def decoded(result):
    return read_picture(result.content).frames[0]


@pytest.fixture(scope="module")
def poster(photo):
    """A photo on flat panels, with a small blue patch and a thin green line."""
    pixels = np.full((200, 300, 3), 255, np.uint8)
    pixels[:100, :150] = photo
    pixels[100:, :100], pixels[100:, 100:200] = 0, (250, 250, 252)
    pixels[20:26, 200:206], pixels[60, 160:290] = (0, 60, 255), (0, 200, 0)
    return pixels


def test_smaller_than_nearest_colours_with_as_little_error(samples):
    ours = compress(samples / "coffee.png")
    plain = segment(samples / "coffee.png", 144)
    assert ours.mse < 1.6 * plain.mse
    assert len(ours.content) < 0.95 * len(plain.to_bytes())


def test_size_colours_and_fidelity_rise_with_quality(samples):
    results = [compress(samples / "chelsea.png", quality=q) for q in range(0, 101, 20)]
    for low, high in pairwise(results):
        assert len(low.content) < len(high.content)
        assert low.mse > high.mse
        assert len(low.palette) <= len(high.palette)


def test_effort_buys_bytes(samples):
    sizes = [
        len(compress(samples / "chelsea.png", effort=e).content) for e in ("fast", "normal", "best")
    ]
    assert sizes == sorted(set(sizes), reverse=True)


@pytest.mark.parametrize("file_format", ["png", "gif", "webp"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"quality": 30},
        {"k": 5, "dither": 1},
        {"max_size": 3000},
        {"palette": "red black white"},
    ],
)
def test_the_file_shows_the_result_and_a_second_run_changes_nothing(cutout, file_format, options):
    first = compress(cutout, file_format=file_format, **options)
    second = compress(first.content, file_format=file_format, **options)
    shown = decoded(first)
    np.testing.assert_array_equal(shown * (shown[..., 3:] > 0), first.to_array())
    np.testing.assert_array_equal(second.to_array(), first.to_array())


@given(
    st.integers(0, 999),
    st.integers(1, 70),
    st.integers(1, 70),
    st.integers(2, 256),
    st.sampled_from(["fast", "normal", "best"]),
    st.sampled_from([None, 0, 1]),
)
def test_any_shape_keeps_its_cap_and_its_alpha(seed, height, width, k, effort, dither):
    rng = np.random.default_rng(seed)
    pixels = rng.integers(256, size=(height, width, 4), dtype=np.uint8) >> rng.integers(
        7, dtype=np.uint8
    )
    pixels[..., 3] = rng.choice([0, 1, 128, 254, 255, 255], (height, width))
    result = compress(pixels, k, effort=effort, dither=dither)
    alpha = np.asarray(Image.open(io.BytesIO(result.content)).convert("RGBA"))[..., 3]
    assert len(result.palette) <= k
    assert (alpha[pixels[..., 3] == 0] == 0).all()
    assert (alpha[pixels[..., 3] == 255] == 255).all()


@given(st.integers(0, 999), st.integers(1, 256), st.integers(0, 6), st.booleans())
def test_every_png_layout_decodes(seed, colors, row_filter, whole_bytes):
    rng = np.random.default_rng(seed)
    palette = rng.integers(256, size=(colors, 3), dtype=np.uint8)
    frames = rng.integers(colors, size=(1, *rng.integers(1, 140, 2)), dtype=np.uint8)
    content = encode_png(palette, frames, Display(), Coding(1, row_filter, whole_bytes))
    np.testing.assert_array_equal(Image.open(io.BytesIO(content)), frames[0])


def test_few_colours_lose_nothing(photo):
    for pixels in (segment(photo, 256).to_array(), photo[..., [1, 1, 1]]):
        np.testing.assert_array_equal(decoded(compress(pixels)), pixels)


@pytest.mark.parametrize("quality", [20, 80])
def test_flat_areas_stay_exact_and_small_patches_keep_their_colour(poster, quality):
    shown = compress(poster, quality=quality).to_array()
    np.testing.assert_array_equal(shown[100:], poster[100:])
    np.testing.assert_allclose(shown[:100, 150:], poster[:100, 150:], atol=6)


def test_soft_edges_get_no_halo(cutout):
    shown = compress(cutout).to_array().astype(float)
    edge = (cutout[..., 3] > 0) & (cutout[..., 3] < 255)
    for background in (0, 255):
        was, now = ((p[edge, :3] - float(background)) * p[edge, 3:] / 255 for p in (cutout, shown))
        assert abs((now - was).mean()) < 1
        assert np.abs(now - was).mean() < 6


def test_locked_colours_stay_exact(photo):
    color = photo[40, 70]
    shown = compress(photo, quality=0, lock=[color]).to_array()
    assert (shown[(photo == color).all(axis=2)] == color).all()


def test_a_given_palette_keeps_its_order_and_dithers_on_request():
    grey = np.full((40, 40), 128, np.uint8)
    result = compress(grey, palette="#fff, 00ff00, black", dither=1)
    assert Image.open(io.BytesIO(result.content)).getpalette() == [255] * 3 + [0, 255, 0] + [0] * 3
    rows = (result.indices == 0).mean(axis=1)
    assert 0.3 < rows.min() <= rows.max() < 0.7
    assert len(np.unique(compress(grey, palette="white black").indices)) == 1


@pytest.mark.parametrize("budget", [8_000, 9_500, 12_000, 30_000, 80_000])
def test_max_size_uses_most_of_the_budget(samples, budget):
    assert 0.9 * budget <= len(compress(samples / "chelsea.png", max_size=budget).content) <= budget


def test_max_size_beyond_either_end(photo):
    assert compress(photo, max_size="1MB").content == compress(photo, quality=100).content
    with pytest.raises(InputError, match="cannot fit in 100 B"):
        compress(photo, max_size=100)


@given(
    st.integers(1, 10**6), st.sampled_from([("", 1), ("kB", 1000), (" MB", 10**6), ("KiB", 1024)])
)
def test_sizes(number, unit):
    assert parse_size(f"{number}{unit[0]}") == number * unit[1]


@pytest.mark.parametrize("text", ["", "0", "-5kB", "1,5MB", "60 parsecs", "1e999"])
def test_bad_sizes(text):
    with pytest.raises(OptionError):
        parse_size(text)


@pytest.mark.parametrize("file_format", ["png", "gif", "webp"])
def test_still_areas_of_an_animation_do_not_flicker(photo, file_format):
    frames = np.stack([photo] * 5)
    for number in range(1, 4):
        frames[number, 30:50, 20 * number : 20 * number + 20] = ~photo[:20, :20]
    animation = Animation((40.0, 100.0, 250.0, 1000.0, 70.0), 3)
    result = compress(Picture(frames, Display(animation=animation)), file_format=file_format)
    shown = read_picture(result.content)
    assert shown.display.animation == animation
    np.testing.assert_array_equal(shown.frames, result.to_array())
    unchanged = (frames == photo).all(axis=3)
    assert (result.indices == result.indices[0])[unchanged].all()
    assert np.abs(shown.frames - frames.astype(int)).mean() < 4


def test_any_thread_count_gives_the_same_file(samples):
    large = np.tile(Image.open(samples / "coffee.png"), (3, 1, 1))
    assert len({compress(large, jobs=jobs).content for jobs in (1, 3)}) == 1


def test_a_logo_gives_its_colours_exactly_despite_soft_edges():
    colors = ["#ffffff", "#1a2b3c", "#f0a010", "#c01020"]
    logo = Image.new("RGB", (800, 800), colors[0])
    for color, box in zip(
        colors[1:], [(9, 9, 600, 600), (500, 500, 790, 790), (700, 40, 750, 90)], strict=True
    ):
        ImageDraw.Draw(logo).ellipse(box, color)
    for image in (logo, logo.reduce(4)):
        palette = extract_palette(image, 4)
        assert palette.hex == colors
        assert palette.shares.sum() == pytest.approx(1)
    assert extract_palette(logo, 9).hex == colors


@pytest.mark.parametrize("k", [1, 7, 256])
def test_exactly_k_main_colours(photo, cutout, k):
    for image in (photo, cutout, photo // 8):
        assert len(set(extract_palette(image, k).hex)) == k


def test_a_size_just_below_the_exact_picture_keeps_most_colours(photo):
    few = segment(photo, 6).to_array()
    budget = len(compress(few).content) - 20
    result = compress(few, max_size=budget)
    assert 0.9 * budget <= len(result.content) <= budget
    assert len(result.palette) == 6


def test_the_error_of_a_gif_counts_its_lost_transparency():
    veil = np.full((8, 8, 4), (255, 0, 0, 100), np.uint8)
    assert compress(veil).mse == 0
    assert compress(veil, file_format="gif").mse > 1000
