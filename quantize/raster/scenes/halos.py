"""Windows with a halo around each, read without decoding any block of a file twice.

Each window is moved up and left by the halo. With its halo it then covers one cell of the file's
own lattice, and a margin of the cells above and to the left, which have just been read.
"""

import threading
from concurrent.futures import Future
from typing import Any

from quantize.errors import require_whole
from quantize.raster.geometry.grid import Window
from quantize.raster.scenes.block import Piece
from quantize.raster.scenes.scene import Scene
from quantize.support.limits import WINDOW_SIDES

KEPT_FOR_SLOW_THREADS = 8


def checked_window(side: int | None) -> int | None:
    return None if side is None else require_whole("window", side, *WINDOW_SIDES)


class Tiling:
    """`windows` cover the scene in reading order, in which any threads may `read` them."""

    def __init__(self, scene: Scene, halo: int, side: int | None = None) -> None:
        self.scene, self._halo = scene, halo
        cells = scene.windows(side, halo)
        self._across = sum(cell.rows == cells[0].rows for cell in cells)
        steps = zip(cells[0].shape, scene.grid.whole.shape, strict=True)
        is_moved = halo > 0 and all(step >= 2 * halo or step == whole for step, whole in steps)
        self.windows = [self._moved(cell) for cell in cells] if is_moved else cells
        numbered = enumerate(zip(self.windows, cells, strict=True)) if is_moved else ()
        self._cells = {window.ranges(): (number, cell) for number, (window, cell) in numbered}
        self.__setstate__({})

    def read(self, window: Window) -> tuple[Piece, Window]:
        """The window with its halo, and the window's place in that."""
        wider = self.scene.grid.widened(window, self._halo)
        if not self._cells:
            return self.scene.read(wider), window.within(wider)
        number, cell = self._cells[window.ranges()]
        own = self._read_cell(number, cell)
        above = slice(wider.rows.start, cell.rows.start)
        left = slice(wider.columns.start, cell.columns.start)
        row = [self._margin(number - 1, Window(cell.rows, left), side=1), own]
        corner = self._margin(number - self._across - 1, Window(above, left), side=0)
        top = [corner, self._margin(number - self._across, Window(above, cell.columns), side=0)]
        rows = [[piece for piece in each if piece] for each in (top, row)]
        return Piece.assembled([each for each in rows if each]), window.within(wider)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("_margins", "_lock")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._margins: dict[int, Future[tuple[Piece, Piece] | None]] = {}
        self._lock = threading.Lock()

    def _moved(self, cell: Window) -> Window:
        halo = self._halo
        rows, columns = (
            slice(max(0, side.start - halo), side.stop - halo if side.stop < end else end)
            for side, end in zip(cell, self.scene.grid.whole.shape, strict=True)
        )
        return Window(rows, columns)

    def _read_cell(self, number: int, cell: Window) -> Piece:
        margins: Future[tuple[Piece, Piece] | None] = Future()
        with self._lock:
            self._margins[number] = margins
            if len(self._margins) > self._across + KEPT_FOR_SLOW_THREADS:
                del self._margins[next(iter(self._margins))]
        try:
            piece = self.scene.read(cell)
            last, every = slice(-2 * self._halo, None), slice(None)
            margins.set_result(
                (piece.copied(Window(last, every)), piece.copied(Window(every, last)))
            )
        finally:
            if not margins.done():
                margins.set_result(None)
        return piece

    def _margin(self, number: int, window: Window, side: int) -> Piece | None:
        """The part of an earlier cell's bottom (side 0) or right margin that `window` names."""
        if not all(window.shape):
            return None
        margins = self._margins.get(number)
        if not (found := margins and margins.result()):
            return self.scene.read(window)
        return found[side].copied(Window(*(slice(-length, None) for length in window.shape)))
