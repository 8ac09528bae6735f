"""Turn a palette and frames of indices into a file, or say why the format cannot hold them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from quantize._typing import Array
from quantize.errors import OutputError
from quantize.image.color.profile import ColorProfile
from quantize.image.encoding.gif import encode_gif
from quantize.image.encoding.pillow_formats import encode_with_pillow
from quantize.image.encoding.png import Coding, encode_png
from quantize.image.encoding.webp import encode_webp
from quantize.image.picture import Display
from quantize.support.formats import WRITABLE


class Format(NamedTuple):
    """How a format is written, and what it has a place for."""

    encode: Callable[[Array, Array, Display, Coding], bytes]
    holds: set[Literal["alpha", "animation", "pages", "icc", "color chunks"]]


def _pillow(file_format: str, **options: object) -> Callable[..., bytes]:
    return partial(encode_with_pillow, file_format, **options)  # type: ignore[arg-type]


# A new format needs a line here, and its suffix in support/formats.py. The lossy ones keep chroma
# at full size, since a palette picture is made of sharp edges between colours.
FORMATS = {
    "png": Format(encode_png, {"alpha", "animation", "icc", "color chunks"}),
    "gif": Format(encode_gif, {"alpha", "animation"}),
    "webp": Format(encode_webp, {"alpha", "animation", "icc"}),
    "tiff": Format(
        _pillow("tiff", indexed=True, compression="tiff_adobe_deflate"), {"alpha", "pages", "icc"}
    ),
    "bmp": Format(_pillow("bmp", indexed=True), set()),
    "jpeg": Format(_pillow("jpeg", quality=95, subsampling=0), {"icc"}),
    "avif": Format(_pillow("avif", quality=95, subsampling="4:4:4"), {"alpha", "icc"}),
}


def encode(
    palette: Array, frames: Array, display: Display, file_format: str, coding: Coding | None = None
) -> bytes:
    """The content of the file. Where it has no place for the profile, colours become sRGB."""
    check_fits(palette, len(frames), display, file_format)
    write, holds = FORMATS[file_format]
    if not ("color chunks" in holds or ("icc" in holds and display.profile.is_icc)):
        palette = display.profile.to_srgb(palette)
        display = replace(display, profile=ColorProfile())
    return write(palette, frames, display, coding or Coding())


def check_fits(palette: Array, count: int, display: Display, file_format: str) -> None:
    name = file_format.upper()
    if file_format not in FORMATS:
        raise OutputError(f"cannot write {name}; choose from {', '.join(WRITABLE)}")
    holds = FORMATS[file_format].holds
    if display.animation and "animation" not in holds:
        raise OutputError(f"{name} cannot hold {count} frames; write .png, .gif or .webp")
    if count > 1 and not display.animation and "pages" not in holds:
        raise OutputError(f"{name} cannot hold {count} pages; write .tif")
    if (palette[:, 3:] < 255).any() and "alpha" not in holds:
        raise OutputError(f"{name} cannot hold transparency; write .png or .webp")
