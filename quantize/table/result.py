"""What `cluster_table` returns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.models.saved import SavedModel
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.points import member_means
from quantize.cluster.result import Clustering
from quantize.cluster.selection.sweep import Sweep, score_labelings, sweep
from quantize.errors import OptionError
from quantize.support.display import Displayed
from quantize.support.files import PathLike
from quantize.table.agreement import Agreement
from quantize.table.io.formats import write_table
from quantize.table.values import Values
from quantize.table.view import View, view_of

if TYPE_CHECKING:
    from pandas import DataFrame

# These are rules of thumb that only describe a result, and never change one.
# A column marks a cluster whose centre is this many deviations from the mean; a category, one in
# which its share is this much higher than elsewhere.
MARKING_DEVIATIONS, MARKING_SHARE, MOST_MARKS = 0.5, 0.15, 3
# A cluster is tiny with less than this share of an even split.
TINY_SHARE = 0.15


@dataclass(frozen=True, eq=False, repr=False)
class TableClustering(Displayed):
    """A table's rows in clusters, as `cluster_table` returns them.

    Attributes
    ----------
    labels : ndarray of int
        For each row, from 0; -1 for a row of totals or with a missing value. In files and frames,
        clusters count from 1.
    centers : ndarray of shape (k, columns)
        In the table's own units.
    sizes : ndarray of int
        The rows in each cluster.
    columns : tuple of str
        The names of the clustered columns.
    model : SavedModel
        Its `save` writes a file that numbers other tables alike.
    clustering : Clustering or None
        The fit, in scaled units; None if a saved model was applied.
    sweep : Sweep or None
        The scores, if several k were given.
    agreement : Agreement or None
        If the table has known classes: `classes`, `matrix`, `accuracy` and `adjusted_rand`.
    notes : tuple of str
        On how the table was read, and what was left out.

    Examples
    --------
    >>> import pandas as pd, quantize
    >>> result = quantize.cluster_table(pd.DataFrame({"age": [20, 22, 70]}), 2)
    >>> result.to_frame()["cluster"].tolist()
    [1, 1, 2]
    >>> result.clusters()[1]["marks"]
    [{'column': 'age', 'value': 'high'}]
    """

    values: Values
    complete_labels: Array
    model: SavedModel
    clustering: Clustering | None
    sweep: Sweep | None
    notes: tuple[str, ...]
    known: tuple[str, list[Any]] | None = None  # a column of classes, and its cells

    @cached_property
    def agreement(self) -> Agreement | None:
        return self.known and Agreement.of(*self.known, self.complete_labels, len(self.sizes))

    @property
    def columns(self) -> tuple[str, ...]:
        return self.values.names

    @cached_property
    def labels(self) -> Array:
        """For each row of the table; -1 where a value is missing."""
        labels = np.full(len(self.values.is_complete), -1, np.int32)
        labels[self.values.is_complete] = self.complete_labels
        return labels

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.complete_labels, minlength=len(self.model.model.centers))

    @cached_property
    def centers(self) -> Array:
        """In the table's own units: each cluster's means or medians, and its commonest words."""
        return self.values.joined(self._numeric_centers, self._modes[0])

    def clusters(self) -> list[dict[str, Any]]:
        """For each cluster: its size, its centre, what marks it, and whether it is tiny."""
        total = int(self.sizes.sum())
        return [
            {
                "cluster": at + 1,
                "size": int(size),
                "share": round(float(size / total), 6),
                "center": dict(zip(self.columns, self.centers[at].tolist(), strict=True))
                if size
                else None,
                "marks": self._marks(at) if size else [],
                "likely_outliers": bool(0 < size < TINY_SHARE * total / len(self.sizes)),
            }
            for at, size in enumerate(self.sizes)
        ]

    def scores(self, ks: Sequence[int] = range(1, 11)) -> Sweep:
        """Scores for other k, with the same columns, scaling and metric."""
        options = self.model.model.metric.options()
        return sweep(self.values.points(self.model.scaling), ks, **options)

    def own_scores(self) -> Sweep | None:
        """The scores of this very clustering, which `scores` may better; None for a saved model."""
        if self.clustering is None:
            return None
        metric = self.model.model.metric
        rows = metric.rows(self.values.points(self.model.scaling))
        errors, labelings = [self.clustering.sse], [self.complete_labels]
        return score_labelings(rows, None, metric, [len(self.sizes)], errors, labelings)

    def save(self, path: PathLike) -> None:
        """Write the rows as they were typed, with their clusters, as .csv, .tsv or .xlsx."""
        write_table(path, self.values.table, self.labels)

    def to_frame(self) -> "DataFrame":
        """A DataFrame with a column of clusters; a file's cells come as text."""
        import pandas as pd

        sheet = self.values.table.sheet
        frame = (
            pd.DataFrame(sheet.rows(), columns=sheet.header) if sheet.frame is None else sheet.frame
        )
        numbers = pd.arrays.IntegerArray(self.labels + 1, self.labels < 0)
        return frame.assign(**{sheet.cluster_heading: numbers})

    def view(self) -> View:
        """Up to three columns as they are; of more, the first two principal components."""
        if not (names := self.values.numeric_names):
            raise OptionError("a plot needs a column of numbers")
        rows, labels = self.values.numbers, self.complete_labels
        return view_of(names, rows, labels, self._numeric_centers, self.model.scaling)

    def __repr__(self) -> str:
        return f"<TableClustering of {len(self.labels):,} rows into sizes {self.sizes.tolist()}>"

    @cached_property
    def _numeric_centers(self) -> Array:
        numbers = self.values.numbers
        labels = self.complete_labels
        k = len(self.sizes)
        if not numbers.size:
            return np.empty((k, 0))
        centers = member_means(numbers, None, labels, k)
        if self.model.model.metric.center_name == "median":
            for at in np.flatnonzero(self.sizes):
                centers[at] = np.median(numbers[labels == at], axis=0)
        return centers

    @cached_property
    def _modes(self) -> tuple[Array, Array]:
        """Each cluster's commonest words, and how much commoner they are there than overall."""
        shape = len(self.sizes), self.values.words.shape[1]
        modes = np.full(shape, "", object)
        excess = np.zeros(shape)
        for column, words in enumerate(self.values.words.T):
            overall = Counter(words)
            for at in np.flatnonzero(self.sizes):
                [(word, count)] = Counter(words[self.complete_labels == at]).most_common(1)
                modes[at, column] = word
                excess[at, column] = count / self.sizes[at] - overall[word] / len(words)
        return modes, excess

    @cached_property
    def _deviations(self) -> Array:
        overall = Scaling.fitted("standard", self.values.numbers, ())
        return overall.apply(self._numeric_centers)

    def _marks(self, at: int) -> list[dict[str, str]]:
        steps = zip(self.values.numeric_names, self._deviations[at], strict=True)
        found = [
            (abs(z) / MARKING_DEVIATIONS, name, "high" if z > 0 else "low") for name, z in steps
        ]
        worded = self.values.word_names
        found += zip(self._modes[1][at] / MARKING_SHARE, worded, self._modes[0][at], strict=True)
        strongest = sorted(found, key=lambda mark: -mark[0])[:MOST_MARKS]
        return [
            {"column": name, "value": value} for strength, name, value in strongest if strength >= 1
        ]
