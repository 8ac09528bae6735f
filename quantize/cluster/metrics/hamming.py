"""k-modes for categories, and k-prototypes for categories beside numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from quantize._typing import Array
from quantize.cluster.metrics.base import Metric
from quantize.cluster.points import Assignment, PointSet
from quantize.cluster.validate import checked_points, checked_weights
from quantize.errors import InputError, require_number, require_whole
from quantize.kernels.jit.arguments import Fixed
from quantize.kernels.medians import find_modes
from quantize.kernels.nearest import CAPPED, Distance
from quantize.running.parallel import spans

# Codes are multiples of its root, and must stay small enough to square.
LARGEST_GAMMA = 1e100
MOST_INDICATORS = 128  # They only give a start, whose time grows with their number.
GUESSED_ROWS = 1024  # So many first rows mostly hold all the categories.
ROWS_AT_ONCE = 2048  # These stay in the cache while they are turned from columns into rows.


@dataclass(frozen=True, eq=False)
class Mismatch(Metric):
    """Squared differences of numbers, plus `gamma` for each category that differs.

    A category becomes a whole number of steps, and its squared difference is capped at `gamma`.
    """

    name = "hamming"
    center_name = "mode"
    is_categorical = True
    has_means = False

    categories: list[list[Any] | None]  # for each column; None for numbers
    gamma: float

    @classmethod
    def read(  # type: ignore[override]
        cls,
        points: Any,
        weights: ArrayLike | None,
        categorical: Sequence[int] | str = "all",
        gamma: float | None = None,
    ) -> tuple[Self, Array, Array | None]:
        """`categorical` lists columns, or is "all", or "words" for those that are not numbers."""
        columns = _columns(points, "points")
        if isinstance(categorical, str):
            chosen = [n for n, c in enumerate(columns) if categorical == "all" or _has_words(c)]
        else:
            last = len(columns) - 1
            chosen = [require_whole("a categorical column", n, 0, last) for n in categorical]
        cells = {n: _Cells.of(columns[n]) for n in sorted(chosen)}
        categories = [cells[n].levels() if n in cells else None for n in range(len(columns))]
        numbers = _numbers(columns, categories, "points")
        if gamma is None:
            # A mismatch then counts as much as a step of one standard deviation.
            variances = [column.var() for column in numbers.values()]
            gamma = float(np.mean(variances)) if variances else 1
            if gamma > LARGEST_GAMMA:
                raise InputError("the numbers are too large to weigh against categories")
        metric = cls(categories, require_number("gamma", gamma, 0, LARGEST_GAMMA) or 1)
        rows = metric._joined(numbers, cells)
        return metric, rows, checked_weights(weights, len(rows))

    def options(self) -> dict[str, Any]:
        categorical = [n for n, levels in enumerate(self.categories) if levels is not None]
        return {"algorithm": "prototypes", "categorical": categorical, "gamma": self.gamma}

    @property
    def distance(self) -> Distance:
        caps = [np.inf if levels is None else self.gamma for levels in self.categories]
        return Distance(Fixed(CAPPED), np.array(caps, np.float64))

    def rows(self, points: Any, name: str = "points") -> Array:
        columns = _columns(points, name)
        if len(columns) != len(self.categories):
            raise InputError(f"{name} has {len(columns)} columns, not {len(self.categories)}")
        numbers = _numbers(columns, self.categories, name)
        cells = {n: _Cells.of(column) for n, column in enumerate(columns) if n not in numbers}
        return self._joined(numbers, cells)

    def _joined(self, numbers: dict[int, Array], cells: dict[int, "_Cells"]) -> Array:
        columns = [
            numbers[n] if levels is None else cells[n].codes(levels, self._step)
            for n, levels in enumerate(self.categories)
        ]
        rows = np.empty((len(columns[0]), len(columns)))
        for part in spans(len(rows), ROWS_AT_ONCE):
            rows[part] = np.array([column[part] for column in columns]).T
        return rows

    def indicators(self, rows: Array, weights: Array) -> Array:
        """The numbers, and a column for each of the heaviest categories that marks its rows."""
        columns, starts, stops = self._bounds.T
        if not len(columns):
            return rows
        places = (rows[:, columns] / self._step).astype(np.intp) + starts
        masses = np.bincount(places.ravel(), weights.repeat(len(columns)))
        chosen = np.argsort(-masses, kind="stable")[:MOST_INDICATORS]
        marks = places[:, np.searchsorted(stops, chosen, side="right")] == chosen
        # A mismatch differs in two marks.
        both = np.hstack([np.delete(rows, columns, axis=1), marks * math.sqrt(self.gamma / 2)])
        return np.ascontiguousarray(both)

    def update(self, points: PointSet, assignment: Assignment, centers: Array) -> Array:
        bounds, updated = self._bounds, np.ascontiguousarray(assignment.means(centers))
        votes = np.zeros((len(centers), bounds[-1, 2] if len(bounds) else 0))
        voters = points.rows, points.weights, assignment.labels
        find_modes(*voters, bounds, self._step, votes, updated)
        return updated

    def restore(self, centers: Array) -> Array:
        restored = centers.astype(object)
        for column, levels in enumerate(self.categories):
            if levels is not None:
                codes = (centers[:, column] / self._step).astype(int)
                restored[:, column] = [levels[code] for code in codes]
        return restored

    @cached_property
    def _bounds(self) -> Array:
        """Each column of categories, and where its categories start and stop among them all."""
        sizes = np.array([len(levels or ()) for levels in self.categories])
        stops = sizes.cumsum()
        return np.column_stack([np.arange(len(sizes)), stops - sizes, stops])[sizes > 0]

    @cached_property
    def _step(self) -> float:
        return float(2 ** math.ceil(math.log2(self.gamma) / 2 + 0.5))


class ByColumn(list[Array]):
    """Points as columns, so that numbers need not become objects beside the words."""


def _columns(points: Any, name: str) -> list[Array]:
    if isinstance(points, ByColumn):
        return points
    table = np.asarray(points, dtype=None if isinstance(points, np.ndarray) else object)
    table = table[:, None] if table.ndim == 1 else table
    if table.ndim != 2 or not table.size:
        raise InputError(f"{name} must have one row for each point, not the shape {table.shape}")
    return list(table.T)


def _numbers(
    columns: list[Array], categories: list[list[Any] | None], name: str
) -> dict[int, Array]:
    return {
        n: checked_points(column, name, first_column=n)[:, 0].astype(np.float64, copy=False)
        for n, column in enumerate(columns)
        if categories[n] is None
    }


def _has_words(column: Array) -> bool:
    return column.dtype.kind not in "iuf" and any(
        isinstance(cell, str | bool) for cell in column.tolist()
    )


def _plain(cell: Any) -> Any:
    return cell.item() if isinstance(cell, np.generic) else cell


def _is_missing(cell: Any) -> bool:
    """None, NaN, or pandas's NA, which is neither equal nor unequal to itself."""
    return cell is None or _plain(cell == cell) is not True


@dataclass(frozen=True)
class _Cells:
    """A column of categories as a few cells, some of which may be equal, and each row's cell."""

    some: list[Any]
    places: Array

    @classmethod
    def of(cls, column: Array) -> "_Cells":
        # Readers and pandas give equal words as one object, so addresses tell most of them apart
        # with no step in Python.
        keys = np.frombuffer(column.tobytes(), np.uintp) if column.dtype == object else column
        distinct = np.unique(keys[:GUESSED_ROWS]) if keys.dtype.kind in "biuf" else None
        if distinct is None or 2 * len(distinct) > GUESSED_ROWS or len(keys) <= GUESSED_ROWS:
            return cls(column.tolist(), np.arange(len(column)))
        places = np.searchsorted(distinct, keys)
        if (are_new := distinct.take(places, mode="clip") != keys).any():
            distinct = np.union1d(distinct, keys[are_new])
            places = np.searchsorted(distinct, keys)
        rows = np.empty(len(distinct), np.intp)
        rows[places] = np.arange(len(keys))
        # Addresses vary from run to run, and must not decide which of 1 and 1.0 names a category.
        order = rows.argsort()
        return cls(column[rows[order]].tolist(), order.argsort()[places])

    def levels(self) -> list[Any]:
        levels = [_plain(cell) for cell in set(self.some)]
        if any(map(_is_missing, levels)):
            row = np.array([*map(_is_missing, self.some)])[self.places].argmax()
            raise InputError(f"points has a missing category at row {row}")
        return sorted(levels, key=lambda level: (isinstance(level, str), level))

    def codes(self, levels: list[Any], step: float) -> Array:
        """A category that was never seen gets -1 step, and so differs from all."""
        numbers = {level: number for number, level in enumerate(levels)}
        codes = np.fromiter(map(numbers.get, self.some, repeat(-1)), np.int64, len(self.some))
        return (codes * step)[self.places]


METRIC = Mismatch
