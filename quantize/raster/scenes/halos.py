"""Windows with a halo around each, read without decoding any block of a file twice.

Each window is moved up and left by the halo. With its halo it then covers one cell of the file's
own lattice, and a margin of the cells above and to the left, which have just been read.
"""

import threading
from concurrent.futures import Future
from typing import Any

from quantize.errors import require_whole
from quantize.raster.geometry.grid import Window
from quantize.raster.scenes.chip import Chip
from quantize.raster.scenes.scene import Scene
from quantize.support.limits import WINDOW_SIDES

KEPT_FOR_SLOW_THREADS = 8


def check_window(side: int | None) -> None:
    if side is not None:
        require_whole("window", side, *WINDOW_SIDES)


class HaloReader:
    """`windows` cover the scene in reading order, in which any threads may `read` them."""

    def __init__(self, scene: Scene, halo: int, side: int | None = None) -> None:
        self.scene, self.halo = scene, halo
        cells = scene.small_windows(side, halo)
        self._across = sum(cell.rows == cells[0].rows for cell in cells)
        steps = zip(cells[0].shape, scene.grid.whole.shape, strict=True)
        is_moved = halo > 0 and all(step >= 2 * halo or step == whole for step, whole in steps)
        self.windows = [self._moved(cell) for cell in cells] if is_moved else cells
        numbered = enumerate(zip(self.windows, cells, strict=True)) if is_moved else ()
        self._cells = {window.ranges(): (number, cell) for number, (window, cell) in numbered}
        self.__setstate__({})

    def read(self, window: Window) -> tuple[Chip, Window]:
        """The window with its halo, and the window's place in that."""
        wider = self.scene.grid.widened(window, self.halo)
        if not self._cells:
            return self.scene.read(wider), window.within(wider)
        number, cell = self._cells[window.ranges()]
        own = self._read_cell(number, cell)
        above = slice(wider.rows.start, cell.rows.start)
        left = slice(wider.columns.start, cell.columns.start)
        row = [self._margin(number - 1, Window(cell.rows, left), side=1), own]
        corner = self._margin(number - self._across - 1, Window(above, left), side=0)
        top = [corner, self._margin(number - self._across, Window(above, cell.columns), side=0)]
        rows = [[chip for chip in each if chip] for each in (top, row)]
        return Chip.assembled([each for each in rows if each]), window.within(wider)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("_margins", "_lock")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._margins: dict[int, Future[tuple[Chip, Chip] | None]] = {}
        self._lock = threading.Lock()

    def _moved(self, cell: Window) -> Window:
        halo = self.halo
        rows, columns = (
            slice(max(0, side.start - halo), side.stop - halo if side.stop < end else end)
            for side, end in zip(cell, self.scene.grid.whole.shape, strict=True)
        )
        return Window(rows, columns)

    def _read_cell(self, number: int, cell: Window) -> Chip:
        margins: Future[tuple[Chip, Chip] | None] = Future()
        with self._lock:
            self._margins[number] = margins
            if len(self._margins) > self._across + KEPT_FOR_SLOW_THREADS:
                del self._margins[next(iter(self._margins))]
        try:
            chip = self.scene.read(cell)
            last, every = slice(-2 * self.halo, None), slice(None)
            margins.set_result((chip.copied(Window(last, every)), chip.copied(Window(every, last))))
        finally:
            if not margins.done():
                margins.set_result(None)
        return chip

    def _margin(self, number: int, window: Window, side: int) -> Chip | None:
        """The part of an earlier cell's bottom (side 0) or right margin that `window` names."""
        if not all(window.shape):
            return None
        margins = self._margins.get(number)
        if not (found := margins and margins.result()):
            return self.scene.read(window)
        return found[side].copied(Window(*(slice(-length, None) for length in window.shape)))
