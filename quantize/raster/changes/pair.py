"""Bring two dates onto one grid."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.changes.clipping import Clipping
from quantize.raster.changes.corrections import REACH, Haze, Shift
from quantize.raster.changes.matching import DARK_LIFT, are_decibels
from quantize.raster.changes.stability import Stability, find_stable
from quantize.raster.geometry.grid import Window
from quantize.raster.pixels.sampling import Drawn, Sampler, stored_planes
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
    shift: Shift | None = None
    haze: Haze | None = None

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
        if not (self.shift or self.haze):
            return self._read_both(window)
        wider = self.grid.widened(window, REACH if self.shift else 0)
        chip = self._read_both(wider)
        raw = chip.raw.astype(np.result_type(chip.raw, np.float32), copy=False)
        if self.shift:
            self.shift.undo(raw, chip.valid)
        if self.haze:
            self.haze.undo(raw, wider)
        return replace(chip, raw=raw).part(window.within(wider))

    def _read_both(self, window: Window) -> Chip:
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


@dataclass(frozen=True, eq=False)
class PairSample:
    """What a method is fitted to."""

    pair: Pair  # without empty bands, clipping, shift or haze
    sampler: Sampler
    drawn: Drawn  # measurements
    stability: Stability

    @property
    def bands_before(self) -> int:
        """Of the first date's bands, which come first."""
        return len(self.pair.dates[0].bands)

    @property
    def unchanged(self) -> Array:
        return self.mostly_unchanged(self.drawn)

    def mostly_unchanged(self, drawn: Drawn) -> Array:
        """Rows of which most have not changed, from anything that the sampler has drawn."""
        stable = self.stability.stable
        return drawn.rows if stable is None else np.concatenate(drawn.patches[stable])


def sample_pair(
    pair: Pair, method: ChangeMethod | None, notes: list[str], *, keep_bands: bool
) -> PairSample:
    """Sample both dates, find their stable ground, and correct what is no change."""
    with closing(pair):
        sampler, drawn = Sampler.of(pair)
        if not len(drawn.rows) and not keep_bands:
            pair = pair.without_empty_bands(notes)
            sampler, drawn = Sampler.of(pair)
    if not len(drawn.rows):
        raise nothing_left(pair)
    count, is_ratio = len(pair.dates[0].bands), method == "log-ratio"
    are_paired = len(pair.bands) == 2 * count
    # A ratio has no use for values below zero.
    if are_paired and (clipping := Clipping.found_in(drawn.rows, with_floors=not is_ratio)):
        pair, drawn = (
            replace(pair, clipping=clipping),
            drawn.mapped(lambda r: clipping.undone(r.T).T),
        )
    patches = pair.measurements(drawn.patches)
    stability = find_stable(_as_logarithms(patches) if is_ratio else patches, count)
    stable = slice(None) if stability.stable is None else stability.stable
    if are_paired and not stability.doubt:
        patches = drawn.patches[stable].astype(float)
        shift, haze = Shift.found_in(patches), Haze.found_in(patches, drawn.places[stable])
        if found := [each.describe() for each in (shift, haze) if each]:
            notes += found
            with closing(pair := replace(pair, shift=shift, haze=haze)):
                drawn = replace(sampler, scene=pair).draw(stored_planes)
    return PairSample(
        pair, replace(sampler, scene=pair), drawn.mapped(pair.measurements), stability
    )


def _as_logarithms(values: Array) -> Array:
    """Radar's noise multiplies, so it is even only in these. Decibels are logarithms already."""
    if are_decibels(values):
        return values
    return np.log(np.maximum(values, 0) + DARK_LIFT * np.abs(values).mean(axis=(0, 1)) + 1e-30)
