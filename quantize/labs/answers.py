"""Read a student's own result: centres or labels, laid out in any of the usual ways."""

import re
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.result import Pass
from quantize.errors import InputError
from quantize.labs.experiment import Setup
from quantize.labs.pixels import Pixels
from quantize.labs.rows import Rows
from quantize.support.limits import MAX_LAB_CLUSTERS
from quantize.table.agreement import best_pairs, count_agreeing
from quantize.table.io.columns import Columns
from quantize.table.io.formats import read_table
from quantize.table.io.numbers import bare, is_missing
from quantize.table.io.sheet import ReadOptions

LABEL_NAME = re.compile(r"cluster|label|idx|簇|类", re.IGNORECASE)
DOUBLE_ROUNDING = 1e-11  # of the largest value


@dataclass(frozen=True, eq=False)
class Answer:
    """One reading of the student's file: labels, or centres with half a unit of each last digit."""

    labels: Array | None = None
    centers: Array | None = None
    margins: Any = 0

    @property
    def k(self) -> int:
        return len(self.centers) if self.centers is not None else int(np.max(self.labels)) + 1  # type: ignore[arg-type]

    def fits(self, setup: Setup[Any], step: Pass) -> bool:
        """In any order of the clusters. Scaled centres may be given in the data's own units."""
        if self.labels is not None:
            return count_agreeing(self.labels, setup.data.for_each_point(step.labels)) == len(
                self.labels
            )
        is_moved = setup.is_scaled or setup.choices.distance.is_angle
        return self.has_centers(step.centers) or (is_moved and self.has_centers(setup.means(step)))

    def has_centers(self, centers: Array) -> bool:
        if self.centers is None or self.centers.shape != centers.shape:
            return False
        margins = self.margins + DOUBLE_ROUNDING * np.abs(centers).max()
        are_near = (np.abs(self.centers - centers[:, None]) <= margins).all(axis=2)
        return all(are_near[pair] for pair in best_pairs(are_near))


def read_answers(source: Any, setup: Setup[Any], k: int) -> list[Answer]:
    """Every way in which a table may be meant."""
    names, decimal = setup.data.names, setup.choices.reading.decimal
    try:
        # A first row of numbers may pass for a header, which its shape then belies.
        tables = [
            read_table(source, ReadOptions(None, decimal, header)) for header in (None, False)
        ]
        for table in tables:
            if answers := _as_centers(table, names, k) or _as_labels(table, setup.data):
                return answers
        rows, columns = len(tables[0].data.records), len(tables[0].names)
        if rows <= MAX_LAB_CLUSTERS and (answers := _as_centers(tables[0], names, rows)):
            return answers
    except InputError as error:
        raise InputError(f"the result to check: {error}") from error
    raise InputError(
        f"the result to check has {rows:,} rows of {columns:,}; "
        f"give {k} centres of {len(names)} numbers, or {len(setup.points):,} labels"
    )


def _as_centers(table: Columns, names: list[str], k: int) -> list[Answer]:
    """A row for each, under the data's own names or perhaps after its number; or a column."""
    places, count, width = table.numeric, len(table.data.records), len(names)
    if set(names) <= set(table.names):
        places = [table.names.index(name) for name in names]
    elif (count, len(places)) == (k, width + 1) and (
        np.diff(table.numbers(places[:1]).T) == 1
    ).all():
        places = places[1:]
    if (k, width) not in ((count, len(places)), (len(places), count)):
        return []
    values, marks = table.numbers(places), table.decimal_marks(places)
    margins = np.array(
        [list(map(_margin, (row[at] for at in places), marks)) for row in table.data.rows()]
    )
    readings = (values, margins), (values.T, margins.T)
    return [Answer(None, *each) for each in readings if each[0].shape == (k, width)]


def _margin(cell: str, decimal: str) -> float:
    digits, _, power = bare(cell).lower().partition("e")
    exponent = int(power) if re.fullmatch(r"[-+]?\d{1,3}", power) else 0
    return 0.5 * 10.0 ** min(exponent - len(digits.partition(decimal)[2]), 300)


def _as_labels(table: Columns, data: Rows | Pixels) -> list[Answer]:
    """A column, alone or beside the data; a row; or for a picture, a matrix."""
    count, shape = len(data.points), (len(table.data.records), len(table.names))
    if isinstance(data, Pixels) and shape == data.visible.shape:
        cells = np.array(list(table.data.rows()))[data.visible].tolist()
    elif shape == (1, count):
        [cells] = table.data.rows()
    else:
        cells = _label_column(table, data)
    if len(cells) != count or len(typed := set(cells)) > 2 * MAX_LAB_CLUSTERS:
        return []
    if missing := set(filter(is_missing, typed)):
        raise InputError(f"point {min(map(cells.index, missing)) + 1} has no label")
    plain = {cell: re.sub(r"[.,]0+$", "", bare(cell)) for cell in typed}
    labels = np.unique([plain[cell] for cell in cells], return_inverse=True)[1]
    if isinstance(data, Pixels) and data.visible.all() and 1 in shape:
        # MATLAB's reshape goes down the columns.
        return [Answer(labels), Answer(labels.reshape(data.visible.shape[::-1]).T.ravel())]
    return [Answer(labels)]


def _label_column(table: Columns, data: Rows | Pixels) -> list[str]:
    """The last with a fitting name, or else the last, in the order of the points."""
    named = [at for at, name in enumerate(table.names) if LABEL_NAME.search(name)]
    at = (named or [len(table.names) - 1])[-1]
    rows = [(row[0].strip(), row[at]) for row in table.data.rows()]
    if isinstance(data, Rows):
        is_complete = np.delete(data.values.is_complete, data.values.table.totals)
        rows = list(compress(rows, is_complete)) if len(rows) == len(is_complete) else rows
        # Rows that are named may come in any order.
        if at and len(by_name := dict(rows)) == len(data.ids) and by_name.keys() == set(data.ids):
            return [by_name[name] for name in data.ids]
    return [label for _, label in rows]
