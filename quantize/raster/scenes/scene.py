"""A scene: bands on one grid, read a window at a time from any thread."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import Grid, Window
from quantize.raster.io.blocks import Ranges, SharedBlocks
from quantize.raster.io.gdal import decoding_in_parallel
from quantize.raster.scenes.bands import Band, describe_names
from quantize.raster.scenes.chip import Chip, kernel_dtype
from quantize.raster.scenes.quality import FlagReader, OutlineReader, QualityMask
from quantize.raster.scenes.reader import Reader, direct_offset, has_large_blocks, placement
from quantize.raster.scenes.sources import SceneLike, list_bands
from quantize.running.parallel import remote_map, spans
from quantize.support.phrases import phrase

# These bound what a thread holds at once, and change no map.
WINDOW_SIDE, LEAST_WINDOW_SIDE, WINDOW_VALUES = 512, 128, 1 << 22
FEWEST_WINDOWS = 4  # so that threads share even a small scene
# Fitting and mapping go over a scene several times, so up to this size it is decoded only once.
HELD_BYTES = 64 << 20
ZERO_BORDER, MASK = "zero border", "mask"
Readers = tuple[list[Reader], list[FlagReader | OutlineReader]]


class Mask(Protocol):
    """Says which pixels of a scene to use."""

    @property
    def files(self) -> tuple[str, ...]: ...

    def keeps(self, window: Window) -> Array: ...

    def close(self) -> None: ...


@dataclass(frozen=True, eq=False)
class Scene:
    """Close it when done; it opens its files again if it is read after that."""

    bands: tuple[Band, ...]
    grid: Grid
    zero_is_nodata: bool = False
    masks: tuple[Mask, ...] = ()
    bad_bands: tuple[str, ...] = ()  # left out, since the file's header says so
    other_files: tuple[str, ...] = ()  # of the bands that were left out
    are_classes: bool = False  # so that they are never averaged
    decoded: Chip | None = field(default=None, repr=False)  # see `held`
    quality: tuple[QualityMask, ...] = ()  # of the products that the bands are from
    _idle: list[Readers] = field(default_factory=list, init=False, repr=False)
    _blocks: SharedBlocks = field(default_factory=SharedBlocks, init=False, repr=False)
    _kept: dict[Ranges, Chip] = field(default_factory=dict, init=False, repr=False)
    _dtypes: list[np.dtype[Any]] = field(default_factory=list, init=False, repr=False)

    @classmethod
    def of(cls, bands: Sequence[Band], notes: list[str], grid: Grid | None = None) -> "Scene":
        """By default on the grid that most of the bands share; the finer on a tie."""
        stored = _stored(bands)
        grids = Counter(band.source.grid for band in stored)
        grid = grid or max(grids, key=lambda grid: (grids[grid], -grid.pixel_size))
        for band in stored:
            if not grid.meets(band.source.grid):
                raise InputError(
                    f"the bands do not overlap: {band.name} has {band.source.grid}, others {grid}"
                )
        if moved := [band for band in stored if direct_offset(band.source.grid, grid) is None]:
            notes.append(
                phrase(
                    "Brought {bands} to the map's grid: {grid}.",
                    bands=describe_names(moved),
                    grid=grid.describe(),
                )
            )
        return cls(tuple(bands), grid)

    @classmethod
    def of_classes(cls, source: SceneLike, notes: list[str] | None = None) -> "Scene":
        """The first band as whole numbers, even if it has a colour table."""
        first, *others = list_bands(source, [], as_stored=True)
        if others and notes is not None:
            name = Path(first.source.data).name if first.source.is_file else phrase("the array")
            notes.append(phrase("Only the first band of {name} is used.", name=name))
        return cls((first,), first.source.grid, are_classes=True)

    def on(self, grid: Grid) -> "Scene":
        if not grid.meets(self.grid):
            raise InputError(f"they do not overlap: one has {grid}, the other {self.grid}")
        return self if grid == self.grid else replace(self, grid=grid, decoded=None)

    def held(self) -> "Scene":
        """The same scene, read from memory if it is small and is to be worked on here."""
        shape = len(self.bands), *self.grid.whole.shape
        is_here = self.decoded or all(isinstance(b.source.data, np.ndarray) for b in self.bands)
        if is_here or remote_map.get() or math.prod(shape) * self._dtype.itemsize > HELD_BYTES:
            return self
        with closing(self), decoding_in_parallel():
            return replace(self, decoded=Chip.of(*self._decode(self.grid.whole)))

    def released(self) -> "Scene":
        """The same scene, holding no decoded pixels."""
        return replace(self, decoded=None)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(band.name for band in self.bands)

    @property
    def stored_bands(self) -> tuple[Band, ...]:
        """Those that are read: each index is replaced by the bands that it is computed from."""
        return _stored(self.bands)

    def without_indices(self) -> "Scene":
        stored = self.stored_bands
        return self if stored == self.bands else replace(self, bands=stored, decoded=None)

    def with_bands(self, names: Sequence[str]) -> "Scene":
        if tuple(names) == self.names:
            return self
        bands = tuple(self.bands[self.names.index(name)] for name in names)
        return replace(self, bands=bands, decoded=None)

    def without_bands(self, names: Collection[str]) -> "Scene":
        if not (kept := [name for name in self.names if name not in names]):
            raise InputError("no band is left: each is bad or empty in one of the scenes")
        return self.with_bands(kept)

    @property
    def files(self) -> tuple[str, ...]:
        """All the files that the scene and its masks consist of."""
        sources = {band.source for band in self.stored_bands}
        groups = (self.other_files, *(s.files for s in sources), *(m.files for m in self.masks))
        return tuple({file for group in groups for file in group})

    def windows(self, side: int | None = None, halo: int = 0) -> list[Window]:
        """In reading order, and shaped to suit the way the files are stored."""
        height, width = (side, side) if side else self._window_shape(halo)
        rows, columns = spans(self.grid.height, height), spans(self.grid.width, width)
        return [Window(down, across) for down in rows for across in columns]

    @property
    def shares_blocks(self) -> bool:
        """Whether each band is a file of large blocks, as in Sentinel-2; see `SharedBlocks`."""
        sources = {band.source for band in self.stored_bands}
        return len(sources) == len(self.stored_bands) and any(map(has_large_blocks, sources))

    def small_windows(self, side: int | None = None, halo: int = 0) -> list[Window]:
        """For work on every window in turn. Where those can share blocks, they are narrower."""
        windows = self.windows(side, halo)
        height, width = windows[0].shape
        if side or height * width <= WINDOW_SIDE**2 or not self.shares_blocks:
            return windows
        columns = spans(self.grid.width, max(WINDOW_SIDE**2 // height, 4 * halo))
        return [
            Window(down, across) for down in spans(self.grid.height, height) for across in columns
        ]

    def keep(self, window: Window, chip: Chip) -> None:
        """Hold a chip for the next reading of its window, if there is room."""
        if not self.decoded and (len(self._kept) + 1) * chip.raw.nbytes <= HELD_BYTES:
            self._kept[window.ranges()] = chip

    def read(self, window: Window) -> Chip:
        if kept := self._kept.pop(window.ranges(), None):
            return kept
        if self.decoded:
            part = self.decoded.copied(window)
            raw, causes = part.raw, part.causes
        else:
            raw, causes = self._decode(window)
        if self.zero_is_nodata and ZERO_BORDER not in causes:
            causes[ZERO_BORDER] = np.asarray(raw.any(axis=0))
        for number, mask in enumerate(self.masks, 1):
            causes[MASK if len(self.masks) == 1 else f"{MASK} {number}"] = mask.keeps(window)
        return Chip.of(raw, causes)

    @property
    def scales(self) -> Array:
        return np.array([band.scale for band in self.bands], float)

    @property
    def offsets(self) -> Array:
        return np.array([band.offset for band in self.bands], float)

    def measurements(self, raw: Array) -> Array:
        """Rows of stored values in the bands' own units."""
        return raw * self.scales + self.offsets

    def as_stored(self, measurements: Array) -> Array:
        return (measurements - self.offsets) / self.scales

    def close(self) -> None:
        with suppress(IndexError):  # Other threads may take from the list, too.
            while True:
                bands, flags = self._idle.pop()
                for reader in (*bands, *flags):
                    reader.close()
        self._blocks.clear()
        for mask in self.masks:
            mask.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "decoded": None, "_idle": [], "_kept": {}}

    @property
    def _dtype(self) -> np.dtype[Any]:
        # Python 3.11's `cached_property` takes a lock, which a fork could leave locked.
        if not self._dtypes:
            grids = {band.source.grid for band in self.stored_bands}
            is_direct = all(placement(grid, self.grid) for grid in grids)
            own = [band.dtype for band in (*self.bands, *self.stored_bands)]
            self._dtypes.append(kernel_dtype(own if is_direct else [*own, np.float32]))
        return self._dtypes[0]

    def _window_shape(self, halo: int) -> tuple[int, int]:
        shared_out = self.grid.height * self.grid.width // FEWEST_WINDOWS
        pixels = min(WINDOW_SIDE**2, WINDOW_VALUES // len(self.bands), shared_out)
        pixels = max(pixels, LEAST_WINDOW_SIDE**2)
        sources = [band.source for band in self.stored_bands]
        source = next((s for s in sources if s.grid.pixel_size == self.grid.pixel_size), sources[0])
        if (
            source.block[0] < LEAST_WINDOW_SIDE
            and source.block[1] >= source.grid.width > WINDOW_SIDE
        ):
            # Stored in strips of whole rows.
            height = max(1, 2 * pixels // self.grid.width, 4 * halo)
            return height, min(self.grid.width, max(4 * pixels // height, 4 * halo))
        if hasattr(source.data, "chunksize"):  # Any part of a lazy chunk costs all of it.
            return max(source.block[0], LEAST_WINDOW_SIDE), max(source.block[1], LEAST_WINDOW_SIDE)
        side = 1 << (pixels.bit_length() - 1) // 2
        if len(self.bands) <= 16:  # A window smaller than a block would decode it again.
            side = max(side, min(max(source.block), 2 * WINDOW_SIDE))
        return side, side

    def _decode(self, window: Window) -> tuple[Array, dict[str, Array]]:
        """The stored values, and where each band or flag leaves data unless that is everywhere."""
        stored = self.stored_bands
        raw = np.empty((len(stored), *window.shape), self._dtype)
        masks: list[Array | None] = []
        flagged: dict[str, Array] = {}
        with self._readers() as (readers, flag_readers):
            for reader, group in zip(readers, self._groups(), strict=True):
                masks += reader.read(window, raw[len(masks) : len(masks) + len(group)])
            for flags in flag_readers:
                for cause, kept in flags.keeps(window).items():
                    flagged[cause] = kept & flagged[cause] if cause in flagged else kept
        if stored != self.bands:
            if self.zero_is_nodata:  # An index of 0 is a value.
                flagged[ZERO_BORDER] = np.asarray(raw.any(axis=0))
            raw, masks = _with_indices(self.bands, stored, raw, masks)
        named = zip(self.names, masks, strict=True)
        return raw, {name: mask for name, mask in named if mask is not None} | flagged

    def _groups(self) -> list[list[Band]]:
        return [list(group) for _, group in groupby(self.stored_bands, lambda band: band.source)]

    @contextmanager
    def _readers(self) -> Iterator[Readers]:
        """A dataset must never be used by two threads at once."""
        try:
            readers = self._idle.pop()
        except IndexError:
            readers = (
                [
                    Reader(each, self.grid, self._blocks, self.are_classes)
                    for each in self._groups()
                ],
                [mask.open(self.grid, self._blocks) for mask in self.quality],
            )
        try:
            yield readers
        finally:
            self._idle.append(readers)


def _stored(bands: Sequence[Band]) -> tuple[Band, ...]:
    if not any(band.terms for band in bands):
        return tuple(bands)
    return tuple({(t.source, t.index): t for band in bands for t in band.terms or [band]}.values())


def _with_indices(
    bands: Sequence[Band], stored: Sequence[Band], raw: Array, masks: list[Array | None]
) -> tuple[Array, list[Array | None]]:
    """The values and masks of `bands`, from those of the stored ones."""
    places = {(band.source, band.index): at for at, band in enumerate(stored)}
    planes = np.empty((len(bands), *raw.shape[1:]), raw.dtype)
    valid: list[Array | None] = []
    for band, plane in zip(bands, planes, strict=True):
        terms = [places[term.source, term.index] for term in band.terms or [band]]
        if band.formula:
            plane[:] = band.formula.of(
                *(raw[n] * stored[n].scale + stored[n].offset for n in terms)
            )
        else:
            plane[:] = raw[terms[0]]
        own = [mask for n in terms if (mask := masks[n]) is not None]
        valid.append(reduce(np.logical_and, own) if own else None)
    return planes, valid
