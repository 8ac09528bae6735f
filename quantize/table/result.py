"""What `cluster_table` returns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.axes import principal_axes
from quantize.cluster.metrics.hamming import Mismatch
from quantize.cluster.metrics.kernel import KernelSpace
from quantize.cluster.models.saved import SavedModel
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.points import member_means
from quantize.cluster.result import Clustering
from quantize.cluster.selection.sweep import Sweep, sweep
from quantize.errors import OptionError
from quantize.support.files import PathLike
from quantize.table.values import Values
from quantize.table.write import cluster_heading, write_table

# A column marks a cluster whose centre is this many deviations from the mean; a category, one in
# which its share is this much higher than elsewhere.
MARKING_DEVIATIONS, MARKING_SHARE, MOST_MARKS = 0.5, 0.15, 3
# A cluster is tiny with less than this share of an even split.
TINY_SHARE = 0.15
PLOTTED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class View:
    """Rows and centres in two or three dimensions."""

    axes: list[str]
    points: Array
    labels: Array
    centers: Array


@dataclass(frozen=True, eq=False, repr=False)
class TableClustering:
    """Labels count from 0 here, and from 1 in files and frames."""

    values: Values
    complete_labels: Array
    model: SavedModel
    clustering: Clustering | None  # in scaled units; None if a saved model was applied
    sweep: Sweep | None
    notes: tuple[str, ...]
    _frame: Any = None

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
        return self.values.joined(self._middles, self._modes[0])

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
        metric = self.model.model.metric
        options: dict[str, Any] = {"metric": metric.name}
        if isinstance(metric, Mismatch):
            categorical = np.flatnonzero(self.values.are_words).tolist()
            options = {"algorithm": "prototypes", "categorical": categorical, "gamma": metric.gamma}
        elif isinstance(metric, KernelSpace):
            options = {
                "algorithm": "kernel",
                "kernel": metric.kernel,
                "gamma": metric.gamma,
                "degree": metric.degree,
            }
        return sweep(self.values.points(self.model.scaling), ks, **options)

    def save(self, path: PathLike) -> None:
        """Write the rows as they were typed, with their clusters, as .csv, .tsv or .xlsx."""
        write_table(path, self.values.source, self.labels)

    def to_frame(self) -> Any:
        """A DataFrame with a column of clusters; a file's cells come as text."""
        import pandas as pd

        sheet = self.values.source.sheet
        frame = (
            pd.DataFrame(sheet.rows(), columns=sheet.header) if self._frame is None else self._frame
        )
        numbers = pd.arrays.IntegerArray(self.labels + 1, self.labels < 0)
        return frame.assign(**{cluster_heading(sheet.header): numbers})

    def view(self) -> View:
        """Up to three columns as they are; of more, the first two principal components."""
        names, rows, centers = self.values.numeric_names, self.values.numbers, self._middles
        if not names:
            raise OptionError("a plot needs a column of numbers")
        step = -(-len(rows) // PLOTTED_ROWS)
        # Thinning must not hide the tiny clusters, which are the ones worth seeing.
        shown = (np.arange(len(rows)) % step == 0) | (
            self.sizes[self.complete_labels] < PLOTTED_ROWS / 100
        )
        rows, labels = rows[shown], self.complete_labels[shown]
        if len(names) == 1:
            rows = np.column_stack([rows, labels + 1])
            centers = np.column_stack([centers, np.arange(len(centers)) + 1])
            names = [*names, "cluster"]
        elif len(names) > 3:
            scaled = self.model.scaling.apply(rows)
            spreads, axes = principal_axes(np.cov(scaled.T, ddof=0))
            shares = np.append(spreads**2 / np.sum(spreads**2), 0)
            axes = np.pad(axes, [(0, 0), (0, 1)])[:, :2]
            names = [f"PC{number + 1} ({shares[number]:.0%})" for number in range(2)]
            rows = (scaled - scaled.mean(axis=0)) @ axes
            centers = member_means(rows, None, labels, len(centers))
        return View(names, rows, labels, centers)

    def __repr__(self) -> str:
        return f"<TableClustering of {len(self.labels):,} rows into sizes {self.sizes.tolist()}>"

    @cached_property
    def _middles(self) -> Array:
        numbers = self.values.numbers
        labels = self.complete_labels
        k = len(self.sizes)
        if not numbers.size:
            return np.empty((k, 0))
        middles = member_means(numbers, None, labels, k)
        for at in np.flatnonzero(self.sizes) if self.model.model.metric.name == "manhattan" else ():
            middles[at] = np.median(numbers[labels == at], axis=0)
        return middles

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
        return overall.apply(self._middles)

    def _marks(self, at: int) -> list[dict[str, str]]:
        steps = zip(self.values.numeric_names, self._deviations[at], strict=True)
        found = [
            (abs(z) / MARKING_DEVIATIONS, name, "high" if z > 0 else "low") for name, z in steps
        ]
        worded = np.compress(self.values.are_words, self.columns).tolist()
        found += zip(self._modes[1][at] / MARKING_SHARE, worded, self._modes[0][at], strict=True)
        strongest = sorted(found, key=lambda mark: -mark[0])[:MOST_MARKS]
        return [
            {"column": name, "value": value} for strength, name, value in strongest if strength >= 1
        ]
