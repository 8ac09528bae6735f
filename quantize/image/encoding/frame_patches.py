"""What changes from one frame of an animation to the next."""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array


@dataclass(frozen=True, eq=False)
class Patch:
    """A rectangle of indices to draw over the frame before."""

    left: int
    top: int
    indices: Array
    changed: Array

    def see_through(self, clear_index: int) -> Array:
        """The indices with those that did not change made transparent, which often packs better."""
        return np.where(self.changed, self.indices, clear_index).astype(self.indices.dtype)


def changed_patch(frame: Array, before: Array | None, align: int = 1) -> Patch:
    """The smallest patch that holds every change, and at least one pixel."""
    if before is None:
        return Patch(0, 0, frame, np.broadcast_to(True, frame.shape))
    changed = frame != before
    window = changed_window(changed, align)
    return Patch(window[1].start, window[0].start, frame[window], changed[window])


def changed_window(changed: Array, align: int) -> tuple[slice, slice]:
    """The rows and columns that hold every change, from a multiple of `align`; never empty."""
    found = (np.flatnonzero(changed.any(axis=axis)).tolist() or [0] for axis in (1, 0))
    rows, columns = (slice(at[0] // align * align, at[-1] + 1) for at in found)
    return rows, columns


def clear_index(palette: Array) -> int | None:
    """The first fully transparent entry, if there is one."""
    return next(iter(np.flatnonzero(palette[:, 3:] == 0).tolist()), None)
