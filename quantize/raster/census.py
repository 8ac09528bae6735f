"""Add up what each class covers, a window at a time."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from quantize.kernels.bands import add_up_bands
from quantize.kernels.native import Array
from quantize.raster.areas import Areas
from quantize.raster.class_map import thumbnail_step
from quantize.raster.grid import Window
from quantize.raster.scene import Piece, Scene

STRETCH_PERCENTILES, STRETCH_PIXELS = (2, 98), 50_000


@dataclass(frozen=True, eq=False)
class Count:
    """One window's share. Row 0 of each array is nodata."""

    window: Window
    pixels: Array
    hectares: Array
    moments: Array  # (classes + 1, bands, 2): sums and squares, around the origins
    removed: Counter[str]
    glimpse: Array  # the window's part of the thumbnail, in the shown bands; NaN for nodata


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
        step = thumbnail_step(self.scene.grid)
        shown = tuple(slice(-side.start % step, None, step) for side in window)
        glimpse = np.where(
            piece.valid[shown], piece.raw[:, *shown][shown_bands(self.scene)], np.float32("nan")
        )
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
        self._step = thumbnail_step(self.taker.scene.grid)
        shape = (-(-side // self._step) for side in self.taker.scene.grid.whole.shape)
        self._glimpse = np.full((3, *shape), np.nan, np.float32)

    def add(self, count: Count) -> None:
        self.pixels, self.hectares = self.pixels + count.pixels, self.hectares + count.hectares
        self.moments = self.moments + count.moments
        self.removed.update(count.removed)
        self._glimpse[
            :, *(slice(-(-s.start // self._step), -(-s.stop // self._step)) for s in count.window)
        ] = count.glimpse

    def class_hectares(self) -> Array | None:
        return self.hectares[1:] if self.taker.areas else None

    def means_and_spreads(self) -> tuple[Array, Array]:
        """In the bands' own units; NaN for a class without pixels."""
        with np.errstate(invalid="ignore"):
            means, squares = np.moveaxis(self.moments[1:] / self.pixels[1:, None, None], 2, 0)
        scales = [abs(band.scale) for band in self.taker.scene.bands]
        spreads = np.sqrt(np.maximum(squares - means**2, 0)) * scales
        return self.taker.scene.measurements(means + self.taker.origins), spreads

    def picture(self) -> Array:
        """The scene as RGBA bytes. All but plain pictures are stretched for contrast."""
        valid = ~np.isnan(self._glimpse[0])
        scene = self.taker.scene
        low, high = np.zeros(3), np.full(3, 255.0)
        if valid.any() and (scene.grid.is_georeferenced or scene.bands[0].dtype != np.uint8):
            places = np.flatnonzero(valid)
            some = self._glimpse.reshape(3, -1)[:, places[:: 1 + len(places) // STRETCH_PIXELS]]
            low, high = np.percentile(some, STRETCH_PERCENTILES, axis=1)
        picture = np.empty((*valid.shape, 4), np.uint8)
        for band, (dark, light) in enumerate(zip(low.tolist(), high.tolist(), strict=True)):
            shades = np.fmin(np.fmax(self._glimpse[band], dark), light) - dark
            picture[..., band] = shades / max(light - dark, 1e-30) * 255 + 0.5
        picture[..., 3] = valid * np.uint8(255)
        return picture

    def describe_removed(self) -> list[str]:
        if not (causes := {name: count for name, count in self.removed.items() if count}):
            return []
        parts = [f"{name}: {count:,}" for name, count in causes.items()]
        if len(causes) > 2 and len(set(causes.values())) == 1:
            parts = [f"each of {len(causes)} bands: {next(iter(causes.values())):,}"]
        return [f"{self.pixels[0]:,} pixels are nodata. Removed by {'; '.join(parts)}."]


def shown_bands(scene: Scene) -> list[int]:
    """Red, green and blue where the names say which they are; otherwise the third to the first."""
    names = [name.casefold() for name in scene.names]
    is_newer = {"b10", "b11", "b8a"} & set(
        names
    ) or "b1" not in names  # Landsat 8 on, or Sentinel-2
    for wanted in (
        ["red", "green", "blue"],
        ["b4", "b3", "b2"] if is_newer else ["b3", "b2", "b1"],
    ):
        if set(wanted) <= set(names):
            return [names.index(name) for name in wanted]
    return [0, 0, 0] if len(names) < 3 else [0, 1, 2] if len(names) == 3 else [2, 1, 0]
