"""Copy a PNG or APNG."""

import io
import zlib
from contextlib import suppress

from quantize.image.copying import allowed
from quantize.image.encoding import png
from quantize.image.io.tags import raw_profile
from quantize.image.metadata import mark
from quantize.image.metadata.credit import decoded, keyword_field

WHOLE = {
    *(b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT"),
    *(b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"cICP", b"mDCV", b"cLLI", b"sBIT", b"bKGD", b"pHYs"),
    *(b"npTc", b"npLb", b"npOl"),  # how Android stretches a compiled nine-patch
    mark.CHUNK,
}
RAW_PROFILES: dict[str, allowed.Filter] = {
    "exif": allowed.allowed_exif,
    "APP1": allowed.allowed_exif,
    "xmp": allowed.allowed_xmp,
    "iptc": allowed.allowed_resources,
    "8bim": allowed.allowed_resources,
}
MOST_TEXT_BYTES = 1 << 24


def copy_png(content: bytes) -> bytes:
    parts = [png.SIGNATURE]
    for kind, body in png.read_chunks(io.BytesIO(content)):
        if kind in WHOLE:
            parts.append(png.chunk(kind, body))
        elif kind == b"eXIf" and (exif := allowed.allowed_exif(body)):
            parts.append(png.chunk(kind, exif))
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            with suppress(zlib.error):
                parts.append(_allowed_text(kind, body))
    return b"".join([*parts, png.chunk(b"IEND", b"")])


def _allowed_text(kind: bytes, body: bytes) -> bytes:
    name, _, text = body.partition(b"\0")
    keyword = name.decode("latin-1")
    if keyword_field(keyword):
        return png.chunk(kind, body)
    is_packed = kind == b"zTXt" or (kind == b"iTXt" and text[:1] == b"\1")
    text = text[2:].split(b"\0", 2)[-1] if kind == b"iTXt" else text[is_packed:]
    if is_packed:
        text = zlib.decompressobj().decompress(text, MOST_TEXT_BYTES)
    if keyword == png.XMP_KEYWORD and (packet := allowed.allowed_xmp(text)):
        return png.chunk(b"iTXt", name + bytes(5) + packet)
    if keyword.lower() == "comment" and (comment := allowed.allowed_comment(text)):
        return png.text_chunk(keyword, decoded(comment))
    profile = keyword.removeprefix("Raw profile type ")
    if profile in RAW_PROFILES and (kept := RAW_PROFILES[profile](raw_profile(decoded(text)))):
        return png.text_chunk(keyword, f"\n{profile}\n{len(kept):8}\n{kept.hex()}\n")
    return b""
