"""The area of each class, and the mean and spread of its bands, added up a window at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.kernels.bands import add_up_bands
from quantize.kernels.jit.loader import aligned_zeros
from quantize.kernels.simd import LANES
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Window
from quantize.raster.maps.quicklook import Quicklook, quicklook_part
from quantize.raster.scenes.chip import Chip
from quantize.raster.scenes.quality import describe_clouds
from quantize.raster.scenes.scene import Scene
from quantize.running.parallel import ordered_map, spans
from quantize.support.phrases import phrase

SUMS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class WindowCounts:
    """One window's share of the statistics. Row 0 of each array is nodata."""

    window: Window
    pixels: Array
    hectares: Array
    moments: Array  # (classes + 1, bands, 2): sums and squares, around the origins
    removed: Counter[str]
    quicklook: Array


@dataclass(frozen=True, eq=False)
class WindowCounter:
    """Counts windows. It holds no totals, so any thread or worker can use it."""

    scene: Scene
    classes: int
    areas: Areas | None
    origins: Array | None = None  # near each band's stored values; None skips their moments

    def __call__(self, window: Window, chip: Chip, labels: Array) -> WindowCounts:
        flat = np.ascontiguousarray(labels).reshape(-1)
        origins = np.empty(0) if self.origins is None else self.origins
        pixels, moments = _sums(chip.raw.reshape(len(chip.raw), -1), flat, origins, self.classes)
        hectares = self.areas.by_label(window, flat, pixels) if self.areas else pixels * 0.0
        quicklook = quicklook_part(self.scene, window, chip)
        return WindowCounts(window, pixels, hectares, moments, chip.removed(), quicklook)


def _sums(raw: Array, labels: Array, origins: Array, classes: int) -> tuple[Array, Array]:
    """The pixels and moments of each class, taken for as many bands at a time as fit the cache."""
    moments = np.zeros((classes + 1, len(origins), 2))
    for bands in spans(len(origins), max(1, SUMS_AT_ONCE // classes)) or [slice(0)]:
        pixels = np.zeros(classes + 1, np.int64)
        lanes = aligned_zeros((*moments[:, bands].shape, LANES), float)
        add_up_bands(raw[bands], labels, origins[bands], pixels, lanes)
        moments[:, bands] = lanes.sum(axis=3)
    return pixels, moments


class ClassStatistics:
    """The running totals of what a counter finds."""

    def __init__(self, counter: WindowCounter) -> None:
        self.counter = counter
        self.removed = Counter[str]()
        self.quicklook = Quicklook(counter.scene)
        self._pixels: Array = np.zeros(1, np.int64)
        self._hectares: Array = np.zeros(1)
        self._moments: Array = np.zeros(1)

    def add(self, counts: WindowCounts) -> None:
        self._pixels = self._pixels + counts.pixels
        self._hectares = self._hectares + counts.hectares
        self._moments = self._moments + counts.moments
        self.removed.update(counts.removed)
        self.quicklook.add(counts.window, counts.quicklook)

    @property
    def pixels(self) -> Array:
        return self._pixels[1:]

    @property
    def hectares(self) -> Array | None:
        return self._hectares[1:] if self.counter.areas else None

    def means_and_spreads(self) -> tuple[Array, Array]:
        """In the bands' own units; NaN for a class without pixels."""
        scene = self.counter.scene
        with np.errstate(invalid="ignore"):
            means, squares = np.moveaxis(self._moments[1:] / self.pixels[:, None, None], 2, 0)
        spreads = np.sqrt(np.maximum(squares - means**2, 0)) * np.abs(scene.scales)
        return scene.measurements(means + self.counter.origins), spreads

    def describe_removed(self) -> list[str]:
        if not (causes := +self.removed):
            return []
        # Bands mostly lack the same pixels, so they are named together.
        bands = {n: c for n, c in causes.items() if n.split(" (")[0] in self.counter.scene.names}
        listed: list[str] = []
        if len(bands) > 2:
            low, high = min(bands.values()), max(bands.values())
            count = f"{low:,}" if low == high else f"{low:,}-{high:,}"
            listed.append(phrase("each of {bands} bands: {count}", bands=len(bands), count=count))
        listed += [f"{n}: {c:,}" for n, c in causes.items() if len(bands) <= 2 or n not in bands]
        notes: list[str] = [
            phrase(
                "{count:,} pixels are nodata. Removed by {causes}.",
                count=self._pixels[0],
                causes=listed[0] if len(listed) == 1 else "; ".join(listed),
            )
        ]
        return [*notes, *describe_clouds(causes, int(self._pixels.sum()))]


def counting(
    label: Callable[[Window], tuple[Array, Sequence[WindowCounts]]],
    windows: Sequence[Window],
    statistics: Sequence[ClassStatistics],
) -> Iterator[Array]:
    """The labels of each window, whose counts are added to the statistics on the way."""
    for labels, counts in ordered_map(label, windows, portable=True):
        for totals, share in zip(statistics, counts, strict=True):
            totals.add(share)
        yield labels
