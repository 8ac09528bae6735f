"""Kernel k-means: ordinary k-means in the space that a kernel spans around some landmarks."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from quantize._typing import Array
from quantize.cluster.axes import principal_axes
from quantize.cluster.cells import cut_into_cells
from quantize.cluster.metrics.base import Metric
from quantize.cluster.points import Assignment, PointSet
from quantize.cluster.validate import working_weights
from quantize.errors import InputError, require_choice, require_number, require_whole
from quantize.running.parallel import spans
from quantize.support.choices import KERNELS
from quantize.support.limits import MAX_DEGREE

# Up to this many points every one is a landmark, which makes the method exact.
EXACT_POINTS, LANDMARKS = 1000, 256
# Each point gets hundreds of coordinates, so only so many are fitted, and embedded at a time.
FITTED_POINTS, KERNEL_ROWS = 20_000, 1024
# Weighted sums of larger terms could overflow.
LARGEST_TERM = 1e100


@dataclass(frozen=True, eq=False)
class KernelSpace(Metric):
    """exp(-gamma |x - y|²), or (gamma x·y + 1) ** degree."""

    name = "kernel"
    restores_centers = False
    most_fitted, rows_at_once = FITTED_POINTS, KERNEL_ROWS

    kernel: str
    gamma: float
    degree: int
    landmarks: Array
    basis: Array  # (landmarks, rank): turns similarities into coordinates

    @classmethod
    def fitted(
        cls,
        rows: Array,
        weights: Array | None,
        kernel: str = "rbf",
        gamma: float | None = None,
        degree: int = 2,
    ) -> Self:
        kernel = require_choice("kernel", kernel, KERNELS)
        weights = working_weights(weights)[0]
        if gamma is None:
            mean = np.average(rows, axis=0, weights=weights)
            variance = np.average(
                np.square(rows - mean), axis=0, weights=weights
            ).sum() or np.float64(1)
            gamma = (2 if kernel == "rbf" else 1) / max(variance, np.finfo(variance).tiny)
        landmarks = rows.astype(np.float64)
        if len(rows) > EXACT_POINTS:
            landmarks = cut_into_cells(rows, weights, LANDMARKS // 2)[1]
        gamma = require_number("gamma", gamma, 0)
        degree = require_whole("degree", degree, 1, MAX_DEGREE)
        space = cls(kernel, gamma, degree, landmarks, np.empty(0))
        spreads, axes = principal_axes(space._similarities(landmarks))
        return cls(kernel, gamma, degree, landmarks, axes / spreads)

    def options(self) -> dict[str, Any]:
        settings = {"kernel": self.kernel, "gamma": self.gamma, "degree": self.degree}
        return {"algorithm": "kernel", **settings}

    def embed(self, rows: Array) -> Array:
        """The coordinates, then the length of the part that the landmarks do not span."""
        embedded = np.empty((len(rows), self.basis.shape[1] + 1))
        # In the parts that labelling uses, since BLAS may round differently for other shapes.
        for part in spans(len(rows), KERNEL_ROWS):
            spanned = self._similarities(rows[part]) @ self.basis
            own: Array | int = 1
            if self.kernel == "polynomial":
                with np.errstate(over="ignore", invalid="ignore"):
                    own = (self.gamma * np.square(rows[part]).sum(axis=1) + 1) ** self.degree
                own = self._bounded(own)
            rest = own - np.einsum("ij,ij->i", spanned, spanned)
            embedded[part, :-1], embedded[part, -1] = spanned, np.sqrt(np.maximum(rest, 0))
        return embedded

    def update(self, points: PointSet, assignment: Assignment, centers: Array) -> Array:
        return self.admit(assignment.means(centers))

    def admit(self, centers: Array) -> Array:
        """Centres lie in the landmarks' span; the rest of each point only adds to the error."""
        return np.pad(centers[:, :-1], [(0, 0), (0, 1)])

    def _similarities(self, rows: Array) -> Array:
        if self.kernel == "polynomial":
            with np.errstate(over="ignore", invalid="ignore"):
                values = (self.gamma * (rows @ self.landmarks.T) + 1) ** self.degree
            return self._bounded(values)
        origin = self.landmarks.mean(axis=0)
        points, landmarks = rows - origin, self.landmarks - origin
        with np.errstate(over="ignore", invalid="ignore"):
            down, across = (
                self._bounded(self.gamma * np.square(each).sum(axis=1))
                for each in (points, landmarks)
            )
        exponents = points @ (2 * (self.gamma * landmarks.T))
        exponents -= down[:, None]
        exponents -= across
        return np.exp(np.minimum(exponents, 0, out=exponents), out=exponents)

    def _bounded(self, values: Array) -> Array:
        if not np.abs(values, dtype=float).max() < LARGEST_TERM:
            raise InputError(f"the {self.kernel} kernel overflows; scale the points first")
        return values


METRIC = KernelSpace
