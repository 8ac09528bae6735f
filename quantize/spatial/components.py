"""The connected components of a volume of labels (pages, height, width), and where they meet."""

from dataclasses import dataclass, replace

import numpy as np

from quantize._typing import Array
from quantize.kernels.segmenting.components import number_components


def connected_components(labels: Array) -> tuple[Array, int]:
    """Components numbered from 1 in reading order, and their count. Corners do not connect."""
    components = np.empty(labels.shape, np.int32)
    count = number_components(
        np.ascontiguousarray(labels), np.empty(labels.size + 1, np.int32), components
    )
    return components, count


def roots(parents: Array) -> Array:
    """Where each chain of parents ends."""
    while ((further := parents[parents]) != parents).any():
        parents = further
    return parents


@dataclass(frozen=True, eq=False)
class Borders:
    """Each pair of labels that touch, and the pairs of pixels by which they do."""

    ends: Array  # (borders, 2): the lower label, then the higher
    lengths: Array  # the pairs of pixels in each
    sides: Array  # (2, pairs): flat positions in the lower label, and in the higher
    owners: Array  # (pairs,): the border of each

    @classmethod
    def of(cls, labels: Array, wanted: Array | None = None) -> "Borders":
        """Of labels other than 0. With a mask of `wanted` pixels, only the pairs that hold one."""
        flat, found = labels.reshape(-1), []
        for axis, step in enumerate((labels[0].size, labels.shape[2], 1)):
            before, after = ((slice(None),) * axis + (part,) for part in (np.s_[:-1], np.s_[1:]))
            differs = np.zeros(labels.shape, bool)
            np.not_equal(labels[before], labels[after], out=differs[before])
            if wanted is not None:
                differs[before] &= wanted[before] | wanted[after]
            found.append(np.flatnonzero(differs) + np.array([[0], [step]]))
        sides = np.concatenate(found, axis=1)
        a, b = flat.take(sides).astype(np.int64)
        sides, keys = np.where(a < b, sides, sides[::-1]), np.minimum(a, b) << 32 | np.maximum(a, b)
        if not (has_data := keys >= 1 << 32).all():
            sides, keys = sides[:, has_data], keys[has_data]
        keys, owners, lengths = np.unique(keys, return_inverse=True, return_counts=True)
        return cls(np.column_stack([keys >> 32, keys & 0xFFFFFFFF]), lengths, sides, owners)

    def in_units_of(self, length: float) -> "Borders":
        return replace(self, lengths=self.lengths / length)

    def mean(self, values: Array) -> Array:
        """Each border's mean of a value for each pair of pixels."""
        return np.bincount(self.owners, values, len(self.ends)) / self.lengths
