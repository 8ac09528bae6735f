"""Add up what each class covers, a window at a time."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from quantize._typing import Array
from quantize.kernels.bands import add_up_bands
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Window
from quantize.raster.maps.quicklook import Glimpse, glimpse_of
from quantize.raster.scenes.block import Piece
from quantize.raster.scenes.scene import Scene
from quantize.support.phrases import phrase


@dataclass(frozen=True, eq=False)
class Count:
    """One window's share. Row 0 of each array is nodata."""

    window: Window
    pixels: Array
    hectares: Array
    moments: Array  # (classes + 1, bands, 2): sums and squares, around the origins
    removed: Counter[str]
    glimpse: Array


@dataclass(frozen=True, eq=False)
class CensusTaker:
    """Counts windows. It holds nothing that changes, so any thread or worker can use it."""

    scene: Scene
    classes: int
    areas: Areas | None
    origins: Array | None = None  # near each band's stored values; None skips their moments

    def count(self, window: Window, piece: Piece, labels: Array) -> Count:
        flat = np.ascontiguousarray(labels).reshape(-1)
        pixels = np.zeros(self.classes + 1, np.int64)
        moments = np.zeros((self.classes + 1, 0 if self.origins is None else len(piece.raw), 2))
        origins = np.empty(0) if self.origins is None else self.origins
        add_up_bands(
            piece.raw.reshape(len(piece.raw), -1)[: len(origins)], flat, origins, pixels, moments
        )
        hectares = self.areas.by_label(window, flat, pixels) if self.areas else pixels * 0.0
        glimpse = glimpse_of(self.scene, window, piece)
        return Count(window, pixels, hectares, moments, piece.removed(), glimpse)


@dataclass(eq=False)
class Census:
    """The running totals."""

    taker: CensusTaker
    pixels: Array = field(default_factory=lambda: np.zeros(1, np.int64))
    hectares: Array = field(default_factory=lambda: np.zeros(1))
    moments: Array = field(default_factory=lambda: np.zeros(1))
    removed: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.glimpse = Glimpse(self.taker.scene)

    def add(self, count: Count) -> None:
        self.pixels, self.hectares = self.pixels + count.pixels, self.hectares + count.hectares
        self.moments = self.moments + count.moments
        self.removed.update(count.removed)
        self.glimpse.add(count.window, count.glimpse)

    def class_hectares(self) -> Array | None:
        return self.hectares[1:] if self.taker.areas else None

    def means_and_spreads(self) -> tuple[Array, Array]:
        """In the bands' own units; NaN for a class without pixels."""
        with np.errstate(invalid="ignore"):
            means, squares = np.moveaxis(self.moments[1:] / self.pixels[1:, None, None], 2, 0)
        spreads = np.sqrt(np.maximum(squares - means**2, 0)) * np.abs(self.taker.scene.scales)
        return self.taker.scene.measurements(means + self.taker.origins), spreads

    def describe_removed(self) -> list[str]:
        if not (causes := {name: count for name, count in self.removed.items() if count}):
            return []
        listed: str = "; ".join(f"{name}: {count:,}" for name, count in causes.items())
        if len(causes) > 2 and len(set(causes.values())) == 1:
            each = max(causes.values())
            listed = phrase("each of {bands} bands: {count:,}", bands=len(causes), count=each)
        return [
            phrase(
                "{count:,} pixels are nodata. Removed by {causes}.",
                count=self.pixels[0],
                causes=listed,
            )
        ]
