import io

import pytest
from PIL import Image, PngImagePlugin

from quantize import compress
from quantize.image.io.read import read_picture
from quantize.image.metadata import iptc

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF><rdf:Description geo:lat="48.858">
<dc:creator><rdf:Seq><rdf:li>李明</rdf:li></rdf:Seq></dc:creator>
<xapRights:UsageTerms><rdf:Alt><rdf:li>Ask &amp; credit</rdf:li></rdf:Alt></xapRights:UsageTerms>
<cc:license rdf:resource="https://example.org/terms"/></rdf:Description></rdf:RDF></x:xmpmeta>"""
FROM_XMP = {"Author": "李明", "License": "Ask & credit", "License URL": "https://example.org/terms"}
PLAIN = {"Author": "Ann Lee", "Copyright": "Example Studio"}


def tagged(photo, source):
    exif, texts, buffer = Image.Exif(), PngImagePlugin.PngInfo(), io.BytesIO()
    exif.update({315: "Ann Lee", 33432: "Example Studio", 270: "At 48.858"})
    for keyword, text in {**PLAIN, "Place": "48.858"}.items():
        texts.add_text(keyword, text)
    block = iptc.dataset((2, 80), b"Ann Lee") + iptc.dataset((2, 116), b"Example Studio")
    resource = b"Photoshop 3.0\0" + iptc.as_resource(block + iptc.dataset((2, 90), b"48.858"))
    file_format, options, credit = {
        "text": ("PNG", {"pnginfo": texts}, PLAIN),
        "exif": ("JPEG", {"exif": exif}, PLAIN),
        "tiff": ("TIFF", {"exif": exif}, PLAIN),
        "tiff iptc": ("TIFF", {"tiffinfo": {33723: block}}, PLAIN),
        "xmp": ("WEBP", {"xmp": XMP.encode()}, FROM_XMP),
        "iptc": (
            "JPEG",
            {"extra": b"\xff\xed" + (len(resource) + 2).to_bytes(2) + resource},
            PLAIN,
        ),
        "comment": ("GIF", {"comment": "© Ann Lee\nAt 48.858"}, {"Copyright": "© Ann Lee"}),
    }[source]
    Image.fromarray(photo[:32, :32]).save(buffer, file_format, **options)
    return buffer.getvalue(), credit


@pytest.mark.parametrize("file_format", ["png", "gif", "webp"])
@pytest.mark.parametrize("source", ["text", "exif", "tiff", "tiff iptc", "xmp", "iptc", "comment"])
def test_credit_reaches_every_format_and_nothing_else_does(photo, source, file_format):
    original, credit = tagged(photo, source)
    content = compress(original, file_format=file_format).content
    assert dict(read_picture(content).display.tags.credit) == credit
    assert b"48.858" not in content
    assert compress(content, file_format=file_format).display.tags.credit == tuple(credit.items())
    whole = compress(original, file_format=file_format, keep_metadata=True).content
    assert dict(read_picture(whole).display.tags.credit) == credit


def test_credit_lies_where_other_programs_look_and_is_short(photo):
    original, _ = tagged(photo, "exif")
    result = compress(original)
    png, gif, webp = (Image.open(io.BytesIO(result.to_bytes(f))) for f in ("png", "gif", "webp"))
    assert png.text == PLAIN
    assert gif.info["comment"] == b"Author: Ann Lee\nCopyright: Example Studio"
    assert dict(webp.getexif()) == {315: "Ann Lee", 33432: "Example Studio"}
    assert len(webp.info["exif"]) < 70


@pytest.mark.parametrize("file_format", ["png", "webp", "tiff", "jpeg", "avif"])
@pytest.mark.parametrize("keep_metadata", [False, True])
def test_a_name_with_accents_survives_beside_camera_tags(photo, file_format, keep_metadata):
    exif, buffer = Image.Exif(), io.BytesIO()
    exif.update({315: "Zoë".encode(), 33432: "Studio", 0x8825: {1: "N"}})
    Image.fromarray(photo[:32, :32]).save(buffer, "JPEG", exif=exif)
    content = compress(buffer.getvalue(), keep_metadata=keep_metadata).to_bytes(file_format)
    assert dict(read_picture(content).display.tags.credit) == {
        "Author": "Zoë",
        "Copyright": "Studio",
    }
