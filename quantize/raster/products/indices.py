"""Spectral indices, from bands with common names."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from quantize._typing import Array


def normalized_difference(first: Array, second: Array) -> Array:
    return (first - second) / (first + second)


def enhanced_vegetation(nir: Array, red: Array, blue: Array) -> Array:
    """Huete et al., Remote Sensing of Environment 83 (2002)."""
    return 2.5 * (nir - red) / (nir + 6 * red - 7.5 * blue + 1)


class Index(NamedTuple):
    bands: tuple[str, ...]
    formula: Callable[..., Array] = normalized_difference
    needs_reflectance: bool = False  # A ratio is the same at any scale.

    def of(self, *bands: Array) -> Array:
        """Clipped to -1..1, which dark water's reflectances below 0 can exceed. 0 / 0 is 0."""
        with np.errstate(all="ignore"):
            return np.nan_to_num(self.formula(*bands)).clip(-1, 1)


INDICES = {
    "ndvi": Index(("nir", "red")),
    "ndwi": Index(("green", "nir")),
    "mndwi": Index(("green", "swir1")),
    "ndbi": Index(("swir1", "nir")),
    "nbr": Index(("nir", "swir2")),
    "evi": Index(("nir", "red", "blue"), enhanced_vegetation, needs_reflectance=True),
}
