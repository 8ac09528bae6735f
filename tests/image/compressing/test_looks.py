"""How compressed pictures look, on the samples and on drawn pictures."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from quantize import InputError, OptionError, compress
from quantize.image.io.read import read_picture


def blurred(errors, sigma=1.5):
    return gaussian_filter(errors, (sigma, sigma, 0)[: errors.ndim])


def on_white(pixels):
    return 255 + (pixels[..., :3] - 255.0) * pixels[..., 3:] / 255


@pytest.fixture(scope="module")
def sky():
    """A gentle gradient above noise, which takes most of the palette."""
    rng = np.random.default_rng(0)
    down, across = np.mgrid[:128, :256]
    sky = np.dstack([40 + down / 8, 70 + down / 6 + across / 40, 130 + across / 12])
    picture = np.vstack([sky + rng.normal(0, 0.5, sky.shape), rng.integers(256, size=sky.shape)])
    return sky, compress(picture.round().astype(np.uint8), 256).to_array()[:128]


@pytest.mark.parametrize(
    ("name", "size", "quality"), [("coffee", 112_900, 84.1), ("chelsea", 61_000, 81.2)]
)
def test_the_samples_keep_their_size_and_quality(samples, name, size, quality):
    """Both ways, since any change in how errors are weighed moves them, and should be looked at."""
    result = compress(samples / f"{name}.png")
    assert len(result.content) == pytest.approx(size, rel=0.025)
    assert result.quality == pytest.approx(quality, abs=0.7)


def test_a_sky_has_no_bands(sky):
    assert np.abs(blurred(sky[1] - sky[0])).mean() < 0.65


def test_a_sky_has_no_level_lines_or_chequers(sky):
    errors = (sky[1] - sky[0]).mean(axis=2)
    blocks = errors.reshape(8, 16, 16, 16).swapaxes(1, 2)
    spectrum = np.abs(np.fft.fft2(blocks)).mean(axis=(0, 1))
    assert max(spectrum[8, 0], spectrum[8, 8]) < 1.8 * np.median(spectrum)


def test_vivid_colours_keep_their_saturation(photo):
    picture = np.array(photo)
    vivid = [(0, 224, 224), (255, 0, 200), (20, 255, 0), (0, 0, 255)]
    ramp = np.linspace(0.7, 1, 30)[:, None]
    for number, color in enumerate(vivid):
        picture[:6, 30 * number : 30 * number + 30] = ramp * color
    shown = compress(picture, 128).to_array()
    wash = np.ptp(shown[:6, :120], axis=2).astype(int) - np.ptp(picture[:6, :120], axis=2)
    assert np.abs(wash).mean() < 5.5


def test_a_soft_shadow_has_no_rings(photo):
    card = np.zeros((200, 250))
    card[50:150, 50:200] = 1
    picture = np.zeros((200, 250, 4), np.uint8)
    picture[50:150, 50:200, :3] = photo
    picture[..., 3] = np.rint(255 * np.maximum(card, 0.6 * gaussian_filter(card, 20)))
    errors = blurred(on_white(compress(picture).to_array()) - on_white(picture))
    assert np.abs(errors[:45]).max() < 0.95


@pytest.mark.parametrize("quality", [40, 70])
def test_a_quality_is_reached_on_every_picture(samples, cutout, quality):
    for image in (samples / "coffee.png", samples / "rocket.jpg", cutout):
        assert quality <= compress(image, quality=quality).quality <= quality + 1.5


@pytest.fixture(scope="module")
def rainbow():
    """More hues, shades and alphas than any palette holds."""
    y, x = np.mgrid[:128, :256].astype(np.uint8)
    wheel = Image.merge("HSV", [Image.fromarray(c) for c in (x, 255 - y, 255 - y // 2)])
    return np.dstack([wheel.convert("RGB"), 255 - (x ^ y) // 2])


@pytest.mark.parametrize("quality", ["75-90", (75, 90), "75-"])
def test_below_the_floor_a_picture_loses_nothing(rainbow, quality):
    result = compress(rainbow, quality=quality)
    assert result.best_with_palette < 75
    assert (result.quality, result.mse) == (100, 0)
    np.testing.assert_array_equal(read_picture(result.content).frames[0], rainbow)
    np.testing.assert_array_equal(result.to_array(), rainbow)


def test_the_default_floor_yields_to_named_colours(rainbow):
    assert compress(rainbow).mse == 0
    assert len(compress(rainbow, 256).palette) <= 256
    assert len(compress(rainbow, quality="0-95").palette) <= 256


def test_a_floor_that_cannot_be_kept_is_an_error(photo):
    with pytest.raises(InputError, match="below 99, and GIF cannot hold"):
        compress(photo, quality="99-100", file_format="gif")
    with pytest.raises(InputError, match=r"cannot fit in 3 kB: a palette gives .* below 70"):
        compress(photo, quality="70-90", max_size=3000)


@pytest.mark.parametrize("quality", ["", "-", "high", "80-60", "60-120", (1, 2, 3), -5])
def test_bad_qualities(photo, quality):
    with pytest.raises(OptionError, match="quality"):
        compress(photo, quality=quality)


@pytest.mark.parametrize("file_format", ["png", "gif"])
def test_dots_keep_the_colours_of_areas(photo, file_format):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (64, 1))
    dots = compress(ramp, palette="black white", dither=1, file_format=file_format).to_array()
    assert (np.diff(dots[..., 0].reshape(64, 8, 32).mean(axis=(0, 2))) > 10).all()
    errors = compress(photo, 16, dither=1, file_format=file_format).to_array() - photo.astype(float)
    assert np.abs(blurred(errors, 3)).mean() < 2.3
