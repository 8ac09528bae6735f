"""Bring two dates onto one grid."""

from dataclasses import dataclass, replace

import numpy as np

from quantize.errors import InputError
from quantize.raster.geometry.grid import Window
from quantize.raster.scenes.bands import SceneLike
from quantize.raster.scenes.block import Piece
from quantize.raster.scenes.opening import Opening
from quantize.raster.scenes.scene import Scene
from quantize.support.phrases import phrase


@dataclass(frozen=True, eq=False)
class Pair(Scene):
    """The bands of the first date, then those of the second. Each keeps its own nodata rules."""

    dates: tuple[Scene, ...] = ()

    @classmethod
    def open(
        cls, before: SceneLike, after: SceneLike, opening: Opening, align: bool, notes: list[str]
    ) -> "Pair":
        first, second = (opening.unmasked(source, notes, hold=True) for source in (before, after))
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
        dates = opening.masked(first.on(grid).held()), second.on(grid).held()
        return cls((*first.bands, *second.bands), grid, dates=dates)

    def read(self, window: Window) -> Piece:
        first, second = pieces = [date.read(window) for date in self.dates]
        named = zip(("before", "after"), pieces, strict=True)
        causes = {
            f"{name} ({when})": mask for when, piece in named for name, mask in piece.causes.items()
        }
        raw = np.concatenate([first.raw, second.raw])
        if raw.dtype == np.int32:  # From signed and unsigned 16 bits, which float32 holds too.
            raw = raw.astype(np.float32)
        return Piece(raw, first.valid & second.valid, causes)

    def released(self) -> "Pair":
        """The same pair, holding no pixels."""
        return replace(self, dates=tuple(replace(date, decoded=None) for date in self.dates))

    def close(self) -> None:
        for date in self.dates:
            date.close()
