"""`sweep`: cluster for several k, and score each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from quantize._typing import Array
from quantize.cluster.fit import DEFAULT_ALGORITHM, clustering_of, kmeans, task_for
from quantize.cluster.lloyd import Rules, lloyd
from quantize.cluster.methods.ordering import in_standard_order
from quantize.cluster.methods.registry import method_named
from quantize.cluster.metrics.base import Metric
from quantize.cluster.options import ArrayOptions, require_known_options
from quantize.cluster.points import PointSet
from quantize.cluster.result import Clustering
from quantize.cluster.selection.elbow import elbow_of
from quantize.cluster.selection.scores import silhouettes, variance_scores
from quantize.cluster.starts import draw
from quantize.cluster.validate import checked_weights, working_weights
from quantize.errors import OptionError, require_whole
from quantize.running.parallel import ordered_map, using_jobs
from quantize.support.display import Displayed

# The silhouette's time grows as the square of the points, and a dendrogram must stay legible.
SILHOUETTE_POINTS, DENDROGRAM_POINTS = 5000, 200
# With no error left, the silhouette is the share of points that have copies. If most have, the
# clusters are real; if not, k has merely reached the number of points.
REPEATED_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Sweep(Displayed):
    """The error and three scores for each k. A score that has no meaning there is NaN.

    Attributes
    ----------
    ks : tuple of int
        The numbers of clusters, rising.
    sse : tuple of float
        The error, which never rises with k.
    silhouette, calinski_harabasz : tuple of float
        Higher is better.
    davies_bouldin : tuple of float
        Lower is better.
    silhouette_sample : int or None
        How many points the silhouette was taken from, unless from all.
    sample : ndarray
        A few points in the metric's space, for the dendrogram.
    results : dict
        The `Clustering` for each k.

    Examples
    --------
    >>> scores = sweep([0, 1, 10, 11, 20, 21], range(1, 6))
    >>> scores.elbow, scores.results[3].sizes.tolist()
    (3, [2, 2, 2])
    """

    ks: tuple[int, ...]
    sse: tuple[float, ...]
    silhouette: tuple[float, ...]
    calinski_harabasz: tuple[float, ...]
    davies_bouldin: tuple[float, ...]
    silhouette_sample: int | None
    sample: Array = field(repr=False)
    results: dict[int, Clustering] = field(default_factory=dict, repr=False)

    @property
    def elbow(self) -> int | None:
        """The k after which more clusters gain far less; None if the curve has no such bend."""
        if 0 in self.sse[1:] and self.silhouette[exact := self.sse.index(0)] > REPEATED_SHARE:
            return self.ks[exact]
        return elbow_of(self.ks, self.sse)

    @property
    def suggested(self) -> int:
        """The k that most of the three scores and the elbow favour; on a tie, the silhouette's."""
        scores = self.silhouette, self.calinski_harabasz, np.negative(self.davies_bouldin)
        votes = [self.ks[np.nanargmax(score)] for score in scores if np.isfinite(score).any()]
        votes += [self.elbow] if self.elbow else []
        return Counter(votes or self.ks).most_common(1)[0][0]

    def dendrogram(self) -> Array:
        """Ward's merges of a sample, as `scipy.cluster.hierarchy.dendrogram` draws them."""
        from scipy.cluster.hierarchy import linkage

        return linkage(self.sample, "ward") if len(self.sample) > 1 else np.empty((0, 4))

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        names = "sse", "silhouette", "calinski_harabasz", "davies_bouldin"
        columns = {
            name: [None if np.isnan(v) else v for v in getattr(self, name)] for name in names
        }
        choices = {"elbow": self.elbow, "suggested": self.suggested}
        return {
            "k": list(self.ks),
            **columns,
            **choices,
            "silhouette_sample": self.silhouette_sample,
        }

    def __str__(self) -> str:
        return "\n".join(describe_sweep(self.to_dict()))


def describe_sweep(scores: dict[str, Any]) -> list[str]:
    """The lines of a table, from `Sweep.to_dict`."""
    columns = {
        "sse": ".6g",
        "silhouette": ".3f",
        "calinski_harabasz": ".1f",
        "davies_bouldin": ".3f",
    }
    lines = [f"{'k':>4}{'error':>13}{'silhouette':>13}{'Calinski-H.':>13}{'Davies-B.':>13}"]
    for place, k in enumerate(scores["k"]):
        values = ((scores[name][place], style) for name, style in columns.items())
        cells = "".join(f"{'-' if v is None else format(v, style):>13}" for v, style in values)
        marks = ", ".join(name for name in ("elbow", "suggested") if scores[name] == k)
        lines.append(f"{k:>4}{cells}  {marks}".rstrip())
    if scores["silhouette_sample"]:
        lines.append(
            f"The silhouette is that of a sample of {scores['silhouette_sample']:,} points."
        )
    return lines


def sweep(
    points: ArrayLike,
    ks: Iterable[int] = range(2, 11),
    weights: ArrayLike | None = None,
    *,
    jobs: int | None = None,
    **options: Unpack[ArrayOptions],
) -> Sweep:
    """Run `kmeans` for several k, and score each result.

    Parameters
    ----------
    points : array_like, shape (n, columns) or (n,)
        A row for each point.
    ks : iterable of int
        The numbers of clusters to try.
    weights : array_like, shape (n,), optional
        A point of weight 2 counts as two points.
    jobs : int, optional
        Threads to use; all cores by default.
    **options
        Any other option of `kmeans`, such as `init`, `metric`, `algorithm` or `seed`.

    Returns
    -------
    Sweep
        Each k's clustering and scores [1]_ [2]_ [3]_, the elbow, and a suggested k.

    References
    ----------
    .. [1] P. Rousseeuw, "Silhouettes: a graphical aid to the interpretation and validation of
       cluster analysis", 1987.
    .. [2] T. Calinski and J. Harabasz, "A dendrite method for cluster analysis", 1974.
    .. [3] D. Davies and D. Bouldin, "A cluster separation measure", 1979.

    Examples
    --------
    >>> sweep([0, 1, 10, 11, 20, 21], range(1, 6)).suggested
    3
    """
    require_known_options(sweep, options, ArrayOptions)
    counts = sorted({require_whole("k", k, 1) for k in ks})
    if not counts:
        raise OptionError("no k is given")
    algorithm = options.get("algorithm", DEFAULT_ALGORITHM)
    if method_named(algorithm).chooses_k:
        raise OptionError(f"{algorithm} chooses the number of clusters itself, so give it one k")
    results: list[Clustering] = []
    with using_jobs(jobs):
        for k in counts:
            result = kmeans(points, k, weights, **options)
            if results and result.sse > results[-1].sse:
                result = _grown(results[-1], points, weights, k)
            results.append(result)
        metric = results[0].model.metric
        rows = metric.rows(points)
        masses = checked_weights(weights, len(rows))
        labelings, errors = [r.labels for r in results], [r.sse for r in results]
        scored = score_labelings(rows, masses, metric, counts, errors, labelings)
    return replace(scored, results=dict(zip(counts, results, strict=True)))


def best_of(points: Any, ks: Sequence[int], **options: Any) -> tuple[Clustering, Sweep | None]:
    """The clustering for one k; for several, the suggested one with the scores of all."""
    if len(ks) == 1:
        return kmeans(points, ks[0], **options), None
    scores = sweep(points, ks, **options)
    return scores.results[scores.suggested], scores


def score_labelings(
    rows: Array,
    weights: Array | None,
    metric: Metric,
    ks: Sequence[int],
    errors: Sequence[float],
    labelings: Sequence[Array],
) -> Sweep:
    """Score labellings of the same checked rows, one for each k."""
    working = working_weights(weights)[0]
    masses = np.ones(len(rows)) if working is None else working
    # Whole weights count repeated points. Others, such as densities, say nothing of a number.
    are_counts = working is weights and bool((masses % 1 == 0).all())
    count = float(masses.sum() if are_counts else np.count_nonzero(masses))
    rng = np.random.default_rng(0)
    is_whole = are_counts and count <= SILHOUETTE_POINTS
    if is_whole:
        chosen = np.arange(len(rows)).repeat(masses.astype(int))
    else:
        chosen = draw(masses, SILHOUETTE_POINTS, rng, evenly=True)
    sample = PointSet(metric.embed(rows[chosen]), None, metric.distance)
    sampled = [labels[chosen] for labels in labelings]
    if metric.is_categorical:  # Categories have no variance.
        spread = [(np.nan, np.nan)] * len(ks)
    elif metric.most_fitted:  # Its coordinates for all the rows would not fit in memory.
        spread = [
            variance_scores(sample.rows, sample.weights, len(sample), labels) for labels in sampled
        ]
    else:
        embedded = np.asfortranarray(metric.embed(rows))
        spread = list(ordered_map(partial(variance_scores, embedded, masses, count), labelings))
    calinski, davies = zip(*spread, strict=True)
    return Sweep(
        ks=tuple(ks),
        sse=tuple(errors),
        silhouette=tuple(silhouettes(sample, sampled, metric.is_angle)),
        calinski_harabasz=calinski,
        davies_bouldin=davies,
        silhouette_sample=None if is_whole else SILHOUETTE_POINTS,
        sample=rng.permutation(sample.rows)[:DENDROGRAM_POINTS],
    )


def _grown(smaller: Clustering, points: ArrayLike, weights: ArrayLike | None, k: int) -> Clustering:
    """Add centres to a smaller clustering, which cannot raise its error."""
    metric = smaller.model.metric
    rows = metric.rows(points)
    masses = checked_weights(weights, len(rows))
    task = task_for(metric, rows, masses, k, "auto", Rules())
    embedded = task.point_set()
    # Repeated centres get no points, so the first pass refills them.
    start = np.resize(smaller.model.centers, (k, embedded.rows.shape[1]))
    run = in_standard_order(embedded, lloyd(embedded, start, task.rules))
    return clustering_of(run, task, rows, masses)
