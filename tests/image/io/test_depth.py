"""Samples of 10 to 16 bits."""

import io
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from quantize import compare, compress, extract_palette, segment
from quantize.image.encoding import png
from quantize.image.io.read import read_picture


def stored(samples, kind):
    is_rgb = samples.ndim == 3
    header = b"%d %d # a comment\n65535\n" % samples.shape[1::-1]
    if kind.startswith("tiff"):
        buffer, is_planar = io.BytesIO(), is_rgb and kind == "tiff planes"
        tifffile.imwrite(
            buffer,
            np.moveaxis(samples, 2, 0) if is_planar else samples,
            photometric="rgb" if is_rgb else "minisblack",
            planarconfig="separate" if is_planar else None,
            compression="lzw" if kind == "tiff lzw" else None,
            byteorder=">" if kind == "tiff" else "<",
        )
        return buffer.getvalue()
    return {
        "array": samples,
        "png": imagecodecs.png_encode(samples),
        "ppm": (b"P6 " if is_rgb else b"P5 ") + header + samples.astype(">u2").tobytes(),
        "text": (b"P3 " if is_rgb else b"P2 ") + header + " ".join(map(str, samples.flat)).encode(),
    }[kind]


def stripes(levels, channels=3):
    samples = np.repeat(levels, 16) + np.arange(63)[:, None] % 3 - 1
    return np.dstack([samples] * channels).astype(np.uint16).squeeze()


@pytest.mark.parametrize("kind", ["array", "png", "ppm", "text", "tiff", "tiff lzw", "tiff planes"])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_every_verb_sees_the_bits_that_are_used(kind, channels, bits):
    levels = [2 ** (bits - 2), 2**bits - 20, 2**bits - 10]
    samples = stripes(levels, channels)
    image = stored(samples, kind)
    result = segment(image, 3)
    assert result.centers.tolist() == [[level] * 3 for level in levels]
    assert result.palette[0, 0] == 64
    small = compress(image)
    truth = np.atleast_3d(samples) * (255 / (2**bits - 1))
    for found in (result, small):
        assert found.mse == pytest.approx(np.square(found.to_array() - truth).mean(), rel=0.01)
    assert compare(image, small).differences[0].mse == pytest.approx(small.mse, rel=0.01)
    assert compare(image, samples + 1).differences[0].mse > 0
    assert "#404040" in extract_palette(image, 8).hex


@pytest.mark.parametrize(
    "options",
    [
        {"space": "lab"},
        {"space": "oklab"},
        {"init": "k-means++", "restarts": 5, "min_size": 2},
        {"metric": "manhattan"},
        {"algorithm": "bisecting"},
        {"smooth": 0.3, "min_size": 70},
        {"position": 1e-5},
        {"min_size": 20},
        {"superpixels": 16},
    ],
)
@pytest.mark.parametrize("has_alpha", [False, True])
def test_every_option_tells_apart_what_one_byte_holds(options, has_alpha):
    levels = [40_000, 40_020, 40_040, 40_060]
    samples, wanted = stripes(levels), np.tile(np.repeat([1, 2, 3, 4], 16), (63, 1))
    if has_alpha:
        wanted[:3] = 0
        samples = np.dstack([samples, (wanted > 0) * np.uint16(0xFFFF)])
    result = segment(samples, 4, **options)
    np.testing.assert_array_equal(result.label_map(), wanted)
    np.testing.assert_allclose(result.centers[:, :3].T, [levels] * 3, atol=1)


def test_a_large_picture_is_sampled_and_a_start_is_given_as_shown():
    samples = np.random.default_rng(0).integers(1000, 1011, (300, 300, 3), np.uint16)
    samples[-20:] += 2000
    assert segment(samples, 2).centers.tolist() == [[1005] * 3, [3005] * 3]
    assert segment(samples, 2, init="white, black").centers[:, 0].tolist() == [3005, 1005]


def test_the_table_and_the_record_have_the_units_of_the_file(cli):
    Image.fromarray(stripes([1000, 1400], 1)).save("a.tif")
    [record] = cli("segment", "a.tif", "-k", 2, "--table", "--json", "-o", "b.png").records
    assert record["centers"] == [[1000] * 3, [1400] * 3]
    assert (
        Path("b-centers.csv")
        .read_text("utf-8")
        .splitlines()[1]
        .startswith("1,#3e3e3e,1000,1000,1000,")
    )
    floats = Image.fromarray(np.float32([[0.0201, 0.0205]]))
    assert segment(floats, 2).centers[:, 0] == pytest.approx([0.0201, 0.0205], abs=1e-5)


def test_a_dark_picture_stays_dark_if_it_shows_that_it_uses_all_bits():
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tagged = io.BytesIO()
    tifffile.imwrite(tagged, np.full((2, 2, 3), 2571, np.uint16), photometric="rgb", iccprofile=icc)
    for image in (tagged.getvalue(), np.full((2, 2), 2570, np.uint16), b"P2 1 1 25500 1000"):
        assert read_picture(image).frames.max() == 10


def test_two_pictures_are_compared_on_one_scale():
    samples = np.uint16([[4000, 4095]])
    assert compare(samples, samples + 1).differences[0].psnr > 70


@pytest.mark.parametrize("channels", [1, 3])
def test_deep_samples_are_turned_upright(channels):
    samples, buffer = stripes([1000, 2000], channels), io.BytesIO()
    tifffile.imwrite(buffer, samples, extratags=[(274, "H", 1, 6)])
    exif = Image.Exif()
    exif[274] = 6
    content = stored(samples, "png")
    tagged = content[:-12] + png.chunk(b"eXIf", exif.tobytes()[6:]) + content[-12:]
    for image in (buffer.getvalue(), tagged):
        upright = read_picture(image).samples[0, ..., :channels].squeeze()
        np.testing.assert_array_equal(upright, np.rot90(samples, -1))
