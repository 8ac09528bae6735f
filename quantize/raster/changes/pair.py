"""Bring two dates onto one grid."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.changes.clipping import Clipping
from quantize.raster.geometry.grid import Window
from quantize.raster.pixels.sampling import Sampler
from quantize.raster.pixels.usable import describe_empty, empty_bands, nothing_left
from quantize.raster.scenes.chip import Chip
from quantize.raster.scenes.masks import MaskRule
from quantize.raster.scenes.opening import masked, without_bad_bands
from quantize.raster.scenes.scene import Scene
from quantize.support.choices import ChangeMethod
from quantize.support.phrases import phrase


@dataclass(frozen=True, eq=False)
class Pair(Scene):
    """The bands of the first date, then those of the second. Each keeps its own nodata rules."""

    dates: tuple[Scene, ...] = ()
    clipping: Clipping | None = None

    @classmethod
    def of_dates(
        cls, dates: Sequence[Scene], masks: Sequence[MaskRule], notes: list[str], *, align: bool
    ) -> "Pair":
        """The overlap of two scenes, on the grid of the first."""
        first, second = without_bad_bands(dates)
        if first.names != second.names and sorted(first.names) == sorted(second.names):
            second = second.with_bands(first.names)
        both = f"before is {first.grid}; after is {second.grid}"
        are_placed = first.grid.has_transform and second.grid.has_transform
        if not (window := first.grid.overlap(second.grid)):
            raise InputError(
                f"the scenes {'do not overlap' if are_placed else 'differ in size or place'}: "
                f"{both}"
            )
        if first.grid.offset_of(second.grid) is None:
            if not align:
                raise InputError(
                    f"the grids differ: {both}; --align resamples the second to the first"
                )
            notes.append(phrase("The second date is resampled to the grid of the first."))
        grid = first.grid.part(window)
        if grid != first.grid or (not align and grid.whole != second.grid.whole):
            notes.append(
                phrase(
                    "The extents differ, so only their overlap is used: {grid}.",
                    grid=grid.describe(),
                )
            )
        return cls._on_one_grid(masked(first.on(grid).held(), masks, notes), second.on(grid).held())

    @classmethod
    def _on_one_grid(cls, first: Scene, second: Scene) -> "Pair":
        bands, files = (*first.bands, *second.bands), (*first.files, *second.files)
        return cls(bands, first.grid, other_files=files, dates=(first, second))

    def without_empty_bands(self, notes: list[str]) -> "Pair":
        """If the dates' bands go in pairs, a band that is empty at either is left out of both."""
        first, second = self.dates
        empty = [empty_bands([date]) for date in (first, replace(second, masks=first.masks))]
        if len(first.bands) == len(second.bands):
            partners = zip(first.names, second.names, strict=True)
            both = [(one, other) for one, other in partners if one in empty[0] or other in empty[1]]
            empty = [[names[date] for names in both] for date in (0, 1)]
        notes += [describe_empty(names) for names in empty if names]
        return self._on_one_grid(*map(Scene.without_bands, self.dates, empty))

    def read(self, window: Window) -> Chip:
        first, second = chips = [date.read(window) for date in self.dates]
        named = zip(("before", "after"), chips, strict=True)
        causes = {
            f"{name} ({when})": mask for when, chip in named for name, mask in chip.causes.items()
        }
        raw = np.concatenate([first.raw, second.raw])
        if raw.dtype == np.int32:  # From signed and unsigned 16 bits, which float32 holds too.
            raw = raw.astype(np.float32)
        if self.clipping:
            raw = self.clipping.undone(raw)
        return Chip(raw, first.valid & second.valid, causes)

    def released(self) -> "Pair":
        """The same pair, holding no pixels."""
        return replace(self, dates=tuple(date.released() for date in self.dates))

    def close(self) -> None:
        for date in self.dates:
            date.close()


def sample_pair(
    pair: Pair, method: ChangeMethod | None, notes: list[str], *, keep_bands: bool
) -> tuple[Pair, Sampler, Array]:
    """The pair without empty bands or clipping, a sampler of it, and the sampled measurements."""
    with closing(pair):
        sampler, (raw, *_) = Sampler.of(pair)
        if not len(raw) and not keep_bands:
            pair = pair.without_empty_bands(notes)
            sampler, (raw, *_) = Sampler.of(pair)
    if not len(raw):
        raise nothing_left(pair)
    are_paired = len(pair.bands) == 2 * len(pair.dates[0].bands)
    # A ratio has no use for values below zero.
    if are_paired and (clipping := Clipping.found_in(raw, with_floors=method != "log-ratio")):
        pair, raw = replace(pair, clipping=clipping), clipping.undone(raw.T).T
    return pair, replace(sampler, scene=pair), pair.measurements(raw)
