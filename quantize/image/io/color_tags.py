"""The one reader of colour tags: ICC profiles, PNG's chunks, and `nclx` in AVIF and HEIC."""

import io
import struct
from typing import Any

import numpy as np
from PIL import Image

from quantize.image.color.profile import PNG_UNIT, ColorCodes, ColorProfile, icc_space
from quantize.image.containers import heif
from quantize.image.encoding.png import read_chunks

# The codes, and the brightness that an HDR picture was made for.
CODE_CHUNKS = (b"cICP", b"mDCV", b"cLLI")


def profile_of(image: Any, content: bytes) -> ColorProfile:
    """Codes outrank an ICC profile in a PNG, and yield to it in an AVIF or HEIC."""
    info = image.info
    icc = info.get("icc_profile")
    chunks = {}
    if image.format == "PNG":
        chunks = _png_codes(content)
    elif image.format in ("AVIF", "HEIF") and not icc:
        codes = _nclx(info, content)
        chunks = {b"cICP": bytes(codes)} if codes and not codes.is_srgb else {}
    is_grey = Image.getmodebase(image.mode) == "L" and image.mode != "P"
    if icc_space(icc) == b"RGB" and not is_grey and image.mode != "CMYK":
        return ColorProfile(icc, tuple(chunks.items()))
    if "srgb" in info:
        chunks[b"sRGB"] = bytes([info["srgb"]])
    elif not (is_grey and icc_space(icc) == b"GRAY"):
        for kind, name in ((b"gAMA", "gamma"), (b"cHRM", "chromaticity")):
            if name in info:
                chunks[kind] = np.rint(np.ravel(info[name]) * PNG_UNIT).astype(">u4").tobytes()
    return ColorProfile(None, tuple(chunks.items()))


def _png_codes(content: bytes) -> dict[bytes, bytes]:
    """A PNG holds RGB, so browsers ignore codes that name a matrix."""
    found = read_chunks(io.BytesIO(content), b"IDAT")
    chunks = {kind: body for kind, body in found if kind in CODE_CHUNKS}
    codes = chunks.get(b"cICP", b"")
    return chunks if len(codes) == len(ColorCodes._fields) and not ColorCodes(*codes).matrix else {}


def _nclx(info: dict[str, Any], content: bytes) -> ColorCodes | None:
    """The decoder has undone the matrix and the range already."""
    for box in heif.primary_properties(content):
        if box.kind == b"colr" and content.startswith(b"nclx", box.body):
            primaries, transfer = struct.unpack_from(">HH", content, box.body + 4)
            return ColorCodes.stated(primaries, transfer)
    if known := info.get("nclx_profile"):  # An image that pillow-heif has loaded has no file.
        return ColorCodes.stated(known["color_primaries"], known["transfer_characteristics"])
    return None
