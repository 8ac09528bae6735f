"""`MiniBatch`: k-means on points that arrive in batches."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from quantize._typing import Array
from quantize.cluster.lloyd import Rules
from quantize.cluster.methods.minibatch import after_batches, starting_centers
from quantize.cluster.methods.task import Task
from quantize.cluster.metrics.euclidean import Euclidean
from quantize.cluster.result import Model
from quantize.cluster.validate import (
    checked_points,
    checked_start,
    checked_weights,
    working_weights,
)
from quantize.errors import InputError, require_whole
from quantize.support.choices import StartName
from quantize.support.limits import DEFAULT_SEED


class MiniBatch:
    """k-means on points that arrive in batches: each centre is a running mean [1]_.

    Parameters
    ----------
    k : int
        The number of clusters.
    init : {"auto", "k-means++", "random", "first"} or array_like, shape (k, columns)
        The start, as for `kmeans`. A named one is found once k points have arrived.
    seed : int
        For the random choices of the start.

    Attributes
    ----------
    centers : ndarray, shape (k, columns)
        The centres so far.
    sizes : ndarray, shape (k,)
        The weight that each has been given.

    References
    ----------
    .. [1] D. Sculley, "Web-scale k-means clustering", 2010.

    Examples
    --------
    >>> model = MiniBatch(2, init=[0, 10])
    >>> model.partial_fit([1, 9]).partial_fit([3]).centers.tolist()
    [[2.0], [9.0]]
    """

    def __init__(
        self, k: int, init: StartName | ArrayLike = "auto", seed: int = DEFAULT_SEED
    ) -> None:
        self._k, self._seed = require_whole("k", k, 1), require_whole("seed", seed, 0)
        self._init = init
        self._centers: Array | None = None
        self._waiting: list[tuple[Array, Array]] = []
        self.sizes = np.zeros(self._k)

    @property
    def centers(self) -> Array:
        if self._centers is None:
            raise InputError(f"there are no centres until {self._k} points have been given")
        return self._centers.copy()

    def partial_fit(self, points: ArrayLike, weights: ArrayLike | None = None) -> Self:
        """Label one batch, and move the centres. The first k points wait to serve as the start.

        Parameters
        ----------
        points : array_like, shape (n, columns) or (n,)
            A row for each point.
        weights : array_like, shape (n,), optional
            A point of weight 2 counts as two points.

        Returns
        -------
        MiniBatch
            This model.
        """
        rows = checked_points(points).astype(np.float64)
        masses = checked_weights(weights, len(rows))
        masses = np.ones(len(rows)) if masses is None else masses
        earlier = self._waiting[0][0] if self._waiting else self._centers
        if earlier is not None and rows.shape[1] != earlier.shape[1]:
            raise InputError(f"points has {rows.shape[1]} columns, not {earlier.shape[1]}")
        rows, masses = rows[masses > 0], masses[masses > 0]
        if self._centers is None:
            self._waiting.append((rows, masses))
            rows, masses = (np.concatenate(parts) for parts in zip(*self._waiting, strict=True))
            start = checked_start(self._init, self._k, rows.shape[1], checked_points)
            if len(rows) < self._k and isinstance(start, str):
                return self
            working = working_weights(masses)[0]
            task = Task(rows, working, self._k, Euclidean(), start, Rules(), None, self._seed)
            self._centers = starting_centers(
                task, task.point_set(), np.random.default_rng(self._seed)
            )
            self._waiting.clear()
        order = np.arange(len(rows))
        self._centers = after_batches(rows, masses, order, self._centers, self.sizes, len(rows))
        return self

    def predict(self, points: ArrayLike) -> Array:
        """Label points without moving the centres.

        Parameters
        ----------
        points : array_like, shape (n, columns) or (n,)
            A row for each point.

        Returns
        -------
        ndarray, shape (n,)
            The nearest centre of each point.
        """
        centers = self.centers
        return Model(Euclidean(), centers, centers.shape[1]).predict(points)
