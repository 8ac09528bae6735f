"""`KMeans`: scikit-learn's interface on this core."""

from numbers import Integral
from typing import Any, Self

import numpy as np

from quantize._typing import Array
from quantize.cluster.fit import kmeans
from quantize.cluster.points import PointSet, nearest_centers
from quantize.cluster.validate import checked_points, checked_weights, finite_error
from quantize.errors import InputError, require_choice, require_number, require_whole
from quantize.support.limits import DEFAULT_MAX_ITER

try:
    from sklearn.base import (
        BaseEstimator,
        ClassNamePrefixFeaturesOutMixin,
        ClusterMixin,
        TransformerMixin,
    )
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("quantize.KMeans needs scikit-learn 1.6 or later") from error

# Sparse input is made dense, up to this many cells.
MAX_SPARSE_CELLS = 500_000_000


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """A replacement for `sklearn.cluster.KMeans`, whose default start is "auto".

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    init : {"auto", "k-means++", "random", "first"}, array_like or callable
        "auto" searches as `kmeans` does. Any other start runs textbook passes.
    n_init : int or "auto"
        Keep the best of this many starts. "auto" is 10 for "random", and otherwise 1.
    max_iter : int
        Stop after this many passes.
    tol : float
        Textbook passes stop once the centres' squared movement is within this share of the
        columns' variance.
    random_state : int, RandomState or None
        The seed, or where to draw one from.
    verbose, copy_x, algorithm
        Taken as scikit-learn takes them; they change nothing.

    Attributes
    ----------
    cluster_centers_ : ndarray, shape (n_clusters, columns)
    labels_ : ndarray, shape (n,)
    inertia_ : float
        The weighted sum of squared distances.
    n_iter_ : int

    Examples
    --------
    >>> KMeans(2, random_state=0).fit_predict([[0], [1], [9]]).tolist()
    [0, 0, 1]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "auto",
        n_init: int | str = "auto",
        max_iter: int = DEFAULT_MAX_ITER,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of `X`; `y` is ignored."""
        rows = self._rows(X, reset=True)
        k = require_whole("n_clusters", self.n_clusters, 1)
        require_choice("algorithm", self.algorithm, ["lloyd", "elkan"])
        if len(rows) < k:
            raise InputError(f"n_samples={len(rows)} should be >= n_clusters={k}.")
        random = check_random_state(self.random_state)
        init = self.init(rows, k, random_state=random) if callable(self.init) else self.init
        name = init if isinstance(init, str) else None
        tol = require_number("tol", self.tol, 0)
        with np.errstate(over="ignore", invalid="ignore"):  # `kmeans` names such values.
            shift = np.nan_to_num(tol / k * rows.var(axis=0, dtype=float).mean())
        restarts: Any = self.n_init
        if restarts == "auto":
            restarts = 10 if name == "random" else None
        is_seed = isinstance(self.random_state, Integral)
        result = kmeans(
            rows,
            k,
            _weights(sample_weight, len(rows)),
            init,
            restarts=restarts,
            max_iter=self.max_iter,
            tol=None if name == "auto" else float(np.sqrt(shift)),
            seed=int(self.random_state if is_seed else random.randint(2**31)),
        )
        # With too few distinct points, centres repeat, as they do in scikit-learn.
        self.cluster_centers_ = np.resize(result.centers, (k, rows.shape[1])).astype(rows.dtype)
        self.labels_ = result.labels if rows.dtype == np.float64 else self._labels(rows)
        self.inertia_ = result.sse
        self.n_iter_ = max(1, result.n_iter)
        self._n_features_out = k
        return self

    def predict(self, X: Any) -> Array:
        """The nearest centre of each row."""
        return self._labels(self._rows(X))

    def transform(self, X: Any) -> Array:
        """The distance to each centre."""
        rows = self._rows(X)
        squares = PointSet(rows).distances_from(self.cluster_centers_)
        return np.sqrt(squares.T).astype(rows.dtype, order="C")

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The squared error, negated."""
        rows = self._rows(X)
        points = PointSet(rows, _weights(sample_weight, len(rows)))
        return -finite_error(points.assign(self.cluster_centers_).sse)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _labels(self, rows: Array) -> Array:
        return nearest_centers(rows, self.cluster_centers_.astype(np.float64))

    def _rows(self, X: Any, reset: bool = False) -> Array:
        if not reset:
            check_is_fitted(self)
        types = [np.float64, np.float32]
        rows = validate_data(self, X, accept_sparse="csr", dtype=types, order="C", reset=reset)
        if not isinstance(rows, np.ndarray):
            if rows.shape[0] * rows.shape[1] > MAX_SPARSE_CELLS:
                raise InputError(
                    "this sparse matrix is too large to make dense; reduce its columns first"
                )
            rows = rows.toarray()
        if not reset:  # Fitting checks them itself.
            checked_points(rows, "X")
        return rows


def _weights(weights: Any, count: int) -> Array | None:
    return checked_weights(np.full(count, weights) if np.isscalar(weights) else weights, count)
