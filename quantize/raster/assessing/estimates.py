"""Estimates from a stratified random sample, with their 95% margins.

These are the estimators of Stehman (2014). Where the strata are the map's classes, they are those
of Olofsson et al. (2014); with one stratum, those of a simple random sample.
"""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array

Z_95 = 1.96
OFF_THE_MAP = -1


@dataclass(frozen=True, eq=False)
class Tally:
    """A row of `cells` is a stratum, a mapped class, a reference class and a number of samples."""

    cells: Array
    sizes: Array  # of each stratum, all of which have samples
    are_hectares: bool

    @property
    def mapped(self) -> Array:
        return self.cells[:, 1]

    @property
    def reference(self) -> Array:
        return self.cells[:, 2]

    @property
    def samples(self) -> Array:
        """Of each stratum."""
        return self._sums(np.ones(len(self.cells)))

    @property
    def weights(self) -> Array:
        """The area that each cell stands for."""
        return self.cells[:, 3] * (self.sizes / self.samples)[self.cells[:, 0]]

    def total(self, part: Array) -> tuple[float, float]:
        """The area of the cells that `part` marks, and its margin."""
        return float(self.weights @ part), self._margin(part * 1.0, np.ones(len(part), bool))

    def ratio(self, part: Array, whole: Array) -> tuple[float, float]:
        """The share that some cells have of the area of others, and its margin."""
        if not (area := float(self.weights @ whole)):
            return np.nan, np.nan
        share = float(self.weights @ part) / area
        return share, self._margin(part - share * whole, whole) / area

    def _margin(self, values: Array, counted: Array) -> float:
        samples = self.samples
        deviations = values - (self._sums(values) / samples)[self.cells[:, 0]]
        variances = self._sums(deviations**2) / np.maximum(samples - 1, 1)
        # One sample shows no spread, so its stratum gets the most that a share can have.
        variances[(samples == 1) & (self._sums(counted) > 0)] = 1 / 4
        return Z_95 * float(np.sqrt(np.sum(self.sizes**2 * variances / samples)))

    def _sums(self, values: Array) -> Array:
        return np.bincount(self.cells[:, 0], values * self.cells[:, 3], len(self.sizes))
