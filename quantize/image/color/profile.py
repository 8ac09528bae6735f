"""What a picture's numbers mean as colours, and conversion to sRGB where that cannot be kept."""

import io
import struct
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.errors import InputError
from quantize.image.color.spaces import RGB_TO_XYZ, light_to_srgb, srgb_to_light

# PNG stores gamma and chromaticities in these parts of one, and assumes a display of this gamma.
PNG_UNIT = 100_000
DISPLAY_GAMMA = 2.2
# The matrix with which ICC profiles adapt one white to another.
BRADFORD = np.array([
    [0.8951, 0.2664, -0.1614],
    [-0.7502, 1.7135, 0.0367],
    [0.0389, -0.0685, 1.0296],
])  # fmt: skip
# White, red, green and blue as x, y, by their code in ITU-T H.273.
D65, ILLUMINANT_C = (0.3127, 0.3290), (0.310, 0.316)
P3 = 0.680, 0.320, 0.265, 0.690, 0.150, 0.060
SMPTE_C = *D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070
PRIMARIES = {
    1: (*D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060),  # sRGB
    4: (*ILLUMINANT_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),  # NTSC of 1953
    5: (*D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),  # PAL
    6: SMPTE_C,
    7: SMPTE_C,
    8: (*ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),  # film
    9: (*D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, *P3),  # cinema
    12: (*D65, *P3),  # Display P3
    22: (*D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),  # EBU 3213
}
SRGB_PRIMARIES, SRGB_TRANSFER, UNSPECIFIED = 1, 13, (0, 2)
# Transfer curves by their code. The cameras' curves of television are meant for a screen like sRGB.
LIKE_SRGB = (1, 6, 7, 11, SRGB_TRANSFER, 14, 15)
POWERS = {4: 2.2, 5: 2.8, 8: 1.0}
HDR_TRANSFERS = {16: "PQ", 18: "HLG"}
NARROW_BLACK, NARROW_WHITE = 16, 235


class ColorCodes(NamedTuple):
    """A colour space named by the codes of ITU-T H.273, as in PNG's `cICP` chunk."""

    primaries: int
    transfer: int
    matrix: int = 0
    is_full_range: int = 1

    @classmethod
    def stated(cls, primaries: int, transfer: int, is_full_range: int = 1) -> "ColorCodes":
        """What is unspecified is as in sRGB."""
        primaries = SRGB_PRIMARIES if primaries in UNSPECIFIED else primaries
        transfer = SRGB_TRANSFER if transfer in (*UNSPECIFIED, *LIKE_SRGB) else transfer
        return cls(primaries, transfer, 0, is_full_range)

    @property
    def is_srgb(self) -> bool:
        return self == (SRGB_PRIMARIES, SRGB_TRANSFER, 0, 1)

    def light(self) -> Array:
        """The linear light of each byte. Raises if sRGB cannot stand for these colours."""
        if self.transfer in HDR_TRANSFERS:
            raise InputError(
                f"the picture is HDR ({HDR_TRANSFERS[self.transfer]}), which cannot be converted "
                "to sRGB here; a PNG keeps its colour codes, or export it as SDR first"
            )
        if self.primaries not in PRIMARIES or self.transfer not in (SRGB_TRANSFER, *POWERS):
            raise InputError(
                f"its colour codes (primaries {self.primaries}, transfer {self.transfer}) cannot "
                "be converted to sRGB; a PNG keeps them"
            )
        ends = (0, 255) if self.is_full_range else (NARROW_BLACK, NARROW_WHITE)
        values = np.interp(range(256), ends, (0, 1))
        return values ** POWERS[self.transfer] if self.transfer in POWERS else srgb_to_light(values)


@dataclass(frozen=True)
class ColorProfile:
    """An RGB ICC profile and PNG's colour chunks. With neither, the colours are sRGB."""

    icc: bytes | None = None
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()

    @property
    def is_icc(self) -> bool:
        """Whether the ICC profile decides. Colour codes outrank it."""
        return bool(self.icc) and b"cICP" not in dict(self.png_chunks)

    @property
    def is_stated(self) -> bool:
        """Whether a colour space is named. Some programs add a gamma to whatever they write."""
        return bool(self.icc or {b"cICP", b"sRGB"} & dict(self.png_chunks).keys())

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
    primaries: tuple[float, ...] | None = None
    if b"cICP" in chunks:
        primaries_code, transfer, _, is_full_range = chunks[b"cICP"]
        codes = ColorCodes.stated(primaries_code, transfer, is_full_range)
        curve, primaries = codes.light(), PRIMARIES[codes.primaries]
    else:
        gamma = int.from_bytes(chunks.get(b"gAMA", b""))
        curve = srgb_to_light(
            (np.arange(256) / 255) ** (PNG_UNIT / gamma / DISPLAY_GAMMA if gamma else 1)
        )
        if len(chunks.get(b"cHRM", b"")) == 32:
            primaries = tuple(value / PNG_UNIT for value in struct.unpack(">8I", chunks[b"cHRM"]))
    light = curve.astype(np.float32)[rgb]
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
