import io
import re
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

from quantize import InputError
from quantize.image.containers import gif
from quantize.image.copying.copy import location_removed, without_location
from quantize.image.encoding import png, webp
from quantize.image.io.read import read_picture
from quantize.image.metadata import iptc

SECRET = b"48.85801"
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF><rdf:Description drone:Where="48.85801"
GPano:ProjectionType="equirectangular">
<geo:p>48.85801</geo:p><xmpRights:UsageTerms><rdf:Alt><rdf:li>Ask first</rdf:li>
</rdf:Alt></xmpRights:UsageTerms></rdf:Description></rdf:RDF></x:xmpmeta>"""
IPTC = iptc.dataset((2, 92), SECRET) + iptc.dataset((2, 110), b"Agency")
ICC = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
EXIF, GPS, MAKER_NOTE, COLOR_SPACE = 0x8769, 0x8825, 0x927C, 0xA001


def segment(number, body):
    return bytes([0xFF, number]) + struct.pack(">H", len(body) + 2) + body


def saved(photo, file_format, count=1, **options):
    if file_format == "HEIF":
        pytest.importorskip("pillow_heif", reason="needs the extra `heif`").register_heif_opener()
    first, *others = (Image.fromarray(photo[:48, :64] + np.uint8(9 * n)) for n in range(count))
    buffer = io.BytesIO()
    first.save(buffer, file_format, save_all=bool(others), append_images=others, **options)
    return buffer.getvalue()


def located(photo, file_format, count):
    """A file with a place wherever its format has room for one."""
    exif = Image.Exif()
    exif.update({274: 6, 315: "Ann Lee", 270: SECRET.decode(), GPS: {28: SECRET}})
    exif[EXIF] = {MAKER_NOTE: SECRET, COLOR_SPACE: 1}
    options = {"exif": exif.tobytes(), "xmp": XMP, "icc_profile": ICC, "dpi": (300, 300)}
    options |= {"comment": SECRET + b"\nCopyright Ann Lee", "duration": 40}
    if file_format in ("JPEG", "MPO"):
        named = b"8BIM\x04\x04\x04Name\0" + len(IPTC).to_bytes(4) + IPTC
        options["extra"] = segment(0xED, b"Photoshop 3.0\0" + named) + segment(0xEB, SECRET)
        options["progressive"] = True
    if file_format == "PNG":
        options["pnginfo"] = texts = PngImagePlugin.PngInfo()
        texts.add_itxt(png.XMP_KEYWORD, XMP.decode(), zip=True)
        texts.add_text("Raw profile type iptc", f"\niptc\n{len(IPTC)}\n{IPTC.hex()}")
        texts.add_text("Where", SECRET.decode())
        texts.add(b"prVt", SECRET)
    if file_format == "TIFF":
        exif.update({700: XMP, 33723: IPTC, 65000: SECRET})
        options["tiffinfo"] = dict(exif)
        del options["exif"]
    content = saved(photo, file_format, count, **options)
    if file_format == "GIF":
        content = content[:-1] + gif.XMP + XMP + gif.XMP_END + b"!\xff\x08" + SECRET + b"\0;"
    if file_format == "WEBP":
        content = webp.container([content[12:], webp.chunk(b"what", SECRET)])
    if file_format == "PPM":
        content = content.replace(b"\n", b"\n# " + SECRET + b"\n# (c) Ann Lee\n", 1)
    return content + b"\0\0\0\x10mpvd" + SECRET


@pytest.mark.parametrize(
    ("file_format", "count"),
    [
        *(
            (name, 1)
            for name in ("JPEG", "PNG", "GIF", "WEBP", "TIFF", "AVIF", "HEIF", "BMP", "PPM")
        ),
        *((name, 3) for name in ("MPO", "PNG", "GIF", "WEBP", "TIFF", "AVIF", "HEIF")),
    ],
)
def test_a_copy_shows_the_same_picture_with_its_credit_and_no_place(photo, file_format, count):
    original = located(photo, file_format, count)
    copy = without_location(original)
    before, after = read_picture(original), read_picture(copy)
    np.testing.assert_array_equal(after.frames, before.frames)
    assert after.display == before.display
    assert after.display.tags.credit or file_format == "BMP"
    unpacked = repr(Image.open(io.BytesIO(copy)).info).encode()
    assert SECRET not in copy + unpacked
    assert SECRET.hex().encode() not in copy
    assert without_location(copy) == copy


def test_the_further_pictures_of_a_jpeg_stay_where_its_index_says(photo):
    original = located(photo, "MPO", 3)
    before, after = (Image.open(io.BytesIO(c)) for c in (original, without_location(original)))
    assert after.getexif().get_ifd(EXIF) == {COLOR_SPACE: 1}
    for number in range(3):
        before.seek(number)
        after.seek(number)
        np.testing.assert_array_equal(after, before)


def test_a_gain_map_stays_and_a_video_goes(photo):
    packet = XMP.replace(b"GPano:ProjectionType", b"hdrgm:Version")
    gain_map = Image.new("L", (8, 8), 200)
    gain_map.encoderinfo = {"xmp": packet}
    buffer = io.BytesIO()
    Image.fromarray(photo).save(buffer, "MPO", save_all=True, append_images=[gain_map], xmp=packet)
    copy = without_location(buffer.getvalue() + b"\0\0\0\x18ftypmp42" + SECRET)
    length = int(re.search(rb'Item:Length="(\d+)"', copy)[1])
    assert SECRET not in copy
    assert copy.count(b"hdrgm:Version") == 2
    assert Image.open(io.BytesIO(copy[-length:])).getpixel((0, 0)) == 200
    assert without_location(copy) == copy


def test_an_index_whose_pictures_are_gone_is_dropped(photo):
    original = saved(photo, "MPO", 2)
    copy = without_location(original[: original.index(b"\xff\xd9") + 2])
    assert copy == saved(photo, "JPEG")


@pytest.mark.parametrize(
    "options", [{"bigtiff": True, "byteorder": ">"}, {"tile": (32, 32), "compression": "lzw"}]
)
def test_other_layouts_of_tiff(photo, options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, np.stack([photo, ~photo]), description=SECRET.decode(), **options)
    copy = without_location(buffer.getvalue())
    assert SECRET not in copy
    buffer.seek(0)
    np.testing.assert_array_equal(
        *(tifffile.imread(f, key=[0, 1]) for f in (buffer, io.BytesIO(copy)))
    )


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "PPM"])
def test_a_file_without_tags_is_copied_as_it_is(photo, file_format):
    assert without_location(saved(photo, file_format)) == saved(photo, file_format)


def test_the_record_claims_only_what_is_known(photo):
    plain, noted = saved(photo, "JPEG"), saved(photo, "JPEG", comment="A cup")
    found = [
        location_removed(c, without_location(c)) for c in (located(photo, "JPEG", 1), plain, noted)
    ]
    assert found == [True, False, None]


@pytest.mark.parametrize("file_format", ["MPO", "PNG", "GIF", "WEBP", "TIFF", "AVIF"])
def test_a_damaged_file_is_copied_or_explained(photo, file_format):
    original, rng = located(photo, file_format, 2), np.random.default_rng(0)
    for _ in range(200):
        damaged = np.frombuffer(original, np.uint8).copy()
        damaged[rng.integers(12, 1500, 3)] = rng.integers(256, size=3)
        try:
            assert len(without_location(damaged.tobytes())) <= 2 * len(original)
        except InputError as error:
            assert "--keep-metadata" in str(error)
