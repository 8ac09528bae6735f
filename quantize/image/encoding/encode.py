"""Turn a palette and frames of indices into a file, or say why the format cannot hold them."""

import io
from dataclasses import replace
from typing import Any

from PIL import Image

from quantize._typing import Array
from quantize.errors import OutputError
from quantize.image.color.profile import ColorProfile
from quantize.image.encoding.gif import encode_gif
from quantize.image.encoding.png import Coding, encode_png
from quantize.image.encoding.webp import encode_webp
from quantize.image.picture import Display
from quantize.support.formats import WRITABLE

HOLDS_ICC = ("png", "webp", "tiff", "jpeg", "avif")
HOLDS_ALPHA = ("png", "webp", "tiff", "gif", "avif")
HOLDS_ANIMATION = ("png", "webp", "gif")
PILLOW_OPTIONS: dict[str, dict[str, Any]] = {
    "jpeg": {"quality": 95, "subsampling": 0},
    "avif": {"quality": 95, "subsampling": "4:4:4"},
    "tiff": {"compression": "tiff_adobe_deflate"},
}


def encode(
    palette: Array, frames: Array, display: Display, file_format: str, coding: Coding | None = None
) -> bytes:
    """The content of the file."""
    coding = coding or Coding()
    check_fits(palette, len(frames), display, file_format)
    if file_format == "png":
        return encode_png(palette, frames, display, coding)
    if not (display.profile.icc and file_format in HOLDS_ICC):
        palette = display.profile.to_srgb(palette)
        display = replace(display, profile=ColorProfile())
    if file_format == "gif":
        return encode_gif(palette, frames, display)
    if file_format == "webp":
        return encode_webp(palette, frames, display, coding.level)
    return _encode_with_pillow(palette, frames, display, file_format)


def pillow_image(palette: Array, indices: Array) -> Image.Image:
    """Mode P up to 256 colours, otherwise RGB or RGBA."""
    if len(palette) > 256:
        return Image.fromarray(palette[indices])
    image = Image.fromarray(indices.copy())
    image.putpalette(palette.tobytes(), "RGBA"[: palette.shape[1]])
    return image


def check_fits(palette: Array, count: int, display: Display, file_format: str) -> None:
    name = file_format.upper()
    if file_format not in WRITABLE.values():
        raise OutputError(f"cannot write {name}; choose from {', '.join(WRITABLE)}")
    if display.animation and file_format not in HOLDS_ANIMATION:
        raise OutputError(f"{name} cannot hold {count} frames; write .png, .gif or .webp")
    if count > 1 and not display.animation and file_format != "tiff":
        raise OutputError(f"{name} cannot hold {count} pages; write .tif")
    if (palette[:, 3:] < 255).any() and file_format not in HOLDS_ALPHA:
        raise OutputError(f"{name} cannot hold transparency; write .png or .webp")


def _encode_with_pillow(palette: Array, frames: Array, display: Display, file_format: str) -> bytes:
    is_opaque = bool((palette[:, 3:] == 255).all())
    first, *others = (
        pillow_image(palette[:, :3], frame)
        if is_opaque and file_format in ("bmp", "tiff")
        else Image.fromarray(palette[:, : 3 if is_opaque else 4][frame])
        for frame in frames
    )
    optional = {"icc_profile": display.profile.icc, "dpi": display.dpi, "append_images": others}
    options = PILLOW_OPTIONS.get(file_format, {}) | {k: v for k, v in optional.items() if v}
    buffer = io.BytesIO()
    try:
        first.save(buffer, file_format, save_all=bool(others), **options)
    except (OSError, ValueError) as error:
        raise OutputError(f"cannot write {file_format.upper()}: {error}") from error
    return buffer.getvalue()
