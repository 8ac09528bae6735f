"""The stored values of one window, and where they are data."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.raster.geometry.grid import Window


@dataclass(frozen=True, eq=False)
class Piece:
    raw: Array  # (bands, rows, columns)
    valid: Array
    causes: dict[str, Array]  # where each band or mask holds data, if not everywhere

    @classmethod
    def of(cls, raw: Array, causes: dict[str, Array]) -> "Piece":
        valid = np.ones(raw.shape[1:], bool)
        for mask in causes.values():
            valid &= mask
        return cls(raw, valid, causes)

    @classmethod
    def assembled(cls, rows: list[list["Piece"]]) -> "Piece":
        """One piece from rows of adjoining ones."""

        def joined(part: Callable[..., Array]) -> Array:
            return np.block([[part(piece) for piece in row] for row in rows])

        causes = {
            name: joined(lambda piece, name=name: piece.causes[name]) for name in rows[0][0].causes
        }
        return cls.of(joined(lambda piece: piece.raw), causes)

    def part(self, window: Window) -> "Piece":
        return self if window.shape == self.valid.shape else self.copied(window)

    def copied(self, window: Window) -> "Piece":
        causes = {name: mask[window].copy() for name, mask in self.causes.items()}
        return Piece(self.raw[:, *window].copy(), self.valid[window].copy(), causes)

    def removed(self) -> Counter[str]:
        return Counter(
            {name: mask.size - int(np.count_nonzero(mask)) for name, mask in self.causes.items()}
        )
