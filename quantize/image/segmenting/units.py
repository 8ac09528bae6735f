"""The real size of a pixel."""

import re
import unicodedata
from dataclasses import dataclass

from quantize.errors import OptionError

MILLIMETRES = {"nm": 1e-6, "um": 1e-3, "μm": 1e-3, "mm": 1, "cm": 10, "m": 1000, "in": 25.4}
NUMBER = r"(?:\d{1,9}(?:\.\d{0,15})?|\.\d{1,15})"
SIZE = re.compile(rf"({NUMBER}(?:[x×]{NUMBER}){{0,2}})([dp]pi|{'|'.join(MILLIMETRES)})")


@dataclass(frozen=True)
class PixelSize:
    """In millimetres: from page to page, down, and across."""

    spacing: tuple[float, float, float]

    @classmethod
    def parse(cls, text: str) -> "PixelSize":
        """From "0.1mm", "300dpi", or "0.5x0.5x2um" for x, y and z. What is left out is like x."""
        match = SIZE.fullmatch("".join(unicodedata.normalize("NFKC", str(text)).lower().split()))
        numbers = [float(each) for each in re.split("[x×]", match[1])] if match else [0]
        if not match or not all(numbers):
            raise OptionError(
                f"{text!r} is no pixel size; write it like 0.1mm, 300dpi or 0.5x0.5x2um"
            )
        unit = MILLIMETRES.get(match[2])
        sizes = [each * unit if unit else MILLIMETRES["in"] / each for each in numbers]
        x, y, z = sizes + sizes[:1] * (3 - len(sizes))
        return cls((z, y, x))

    def measure(self, pixels: int, pages: int) -> dict[str, float]:
        """The area of so many pixels or, in a stack, their volume, under the name of its unit."""
        z, y, x = self.spacing
        unit, size = ("mm2", y * x) if pages == 1 else ("mm3", z * y * x)
        return {unit: float(f"{pixels * size:.7g}")}
