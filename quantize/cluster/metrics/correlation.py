"""Spherical k-means on centred rows."""

from functools import reduce

import numpy as np

from quantize._typing import Array
from quantize.cluster.metrics.cosine import Cosine, unit_rows


class Correlation(Cosine):
    """One minus Pearson's correlation between two rows."""

    name = scipy_name = "correlation"
    least_columns = 3

    def embed(self, rows: Array) -> Array:
        # Subtracting the first column makes a constant row exactly zero.
        shifted = rows - rows[:, :1].astype(np.float64)
        return unit_rows(shifted - reduce(np.add, shifted.T)[:, None] / rows.shape[1])


METRIC = Correlation
