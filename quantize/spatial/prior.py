"""Class each pixel by its likelihood, times a prior from the classes that are likely around it.

The prior can only tip a close decision. A pixel that plainly differs from its neighbours keeps its
class, as a river one pixel wide does.
"""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.kernels.gaussians import BLOCK, Densities
from quantize.kernels.jit.arguments import Fixed
from quantize.kernels.jit.loader import aligned_empty, aligned_zeros
from quantize.kernels.neighbors import SUPPORT_POWER, Neighborhood, label_pixels, weigh_labels
from quantize.kernels.simd import LANES

# The share of the neighbours' support that a class has even where none is of it.
LEAST_SUPPORT = 0.02
# With this much, the support of a pixel for itself changes nothing.
EVEN_SUPPORT = 1e6


@dataclass(frozen=True)
class SpatialPrior:
    """A class's share of the square around a pixel, to the power of `strength`."""

    radius: int = 0  # 0 leaves each pixel to its own likelihood
    strength: float = SUPPORT_POWER

    def labels(self, planes: Array, valid: Array, densities: Densities) -> Array:
        """The most probable class, from 0, for planes of the shape (dimensions, height, width)."""
        mask = _in_blocks(valid, np.uint8)
        labels = np.empty(mask.shape, np.uint8)
        label_pixels(planes, mask, densities, self._neighborhood(densities, mask), labels)
        return labels[:, : valid.shape[1]]

    def confidence(
        self, planes: Array, valid: Array, densities: Densities, names: Array, shown: Array
    ) -> Array:
        """The probability of the class in `shown`. `names` gives each class's value there."""
        mask = _in_blocks(valid, np.uint8)
        near, out = self._neighborhood(densities, mask), np.empty(mask.shape, np.float32)
        names, shown = names.astype(np.int32), _in_blocks(shown, np.int32)
        weigh_labels(planes, mask, densities, near, names, shown, out)
        return out[:, : valid.shape[1]]

    def _neighborhood(self, densities: Densities, mask: Array) -> Neighborhood:
        side, classes = 2 * self.radius + 1, int(densities.owners.max()) + 1
        rows = aligned_zeros((side + 1, classes, mask.shape[1] + 2 * LANES), np.float32)
        return Neighborhood(
            Fixed(self.radius),
            Fixed(len(densities.origin)),
            float(SUPPORT_POWER / self.strength),
            LEAST_SUPPORT * side**2 if self.radius else EVEN_SUPPORT,
            aligned_empty((len(densities.origin), BLOCK), np.float32),
            aligned_empty((classes, BLOCK), np.float32),
            rows[:-1],
            rows[-1],
        )


def _in_blocks(plane: Array, dtype: type) -> Array:
    """With each row filled up with zeros to whole blocks."""
    height, width = plane.shape
    out = np.zeros((height, -(-width // BLOCK) * BLOCK), dtype)
    out[:, :width] = plane
    return out
