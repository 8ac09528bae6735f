"""Read where a product's own flags leave pixels out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import Grid, Window
from quantize.raster.geometry.shapes import Shapes
from quantize.raster.geometry.vectors import Vectors
from quantize.raster.io.blocks import SharedBlocks
from quantize.raster.products.product import Product
from quantize.raster.products.sensors import CLOUDS, FILL, Flag
from quantize.raster.scenes.bands import Band
from quantize.raster.scenes.chip import kernel_dtype
from quantize.raster.scenes.reader import Reader, placement
from quantize.raster.scenes.sources import list_bands
from quantize.support.phrases import phrase


@dataclass(frozen=True, eq=False)
class QualityMask:
    """The flags that count, in the bands of a raster or as outlines."""

    source: tuple[Band, ...] | Vectors
    flags: tuple[Flag, ...]

    def open(self, grid: Grid, blocks: SharedBlocks) -> "FlagReader | OutlineReader":
        if isinstance(self.source, Vectors):
            return OutlineReader(self.source, self.flags, grid)
        return FlagReader(self.source, self.flags, grid, blocks)


class FlagReader:
    def __init__(
        self, bands: tuple[Band, ...], flags: tuple[Flag, ...], grid: Grid, blocks: SharedBlocks
    ) -> None:
        self._flags, self._count = flags, len(bands)
        self._reader = Reader(list(bands), grid, blocks, are_classes=True)
        is_direct = placement(bands[0].source.grid, grid)
        self._dtype = kernel_dtype([bands[0].dtype, np.uint8 if is_direct else np.float32])

    def keeps(self, window: Window) -> dict[str, Array]:
        """By cause. A pixel is put down to its first cause only, so that their counts add up."""
        planes = np.empty((self._count, *window.shape), self._dtype)
        self._reader.read(window, planes)
        if planes.dtype.kind == "f":
            planes = np.nan_to_num(planes).astype(np.int32)
        kept, clear = {}, np.ones(window.shape, bool)
        for flag in self._flags:
            plane = planes[flag.band - 1]
            flagged = plane & sum(1 << bit for bit in flag.bits) != 0
            for value in flag.values:
                flagged |= plane == value
            kept[flag.cause] = ~(flagged & clear)
            clear &= ~flagged
        return kept

    def close(self) -> None:
        self._reader.close()


class OutlineReader:
    def __init__(self, outlines: Vectors, flags: tuple[Flag, ...], grid: Grid) -> None:
        self._shapes = Shapes.on(grid, outlines, [])
        causes = np.array(["", *(each["cause"] for each in outlines.properties)])
        self._kept = {flag.cause: causes != flag.cause for flag in flags}

    def keeps(self, window: Window) -> dict[str, Array]:
        burned = self._shapes.burned(window)
        return {cause: kept[burned] for cause, kept in self._kept.items()}

    def close(self) -> None:
        """It holds no file open."""


def quality_masks(
    products: Iterable[Product], keep_clouds: bool, notes: list[str]
) -> tuple[QualityMask, ...]:
    masks = []
    for product in products:
        names = {"name": product.identifier, "flags": product.quality_name}
        if quality := product.quality:
            flags = tuple(f for f in quality.flags if not (keep_clouds and f.cause in CLOUDS))
            masks += [QualityMask(_opened(quality.source, flags), flags)] if flags else []
        elif not keep_clouds:
            if product.needs_quality and product.is_whole:
                raise InputError(
                    "{name} lacks its {flags} file, which marks the clouds; add it, or use "
                    "--keep-clouds".format(**names)
                )
            notes.append(phrase("{name} has no {flags} file, so clouds are kept.", **names))
    return tuple(masks)


def _opened(source: str | Vectors, flags: tuple[Flag, ...]) -> tuple[Band, ...] | Vectors:
    if isinstance(source, Vectors):
        return source
    bands = list_bands(source, [], as_stored=True)
    if len(bands) < (needed := max(flag.band for flag in flags)):
        raise InputError(f"{source} has too few bands to be the product's cloud mask")
    # Fill is both a flag and the nodata value, and resampling must keep it.
    return tuple(replace(band, nodata=None) for band in bands[:needed])


def describe_clouds(removed: Mapping[str, int], pixels: int) -> list[str]:
    """How much cloud, cirrus and shadow took of a scene of so many pixels, or of each date."""
    notes: list[str] = []
    for date, scene in (
        ("", phrase("the scene")),
        (" (before)", phrase("the first date")),
        (" (after)", phrase("the second date")),
    ):
        if hidden := sum(removed.get(cause + date, 0) for cause in CLOUDS):
            notes.append(
                phrase(
                    "Cloud, cirrus and shadow cover {share:.1%} of {scene} and are left out; "
                    "--keep-clouds keeps them.",
                    share=hidden / max(hidden, pixels - removed.get(FILL + date, 0)),
                    scene=scene,
                )
            )
    return notes
