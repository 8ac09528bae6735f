"""How well clusters agree with the classes that a table is known to have."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import OptionError
from quantize.support.text import usual_spellings
from quantize.table import roles
from quantize.table.io.columns import Columns
from quantize.table.selection import find_columns
from quantize.table.values import Values

MOST_CLASSES = 200  # More make no readable matrix, and are likelier to be names.


@dataclass(frozen=True, eq=False)
class Agreement:
    """Clusters beside known classes.

    Attributes
    ----------
    column : str
        Where the classes come from.
    classes : list of str
        In the order in which they first appear.
    matrix : ndarray of shape (classes, k)
        The rows of each class in each cluster.
    """

    column: str
    classes: list[str]
    matrix: Array

    @classmethod
    def of(cls, column: str, known: Sequence[Any], labels: Array, k: int) -> "Agreement":
        """A row whose class is None is left out."""
        numbers = {name: at for at, name in enumerate(filter(None, dict.fromkeys(known)))}
        codes = np.array([numbers.get(name, -1) for name in known])
        matrix = confusion(codes[codes >= 0], labels[codes >= 0], (len(numbers), k))
        return cls(column, list(numbers), matrix)

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Classes with the clusters that stand for them, one to one."""
        return best_pairs(self.matrix)

    @property
    def accuracy(self) -> float:
        """The share of the rows that lie in their class's cluster."""
        return float(sum(self.matrix[pair] for pair in self.pairs) / self.matrix.sum())

    @property
    def adjusted_rand(self) -> float:
        """Hubert and Arabie's index: 1 for the same partition, and about 0 by chance."""
        counts = self.matrix.astype(float)
        both, in_class, in_cluster, every = (
            float(np.sum(n * (n - 1) / 2))
            for n in (counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum())
        )
        chance, most = in_class * in_cluster / max(every, 1), (in_class + in_cluster) / 2
        return 1.0 if most == chance else (both - chance) / (most - chance)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return {
            "column": self.column,
            "classes": self.classes,
            "matrix": self.matrix.tolist(),
            "accuracy": self.accuracy,
            "adjusted_rand": self.adjusted_rand,
        }


def class_column(table: Columns, truth: str | int | None) -> int | None:
    """The column that the user names, or else the last that looks like known classes."""
    if truth is not None:
        if len(places := find_columns(table, [truth])) > 1:
            raise OptionError("truth names one column")
        return places[0]
    last, numeric = len(table.names) - 1, set(table.numeric)
    for at, name in reversed(list(enumerate(table.sheet.header))):
        # Without a header, data sets such as iris end in their class.
        name = "class" if at == last and not (table.sheet.has_header or at in numeric) else name
        if roles.CLASS_NAME.fullmatch(name) or roles.CODED_CLASS_NAME.fullmatch(name):
            cells = roles.filled_cells([row[at] for row in table.sample])
            are_repeated = 1 < len(set(cells)) < len(cells)
            if are_repeated and (at not in numeric or roles.is_known_class(name, cells, True)):
                return at
    return None


def known_classes(values: Values, truth: str | int | None) -> tuple[str, list[Any]] | None:
    """The name of that column and each complete row's class, unless it is clustered itself."""
    table = values.table
    if (at := class_column(table, truth)) is None:
        return None
    if truth is None and table.names[at] in values.names:
        return None
    is_complete = np.delete(values.is_complete, table.totals)
    known = list(compress(table.words([at])[0][:, 0], is_complete))
    usual = usual_spellings(filter(None, known))
    if 0 < len(set(usual.values())) <= MOST_CLASSES:
        return table.names[at], list(map(usual.get, known))
    if truth is not None:
        raise OptionError(f"{table.names[at]} must hold from 1 to {MOST_CLASSES} classes")
    return None


def count_agreeing(labels: Array, others: Array, weights: Array | None = None) -> int:
    """How many points two labellings agree on, once their clusters are paired at best."""
    matrix = confusion(labels, others, (int(labels.max()) + 1, int(others.max()) + 1), weights)
    return int(sum(matrix[pair] for pair in best_pairs(matrix)))


def confusion(
    rows: Array, columns: Array, shape: tuple[int, int], weights: Array | None = None
) -> Array:
    places = np.ravel_multi_index((rows, columns), shape)
    return np.bincount(places, weights, shape[0] * shape[1]).reshape(shape)


def best_pairs(gains: Array) -> list[tuple[int, int]]:
    """Rows paired with columns so that their gains add up to the most."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(gains, maximize=True)
    return list(zip(rows.tolist(), columns.tolist(), strict=True))
