"""The pixels that the image lab works with."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.image.io.read import LIMIT_HINT, read_picture
from quantize.support.files import PathLike
from quantize.support.limits import MAX_LAB_PIXELS

SAMPLE_BANDS = 5, 4, 3
SHOWN_SIDE = 600


@dataclass(frozen=True, eq=False)
class Pixels:
    """Equal pixels are clustered once, with their count as weight, which gives the same passes."""

    frame: Array

    @classmethod
    def load(cls, path: PathLike | None) -> "Pixels":
        if path is None:
            return cls(_sample())
        try:
            frames = read_picture(path, MAX_LAB_PIXELS).frames
        except InputError as error:  # A lab's limit is fixed.
            raise InputError(str(error).removesuffix(LIMIT_HINT)) from error
        if len(frames) > 1 or not frames[..., 3:].all(axis=3).any():
            raise InputError("the lab needs one visible picture, not several frames or a blank one")
        return cls(frames[0])

    @cached_property
    def points(self) -> Array:
        """R, G and B of each visible pixel."""
        pixels = self.frame.reshape(-1, self.frame.shape[2])
        return pixels if pixels.shape[1] == 3 else pixels[pixels[:, 3] > 0, :3]

    @cached_property
    def distinct(self) -> tuple[Array, Array]:
        """The colours and their counts."""
        keys, counts = np.unique(_packed(self.points), return_counts=True)
        return np.column_stack([keys >> 16, keys >> 8 & 255, keys & 255]).astype(float), counts

    @cached_property
    def shown(self) -> Array:
        step = -(-max(self.frame.shape[:2]) // SHOWN_SIDE)
        return self.frame[::step, ::step]

    def painted(self, labels: Array, centers: Array) -> Array:
        """The shown picture with each colour replaced by its centre, halves rounded up."""
        picture = self.shown.copy()
        picture[..., :3] = np.floor(centers + 0.5).clip(0, 255)[labels[self._places]]
        return picture

    @cached_property
    def _places(self) -> Array:
        known = _packed(self.distinct[0])
        return known.searchsorted(_packed(self.shown)).clip(max=len(known) - 1)


def _packed(colors: Array) -> Array:
    red, green, blue = (colors[..., channel].astype(np.int32) for channel in range(3))
    return red << 16 | green << 8 | blue


def _sample() -> Array:
    from quantize.raster.io.gdal import open_raster

    # A wheel holds the sample beside this file; a checkout holds it in images/.
    here = Path(__file__).resolve()
    path = next(
        p
        for p in (here.parent / "L7_ETMs.tif", here.parents[2] / "images/L7_ETMs.tif")
        if p.exists()
    )
    with open_raster(str(path)) as scene:
        bands = np.ascontiguousarray(scene.read(SAMPLE_BANDS).transpose(1, 2, 0))
    low, high = np.percentile(bands, [1, 99], axis=(0, 1))
    return ((bands - low) / (high - low) * 255).round().clip(0, 255).astype(np.uint8)
