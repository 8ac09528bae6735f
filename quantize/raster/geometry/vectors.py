"""Polygons and points with their fields, as a file holds them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quantize._typing import Array

Polygon = tuple[int, list[Array]]  # a feature's number from 0, and its outer ring and holes


@dataclass(frozen=True, eq=False)
class Vectors:
    """Features in their own coordinates, in which their edges are straight."""

    properties: list[dict[str, Any]]  # of each feature
    polygons: list[Polygon]
    points: Array  # rows of (a feature's number, x, y)
    crs: Any  # None if the file does not say
    name: str = ""
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what was assumed in reading it

    @property
    def corners(self) -> Array:
        """The (x, y) of every point and of every corner of a polygon."""
        rings = (ring for _, rings in self.polygons for ring in rings)
        return np.concatenate([self.points[:, 1:], *rings])
