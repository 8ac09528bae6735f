"""Principal axes, for whitening and for projections."""

import numpy as np

from quantize._typing import Array

# Directions with less than this share of the largest variance hold only rounding.
RANK_TOLERANCE = 1e-10


def principal_axes(covariance: Array) -> tuple[Array, Array]:
    """The spreads above rounding, largest first, and their axes as columns; at least one."""
    variances, axes = np.linalg.eigh(covariance)
    variances, axes = variances[::-1], axes[:, ::-1]
    rank = max(1, np.count_nonzero(variances > RANK_TOLERANCE * variances[0]))
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), range(len(axes))])
    spreads = np.sqrt(variances[:rank]) if variances[0] > 0 else np.ones(1)
    return spreads, np.ascontiguousarray((axes * signs)[:, :rank])
