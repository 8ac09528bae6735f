"""The stored values of one window, and where they are data."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.raster.geometry.grid import Window


def kernel_dtype(dtypes: Iterable[Any]) -> np.dtype[Any]:
    """A type that holds all of these, and is one of the few that the kernels are compiled for."""
    common = np.result_type(np.uint8, *set(dtypes))
    return common if common in (np.uint8, np.uint16, np.int16, np.float32) else np.dtype(np.float64)


@dataclass(frozen=True, eq=False)
class Chip:
    """A part cut out of a scene."""

    raw: Array  # (bands, rows, columns)
    valid: Array
    causes: dict[str, Array]  # where each band or mask holds data, if not everywhere

    @classmethod
    def of(cls, raw: Array, causes: dict[str, Array]) -> "Chip":
        valid = np.ones(raw.shape[1:], bool)
        for mask in causes.values():
            valid &= mask
        return cls(raw, valid, causes)

    @classmethod
    def assembled(cls, rows: list[list["Chip"]]) -> "Chip":
        """One chip from rows of adjoining ones."""

        shape = sum(len(row[0].valid) for row in rows), sum(c.valid.shape[1] for c in rows[0])
        raw = np.empty((len(rows[0][0].raw), *shape), rows[0][0].raw.dtype)
        causes = {
            name: np.ones(shape, bool) for name in {n: 0 for r in rows for c in r for n in c.causes}
        }
        top = 0
        for row in rows:
            left = 0
            for chip in row:
                height, width = chip.valid.shape
                place = np.s_[top : top + height, left : left + width]
                raw[:, *place], left = chip.raw, left + width
                for name, mask in chip.causes.items():
                    causes[name][place] = mask
            top += height
        return cls.of(raw, causes)

    @classmethod
    def overlaid(
        cls, bands: int, shape: tuple[int, int], parts: list[tuple[Window, "Chip"]]
    ) -> "Chip":
        """One chip from the data of others, each at its place and on top of those before."""
        dtype = kernel_dtype([chip.raw.dtype for _, chip in parts])
        raw, valid = np.zeros((bands, *shape), dtype), np.zeros(shape, bool)
        for place, chip in parts:
            np.copyto(raw[:, *place], chip.raw, where=chip.valid)
            valid[place] |= chip.valid
        return cls(raw, valid, {"no tile": valid})

    def part(self, window: Window) -> "Chip":
        return self if window.shape == self.valid.shape else self.copied(window)

    def copied(self, window: Window) -> "Chip":
        causes = {name: mask[window].copy() for name, mask in self.causes.items()}
        return Chip(self.raw[:, *window].copy(), self.valid[window].copy(), causes)

    def removed(self) -> Counter[str]:
        return Counter(
            {name: mask.size - int(np.count_nonzero(mask)) for name, mask in self.causes.items()}
        )
