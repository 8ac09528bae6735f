"""Write the formats that need nothing but Pillow's own `save`."""

import io
from typing import Any

from PIL import Image, TiffImagePlugin

from quantize._typing import Array
from quantize.errors import OutputError
from quantize.image.encoding.png import Coding
from quantize.image.metadata.credit import Credit, with_credit
from quantize.image.picture import Display


def encode_with_pillow(
    file_format: str,
    palette: Array,
    frames: Array,
    display: Display,
    coding: Coding,
    *,
    indexed: bool = False,
    **options: Any,
) -> bytes:
    """With `indexed`, an opaque picture is stored with its palette. `options` go to Pillow."""
    is_opaque = bool((palette[:, 3:] == 255).all())
    first, *others = (
        pillow_image(palette[:, :3], frame)
        if is_opaque and indexed
        else Image.fromarray(palette[:, : 3 if is_opaque else 4][frame])
        for frame in frames
    )
    exif, xmp = display.tags.exif_and_xmp()
    optional: dict[str, Any] = {
        "icc_profile": display.profile.icc,
        "dpi": display.dpi,
        "append_images": others,
        "exif": exif and b"Exif\0\0" + exif,
        "xmp": xmp,
    }
    if file_format == "tiff":  # It holds XMP as a tag, and libtiff cannot write a camera's EXIF.
        optional |= {"exif": None, "tiffinfo": _tiff_tags(display.tags.credit)}
    options |= {name: value for name, value in optional.items() if value}
    buffer = io.BytesIO()
    try:
        first.save(buffer, file_format, save_all=bool(others), **options)
    except (OSError, ValueError) as error:
        raise OutputError(f"cannot write {file_format.upper()}: {error}") from error
    return buffer.getvalue()


def _tiff_tags(credit: Credit) -> dict[int, Any]:
    exif, xmp = with_credit(b"", b"", credit)
    tags = Image.Exif()
    tags.load(exif)
    return dict(tags) | ({TiffImagePlugin.XMP: xmp} if xmp else {})


def pillow_image(palette: Array, indices: Array) -> Image.Image:
    """Mode P up to 256 colours, otherwise RGB or RGBA."""
    if len(palette) > 256:
        return Image.fromarray(palette[indices])
    image = Image.fromarray(indices.copy())
    image.putpalette(palette.tobytes(), "RGBA"[: palette.shape[1]])
    return image
