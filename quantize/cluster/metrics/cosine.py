"""Spherical k-means."""

import numpy as np

from quantize._typing import Array
from quantize.cluster.metrics.base import Metric
from quantize.cluster.points import Assignment, PointSet


class Cosine(Metric):
    """One minus the cosine of the angle, with unit vectors as centres."""

    name = scipy_name = "cosine"
    center_name = "mean direction"
    is_angle = True
    least_columns = 2
    error_scale = 0.5  # Between unit vectors, the squared distance is twice 1 - cos.

    def embed(self, rows: Array) -> Array:
        return unit_rows(rows)

    def update(self, points: PointSet, assignment: Assignment, centers: Array) -> Array:
        return np.where(
            assignment.sums.any(axis=1, keepdims=True), unit_rows(assignment.sums), centers
        )

    def admit(self, centers: Array) -> Array:
        return unit_rows(centers)


def unit_rows(rows: Array) -> Array:
    """Rows of length 1. A row of zeros has no direction, and stays as it is."""
    lengths = np.sqrt(sum(np.square(column, dtype=np.float64) for column in rows.T))
    return rows / np.where(lengths > 0, lengths, 1)[:, None]


METRIC = Cosine
