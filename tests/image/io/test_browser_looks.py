"""Frames and colour codes, as browsers show them."""

import io
import struct

import numpy as np
import pytest
from PIL import GifImagePlugin, Image, ImageCms

from quantize import InputError, compress, segment
from quantize.image.encoding import png
from quantize.image.io.read import read_picture

KEEP, CLEAR, RESTORE = 1, 2, 3
P3_RED, IN_SRGB = (200, 60, 40), (217, 42, 23)


def gif_of(*parts):
    """A row of four pixels, from the left edge, indices and options of each frame."""
    content = (
        b"GIF89a" + struct.pack("<HHBBB", 4, 1, 0x81, 3, 0) + bytes(np.uint8(range(1, 5)).repeat(3))
    )
    for left, indices, options in parts:
        frame = Image.fromarray(np.uint8([indices]))
        content += b"".join(GifImagePlugin.getdata(frame, (left, 0), duration=50, **options))
    return content + b";"


@pytest.mark.parametrize(
    ("parts", "shown"),
    [
        ([(1, [0, 1], {})], [[0, 1, 2, 0]]),
        ([(0, [0] * 4, {"disposal": CLEAR}), (1, [1], {})], [[1] * 4, [0, 2, 0, 0]]),
        ([(0, [0] * 4, {"disposal": RESTORE}), (1, [1], {})], [[1] * 4, [0, 2, 0, 0]]),
        (
            [(0, [0] * 4, {}), (0, [1, 2], {"disposal": RESTORE, "transparency": 2}), (3, [2], {})],
            [[1] * 4, [2, 1, 1, 1], [1, 1, 1, 3]],
        ),
        (
            [(0, [0], {"disposal": CLEAR}), (1, [1], {}), (3, [2, 2], {})],
            [[1, 0, 0, 0], [0, 2, 0, 0], [0, 2, 0, 3]],
        ),
    ],
)
def test_gif_frames_are_drawn_on_a_clear_canvas(parts, shown):
    content = gif_of(*parts)
    for source in (content, Image.open(io.BytesIO(content)), compress(content).content):
        frames = read_picture(source).frames[:, 0]
        assert (frames[..., 0] * frames[..., 3:].all(axis=2)).tolist() == shown


def with_codes(color, *codes, **options):
    buffer = io.BytesIO()
    Image.new("RGB", (8, 8), color).save(buffer, "PNG", **options)
    header, rest = buffer.getvalue()[:33], buffer.getvalue()[33:]
    return header + png.chunk(b"cICP", bytes(codes)) + rest


def with_nclx(file_format, color, primaries, transfer):
    if file_format == "HEIF":
        pytest.importorskip("pillow_heif", reason="needs the extra `heif`").register_heif_opener()
    buffer = io.BytesIO()
    Image.new("RGB", (64, 64), color).save(buffer, file_format, quality=100)
    before, after = buffer.getvalue().split(b"nclx", 1)
    return before + b"nclx" + struct.pack(">HH", primaries, transfer) + after[4:]


def written(content, file_format):
    shown = Image.open(io.BytesIO(segment(content, 2).to_bytes(file_format)))
    assert "icc_profile" not in shown.info
    return shown.convert("RGB").getpixel((0, 0))


@pytest.mark.parametrize("file_format", ["gif", "webp"])
@pytest.mark.parametrize(
    ("color", "codes", "shown"),
    [
        (P3_RED, (12, 13, 0, 1), IN_SRGB),
        ((55, 55, 55), (1, 8, 0, 1), (128, 128, 128)),
        ((16, 235, 126), (1, 13, 0, 0), (0, 255, 128)),
    ],
)
def test_codes_are_converted_and_outrank_a_profile(color, codes, shown, file_format):
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    content = with_codes(color, *codes, icc_profile=icc)
    assert written(content, file_format) == pytest.approx(shown, abs=1)
    assert b"cICP" + bytes(codes) in compress(content).content


@pytest.mark.parametrize("file_format", ["AVIF", "HEIF"])
def test_nclx_is_converted_or_carried(file_format):
    content = with_nclx(file_format, P3_RED, 12, 13)
    assert written(content, "gif") == pytest.approx(IN_SRGB, abs=4)
    assert b"cICP\x0c\x0d\0\1" in segment(content, 2).to_bytes()
    assert b"cICP" not in segment(with_nclx(file_format, P3_RED, 2, 2), 2).to_bytes()


@pytest.mark.parametrize(
    ("transfer", "name"), [(16, "HDR .PQ"), (18, "HDR .HLG"), (9, "transfer 9")]
)
def test_what_srgb_cannot_show_is_carried_or_refused_by_name(transfer, name):
    for content in (with_codes(P3_RED, 9, transfer, 0, 1), with_nclx("AVIF", P3_RED, 9, transfer)):
        assert b"cICP" + bytes([9, transfer, 0, 1]) in compress(content).content
        for file_format in ("gif", "webp"):
            with pytest.raises(InputError, match=name):
                compress(content, file_format=file_format)
