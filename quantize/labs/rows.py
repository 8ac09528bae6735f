"""The rows that a lab on a table works with."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

from quantize._typing import Array
from quantize.errors import InputError, OptionError
from quantize.labs.choices import Choices
from quantize.support.csv_text import csv_record
from quantize.support.limits import MAX_LAB_COLUMNS, MAX_LAB_ROWS
from quantize.support.phrases import phrase
from quantize.table.agreement import known_classes
from quantize.table.io.columns import Columns
from quantize.table.io.delimited import sheet_of_text
from quantize.table.io.formats import read_table
from quantize.table.io.points import are_points
from quantize.table.io.sheet import ReadOptions
from quantize.table.selection import default_columns, find_columns, listed
from quantize.table.values import Values

GeneratedRows = list[Sequence[Any]]  # The first is the header.
NAMING_COLUMNS = 5  # Names are sought in this many of the columns that are not clustered.
ANY_COUNT = range(1, MAX_LAB_COLUMNS + 1)


@dataclass(frozen=True, eq=False)
class Rows:
    values: Values
    places: list[int]  # of the clustered columns
    names: list[str]  # theirs
    notes: list[str]
    known: tuple[str, list[Any]] | None  # a column of classes, and its cells

    @classmethod
    def load(
        cls,
        choices: Choices,
        generate: Callable[[], GeneratedRows],
        choose: Callable[[Columns, list[int]], list[int]],
        counts: range,
        usual_names: Sequence[str] = (),
    ) -> "Rows":
        """Read the student's table, or else `generate` one.

        Unless the student names the columns, the lab may `choose` among the measurements. It needs
        one of these `counts` of columns. The `usual_names` stand in for a header.
        """
        if choices.data is None:
            text = "\n".join(map(csv_record, generate()))
            table = Columns(sheet_of_text(text, ReadOptions(header=True)))
        elif is_typed(choices.data):
            table = Columns(sheet_of_text(choices.data, choices.reading))
        else:
            table = read_table(choices.data, choices.reading)
        if len(table.sheet.records) > MAX_LAB_ROWS:
            raise InputError(f"a lab takes at most {MAX_LAB_ROWS:,} rows; `cluster` takes more")
        if choices.columns is None:
            measurements, notes = default_columns(table, truth=choices.truth)
            places = choose(table, measurements)
            notes = [] if is_typed(choices.data) else notes  # Such as that A and B are words.
        else:
            places, notes = find_columns(table, choices.columns), []
        if len(places) not in counts:
            needed = f"{counts[0]}" + f"-{counts[-1]}" * (len(counts) > 1)
            raise InputError(
                f"this lab needs {needed} columns of numbers, not {len(places)}; see --columns"
            )
        values = Values.read(table, places)
        used = phrase("Columns used: {names}.", names=listed(values.names))
        notes = [*table.sheet.notes, *notes, used, *values.describe_left_out()]
        names = list(values.names)
        if not table.sheet.has_header:
            numbered = [f"x{at + 1}" for at in places]
            names = list(usual_names) if len(usual_names) == len(places) else numbered
        return cls(values, places, names, notes, known_classes(values, choices.truth))

    @property
    def points(self) -> Array:
        return self.values.numbers

    @property
    def distinct(self) -> tuple[Array, None]:
        """The points that are clustered, and their weights."""
        return self.points, None

    def for_each_point(self, labels: Array) -> Array:
        return labels

    @cached_property
    def ids(self) -> list[str]:
        """The first column that is not clustered and names the rows, or else their numbers."""
        sheet, is_complete = self.values.table.sheet, self.values.is_complete
        spare = [at for at in range(len(sheet.header)) if at not in self.places][:NAMING_COLUMNS]
        rows = ([row[at].strip() for at in spare] for row in compress(sheet.rows(), is_complete))
        numbers = [str(at + 1) for at in is_complete.nonzero()[0]]
        return next(filter(_are_names, map(list, zip(*rows, strict=True))), numbers)

    def place_of(self, row: str) -> int:
        """Among the points, that of a row given by its number from 1, or by any of its names."""
        is_complete, sheet = self.values.is_complete, self.values.table.sheet
        if re.fullmatch(r"[1-9][0-9]{0,8}", row) and int(row) <= len(is_complete):
            found = [int(row) - 1]
        else:
            spare = [at for at in range(len(sheet.header)) if at not in self.places]
            names = [{cells[at].strip() for at in spare} for cells in sheet.rows()]
            found = [at for at, each in enumerate(names) if row in each] or [
                at for at, each in enumerate(names) if row.casefold() in map(str.casefold, each)
            ]
        if not found:
            raise OptionError(
                f"there is no row {row!r}; give a number from 1 to {len(is_complete)}, or a name"
            )
        if len(found) > 1:
            raise OptionError(f"{len(found)} rows are called {row!r}; give the row's number")
        if not is_complete[found[0]]:
            raise OptionError(f"the row {row!r} is a total or lacks a value, so it is no start")
        return int(is_complete[: found[0]].sum())


def is_typed(data: Any) -> bool:
    """Whether the data is no file's name, but the points themselves."""
    return (
        isinstance(data, str)
        and not os.path.lexists(data)
        and are_points(data.splitlines())
        and not re.search(r"\.[A-Za-z]\w*$", data)
    )


def _are_names(cells: list[str]) -> bool:
    """A few may be alike. Measurements that were passed over have fractions."""
    return len(set(cells)) > 0.8 * len(cells) and not re.search(
        r"^\d+\.\d*[1-9]$", "\n".join(cells), re.M
    )


def by_name(
    table: Columns, patterns: Sequence[str], named: Sequence[int], others: Sequence[int]
) -> list[int]:
    """For each pattern, the first of `named` whose name holds it, or else the next of `others`."""
    found: list[int | None] = []
    for pattern in patterns:
        fitting = (at for at in named if re.search(pattern, table.names[at], re.IGNORECASE))
        found.append(next((at for at in fitting if at not in found), None))
    spare = (at for at in others if at not in found)
    places = [next(spare, None) if at is None else at for at in found]
    return [at for at in places if at is not None]


def without_flags(table: Columns, places: list[int], needed: int) -> list[int]:
    """Less the columns that hold a code such as 0 or 1 for sex, if enough others remain."""
    others = [at for at in places if not {row[at].strip() for row in table.sample} <= {*"012", ""}]
    return others if len(others) >= needed else places
