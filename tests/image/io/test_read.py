import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from quantize import InputError, segment
from quantize.image.encoding import png
from quantize.image.io.read import read_picture


def saved(image, file_format, **options):
    buffer = io.BytesIO()
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def tiff(samples, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, samples, **options)
    return buffer.getvalue()


def raw_png(width, height, depth, kind, rows, **chunks):
    parts = {
        "IHDR": struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0),
        **chunks,
        "IDAT": zlib.compress(b"".join(b"\0" + row for row in rows)),
        "IEND": b"",
    }
    return png.SIGNATURE + b"".join(png.chunk(k.encode(), body) for k, body in parts.items())


def pixels(image):
    return read_picture(image).frames[0]


@pytest.mark.parametrize("file_format", ["PNG", "BMP", "TIFF", "WEBP", "JPEG", "AVIF", "GIF"])
def test_formats_are_known_by_content(tmp_path, photo, file_format):
    path = tmp_path / "风景 照片.JPG"
    path.write_bytes(
        saved(photo, file_format, quality=95) if file_format != "TIFF" else tiff(photo)
    )
    assert np.abs(pixels(path) - photo.astype(int)).mean() < 4


def test_heic(photo):
    heif = pytest.importorskip("pillow_heif", reason="the extra `heif` is not installed")
    buffer = io.BytesIO()
    heif.from_pillow(Image.fromarray(photo)).save(buffer, quality=95)
    assert np.abs(pixels(buffer.getvalue()) - photo.astype(int)).mean() < 4


@pytest.mark.parametrize("file_format", ["PNG", "JPEG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied(photo, file_format, orientation):
    tagged = Image.fromarray(photo)
    tagged.getexif()[0x0112] = orientation
    upright = np.asarray(ImageOps.exif_transpose(tagged), int)
    options = {} if file_format == "TIFF" else {"quality": 95}
    content = saved(photo, file_format, exif=tagged.getexif(), **options)
    assert np.abs(pixels(content) - upright).mean() < 4


def test_sixteen_bits_are_scaled(photo):
    deep, grey = photo.astype(np.uint16) * 257, photo[..., [0, 0, 0]]
    planes = np.moveaxis(deep, 2, 0)
    for content, wanted in [
        (saved(deep[..., 0].copy(), "PNG"), grey),
        (tiff(deep[..., 0], byteorder=">"), grey),
        (tiff(~deep[..., 0], photometric="miniswhite"), grey),
        (tiff(deep, photometric="rgb"), photo),
        (tiff(planes, photometric="rgb", planarconfig="separate"), photo),
        (tiff(planes, photometric="rgb", planarconfig="separate", compression="zlib"), photo),
        (tiff(np.float32(photo[..., 0] / 255)), grey),
    ]:
        np.testing.assert_array_equal(pixels(content), wanted)


def test_colour_keys_of_every_depth():
    two_bit = raw_png(4, 1, 2, 0, [bytes([0b00011011])], tRNS=b"\0\2")
    assert pixels(two_bit)[0].tolist() == [
        [0, 0, 0, 255],
        [85] * 3 + [255],
        [170] * 3 + [0],
        [255] * 4,
    ]
    key = struct.pack(">3H", 0x1234, 0, 0)
    deep = raw_png(2, 1, 16, 2, [key + struct.pack(">3H", 0x1235, 0, 0)], tRNS=key)
    assert pixels(deep)[0, :, 3].tolist() == [0, 255]
    deep_grey = raw_png(2, 1, 16, 0, [b"\x12\x34\x12\x35"], tRNS=b"\x12\x34")
    assert pixels(deep_grey)[0, :, 3].tolist() == [0, 255]


def test_premultiplied_and_cmyk():
    premultiplied = tiff(
        np.array([[[50, 0, 100, 128]]], np.uint8), photometric="rgb", extrasamples=[1]
    )
    np.testing.assert_allclose(pixels(premultiplied), [[[100, 0, 199, 128]]], atol=1)
    cyan = saved(Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG")
    assert pixels(cyan)[0, 0].tolist() == [0, 255, 255]


def test_arrays_of_every_kind_agree(photo):
    forms = [photo / 255, np.float32(photo / 255), photo.astype(">u2") * 257, photo.astype(int)]
    forms += [np.asfortranarray(photo), np.dstack([photo, np.full((100, 150), 255, np.uint8)])]
    for form in forms:
        np.testing.assert_array_equal(pixels(form), photo)
    np.testing.assert_array_equal(pixels(photo[::2, ::-1, 1]), photo[::2, ::-1, [1, 1, 1]])


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.full((2, 2), 200.0), "0..1"),
        (np.full((2, 2), np.nan), "NaN"),
        (np.full((2, 2), 999), "uint16"),
        (np.zeros((2, 2, 5), np.uint8), "shape"),
        (np.zeros((0, 2), np.uint8), "shape"),
        (b"", "empty"),
        (b"words", "not a picture"),
        (raw_png(30_000, 20_000, 8, 2, []), "400 megapixels"),
        (raw_png(90_000, 90_000, 8, 2, []), "400 megapixels"),
        ("missing.png", "No such file"),
    ],
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_bad_pictures_are_explained(image, message):
    limit = Image.MAX_IMAGE_PIXELS
    with pytest.raises(InputError, match=message):
        read_picture(image)
    assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize("file_format", ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF"])
def test_a_truncated_file_is_refused(photo, file_format):
    content = saved(photo, file_format)
    with pytest.raises(InputError):
        read_picture(content[: len(content) // 2])


def test_the_profile_travels_but_location_and_camera_tags_do_not(photo):
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tags = Image.Exif()
    tags[0x010F], tags[0x8825] = "Camera maker", {1: "N"}
    result = segment(saved(photo, "JPEG", icc_profile=icc, exif=tags, dpi=(300, 300)), 4)
    for file_format in ("png", "webp", "tiff", "jpeg"):
        shown = Image.open(io.BytesIO(result.to_bytes(file_format)))
        assert shown.info["icc_profile"] == icc
        assert not {0x010F, 0x8825} & set(shown.getexif())
    assert round(Image.open(io.BytesIO(result.to_bytes())).info["dpi"][0]) == 300


def test_gamma_is_carried_to_png_and_applied_for_other_formats():
    result = segment(raw_png(1, 1, 8, 0, [b"\x40"], gAMA=struct.pack(">I", 100_000)), 2)
    assert Image.open(io.BytesIO(result.to_bytes())).info["gamma"] == 1
    assert pixels(result.to_bytes("gif"))[0, 0, 0] == round(255 * (64 / 255) ** (1 / 2.2))


def test_previews_are_not_frames(photo):
    small = Image.fromarray(photo[::2, ::2])
    assert len(read_picture(saved(photo, "MPO", save_all=True, append_images=[small])).frames) == 1
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as writer:
        writer.write(photo)
        writer.write(photo[::2, ::2], subfiletype=1)
    assert len(read_picture(buffer.getvalue()).frames) == 1
    with pytest.raises(InputError, match="2 pages differ in size"):
        read_picture(saved(photo, "TIFF", save_all=True, append_images=[small.copy()]))


def test_a_translucent_frame_over_an_opaque_one_stays_opaque():
    red, veil = Image.new("RGBA", (2, 2), "red"), Image.new("RGBA", (2, 2), (0, 0, 255, 128))
    over = PngImagePlugin.Blend.OP_OVER
    frames = read_picture(saved(red, "PNG", save_all=True, append_images=[veil], blend=over)).frames
    assert frames[1, 0, 0].tolist() == [127, 0, 128]
