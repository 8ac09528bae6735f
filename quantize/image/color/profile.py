"""What a picture's numbers mean as colours, and conversion to sRGB where that cannot be kept."""

import io
import struct
from dataclasses import dataclass

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.errors import InputError
from quantize.image.color.spaces import RGB_TO_XYZ, light_to_srgb, srgb_to_light

PNG_UNIT = 100_000
DISPLAY_GAMMA = 2.2
BRADFORD = np.array([
    [0.8951, 0.2664, -0.1614],
    [-0.7502, 1.7135, 0.0367],
    [0.0389, -0.0685, 1.0296],
])  # fmt: skip
# White, red, green and blue as x, y, by their code in ITU-T H.273: sRGB, BT.2020, Display P3.
CICP_PRIMARIES = {
    1: (0.3127, 0.3290, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060),
    9: (0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    12: (0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
}


@dataclass(frozen=True)
class ColorProfile:
    """An RGB ICC profile and PNG's colour chunks. With neither, the colours are sRGB."""

    icc: bytes | None = None
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()

    @property
    def is_icc(self) -> bool:
        """Whether the ICC profile decides. Colour codes outrank it."""
        return bool(self.icc) and b"cICP" not in dict(self.png_chunks)

    def to_srgb(self, colors: Array) -> Array:
        """RGB or RGBA bytes, of any shape, as a colour-managed viewer shows them."""
        chunks = dict(self.png_chunks)
        if not self.icc and (not chunks or (b"sRGB" in chunks and b"cICP" not in chunks)):
            return colors
        rgb = np.ascontiguousarray(colors[..., :3]).reshape(1, -1, 3)
        if self.icc and self.is_icc:
            shown = np.asarray(convert_through(Image.fromarray(rgb), self.icc))
        else:
            shown = _apply_png_chunks(rgb, chunks)
        result = colors.copy()
        result[..., :3] = shown.reshape(*colors.shape[:-1], 3)
        return result


def icc_space(icc: bytes | None) -> bytes:
    """The kind of numbers that a profile describes: b"RGB", b"GRAY", b"CMYK" or b""."""
    return (icc or b"")[16:20].strip()


def convert_through(image: Image.Image, icc: bytes) -> Image.Image:
    """An RGB, grey or CMYK image in sRGB."""
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(icc))
        shown = ImageCms.profileToProfile(
            image, source, ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except (OSError, ImageCms.PyCMSError) as error:
        raise InputError(f"the colour profile is damaged: {error}") from error
    assert shown is not None
    return shown


def _apply_png_chunks(rgb: Array, chunks: dict[bytes, bytes]) -> Array:
    values, primaries = np.arange(256) / 255, None
    if b"cICP" in chunks:
        primaries = CICP_PRIMARIES.get(chunks[b"cICP"][0])
    else:
        if gamma := int.from_bytes(chunks.get(b"gAMA", b"")):
            values = values ** (PNG_UNIT / gamma / DISPLAY_GAMMA)
        if len(chunks.get(b"cHRM", b"")) == 32:
            primaries = tuple(value / PNG_UNIT for value in struct.unpack(">8I", chunks[b"cHRM"]))
    light = srgb_to_light(values).astype(np.float32)[rgb]
    if primaries and all(primaries):
        light = light @ _primaries_to_srgb(primaries).T.astype(np.float32)
    return np.rint(light_to_srgb(light) * 255).astype(np.uint8)


def _primaries_to_srgb(primaries: tuple[float, ...]) -> Array:
    x, y = np.reshape(primaries, (4, 2)).T
    xyz = np.stack([x / y, np.ones(4), (1 - x - y) / y])
    white, columns = xyz[:, 0], xyz[:, 1:]
    gains = (BRADFORD @ RGB_TO_XYZ.sum(axis=1)) / (BRADFORD @ white)
    adapt = np.linalg.inv(BRADFORD) @ np.diag(gains) @ BRADFORD
    to_xyz = columns * (np.linalg.pinv(columns) @ white)
    return np.linalg.inv(RGB_TO_XYZ) @ adapt @ to_xyz
