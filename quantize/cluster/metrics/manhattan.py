"""k-medians."""

import numpy as np

from quantize._typing import Array
from quantize.cluster.metrics.base import Metric
from quantize.cluster.points import BATCH_VALUES, Assignment, PointSet
from quantize.kernels.jit.arguments import Fixed
from quantize.kernels.medians import find_medians
from quantize.kernels.nearest import ABSOLUTE, Distance
from quantize.running.parallel import for_each, spans


class Manhattan(Metric):
    """The sum of absolute differences, with medians as centres: k-medians."""

    name = "manhattan"
    scipy_name = "cityblock"
    center_name = "median"
    keeps_units = True
    has_means = False

    @property
    def distance(self) -> Distance:
        return Distance(Fixed(ABSOLUTE))

    def update(self, points: PointSet, assignment: Assignment, centers: Array) -> Array:
        values, orders = points.sorted_columns
        weights = points.weights if points.is_weighted else np.empty(0)
        labels = assignment.labels.astype(np.uint16 if len(centers) <= 1 << 16 else np.uint32)
        medians = centers.T.copy()
        halves = np.tile(assignment.masses / 2, (len(medians), 1))
        for_each(
            lambda at: find_medians(
                values[at], orders[at], weights, labels, halves[at], medians[at]
            ),
            spans(len(medians), max(1, BATCH_VALUES // len(points))),
        )
        return medians.T.copy()


METRIC = Manhattan
