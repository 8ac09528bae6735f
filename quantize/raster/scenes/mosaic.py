"""Tiles on one lattice of pixels, read as one scene."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import Window, boxes_on, overlapping, spanning
from quantize.raster.scenes.chip import Chip
from quantize.raster.scenes.scene import Scene


@dataclass(frozen=True, eq=False, kw_only=True)
class Mosaic(Scene):
    """Later tiles lie on top, and show the earlier ones through their nodata.

    Values are in the stored units of `bands`. A window may reach beyond the grid.
    """

    tiles: tuple[Scene, ...]
    boxes: Array  # of the tiles, in the pixels of the grid; see `boxes_on`

    @classmethod
    def of_tiles(cls, tiles: Sequence[Scene], like: Scene | None = None) -> "Mosaic":
        """On the grid and in the units of `like`, or else on a grid that spans the tiles."""
        grids = [tile.grid for tile in tiles]
        grid = like.grid if like else spanning(grids)
        bands = (like or tiles[0]).bands
        return cls(bands, grid, tiles=tuple(tiles), boxes=boxes_on(grid, grids))

    def tiles_in(self, window: Window) -> list[int]:
        """The positions of the tiles that a window meets."""
        return overlapping(self.boxes, np.transpose(window.ranges()))

    def read(self, window: Window) -> Chip:
        parts = []
        for at in self.tiles_in(window):
            place = Window(*map(slice, *self.boxes[at].tolist()))
            shared = window.intersection(place)
            # Tiles may be too many to stay open. A damaged one is reported when it is mapped.
            with suppress(InputError), closing(self.tiles[at]) as tile:
                chip = self._in_own_units(tile.read(shared.within(place)), tile)
                parts.append((shared.within(window), chip))
        return Chip.overlaid(len(self.bands), window.shape, parts)

    def around(self, chip: Chip, place: Window, wider: Window) -> Chip:
        """A chip that lies at `place`, on top of what the tiles hold in a wider window."""
        parts = [(wider.within(wider), self.read(wider)), (place.within(wider), chip)]
        return Chip.overlaid(len(self.bands), wider.shape, parts)

    def _in_own_units(self, chip: Chip, tile: Scene) -> Chip:
        if (tile.scales == self.scales).all() and (tile.offsets == self.offsets).all():
            return chip
        return replace(chip, raw=self.as_stored(tile.measurements(chip.raw.T)).T)
