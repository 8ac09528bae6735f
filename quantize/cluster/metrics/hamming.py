"""k-modes for categories, and k-prototypes for categories beside numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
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
from quantize.kernels.medians import count_votes
from quantize.kernels.nearest import CAPPED, Distance

# Codes are multiples of its root, and must stay small enough to square.
LARGEST_GAMMA = 1e100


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
        categories = [_levels(c) if n in chosen else None for n, c in enumerate(columns)]
        if gamma is None:
            # A mismatch then counts as much as a step of one standard deviation.
            variances = [c.var() for c in _numbers(columns, categories, "points").values()]
            gamma = float(np.mean(variances)) if variances else 1
            if gamma > LARGEST_GAMMA:
                raise InputError("the numbers are too large to weigh against categories")
        metric = cls(categories, require_number("gamma", gamma, 0, LARGEST_GAMMA) or 1)
        rows = metric.rows(points)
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
        return np.column_stack(
            [
                numbers[n] if levels is None else _codes(columns[n], levels) * self._step
                for n, levels in enumerate(self.categories)
            ]
        )

    def update(self, points: PointSet, assignment: Assignment, centers: Array) -> Array:
        sizes = np.array([len(levels or ()) for levels in self.categories])
        starts = np.where(sizes > 0, sizes.cumsum() - sizes, -1)
        votes = np.zeros((len(centers), sizes.sum()))
        count_votes(points.rows, points.weights, assignment.labels, starts, self._step, votes)
        updated, used = assignment.means(centers), assignment.masses > 0
        for column in np.flatnonzero(sizes):
            own = votes[used, starts[column] : starts[column] + sizes[column]]
            updated[used, column] = own.argmax(axis=1) * self._step
        return updated

    def restore(self, centers: Array) -> Array:
        restored = centers.astype(object)
        for column, levels in enumerate(self.categories):
            if levels is not None:
                codes = (centers[:, column] / self._step).astype(int)
                restored[:, column] = [levels[code] for code in codes]
        return restored

    @property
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


def _levels(column: Array) -> list[Any]:
    levels = [_plain(cell) for cell in set(column.tolist())]
    if any(map(_is_missing, levels)):
        row = [*map(_is_missing, column)].index(True)
        raise InputError(f"points has a missing category at row {row}")
    return sorted(levels, key=lambda level: (isinstance(level, str), level))


def _codes(column: Array, levels: list[Any]) -> Array:
    """A category that was never seen gets -1, and so differs from all."""
    numbers = {level: number for number, level in enumerate(levels)}
    return np.fromiter(map(numbers.get, column.tolist(), repeat(-1)), np.int64, len(column))


METRIC = Mismatch
