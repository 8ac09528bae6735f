"""The rows that a lab on a table works with."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from quantize._typing import Array
from quantize.errors import InputError
from quantize.labs.choices import Choices
from quantize.support.csv_text import csv_record
from quantize.support.limits import MAX_LAB_ROWS
from quantize.support.phrases import phrase
from quantize.table.io.columns import Columns
from quantize.table.io.delimited import sheet_of_text
from quantize.table.io.formats import read_table
from quantize.table.io.sheet import ReadOptions
from quantize.table.selection import default_columns, find_columns, listed
from quantize.table.values import Values

GeneratedRows = list[Sequence[Any]]  # The first is the header.


@dataclass(frozen=True, eq=False)
class Rows:
    values: Values
    places: list[int]  # of the clustered columns
    notes: list[str]

    @classmethod
    def load(
        cls,
        choices: Choices,
        generate: Callable[[], GeneratedRows],
        choose: Callable[[Columns, list[int]], list[int]],
        counts: range,
    ) -> "Rows":
        """Read the student's table, or else `generate` one.

        Unless the student names the columns, the lab may `choose` among the measurements. It needs
        one of these `counts` of columns.
        """
        if choices.data is None:
            text = "\n".join(map(csv_record, generate()))
            table = Columns(sheet_of_text(text, ReadOptions(header=True)))
        else:
            table = read_table(choices.data, choices.reading)
        if len(table.sheet.records) > MAX_LAB_ROWS:
            raise InputError(f"a lab takes at most {MAX_LAB_ROWS:,} rows; `cluster` takes more")
        if choices.columns is None:
            measurements, notes = default_columns(table)
            places = choose(table, measurements)
        else:
            places, notes = find_columns(table, choices.columns), []
        if len(places) not in counts:
            needed = f"{counts[0]}" + f" to {counts[-1]}" * (len(counts) > 1)
            raise InputError(
                f"this lab needs {needed} columns of numbers, not {len(places)}; see --columns"
            )
        values = Values.read(table, places)
        used = phrase("Columns used: {names}.", names=listed(values.names))
        return cls(values, places, [*table.sheet.notes, *notes, used, *values.describe_left_out()])

    @property
    def points(self) -> Array:
        return self.values.numbers

    def names(self, usual: Sequence[str] = ()) -> list[str]:
        """The columns' own names, or the usual ones if the file has no header."""
        is_usual = not self.values.table.sheet.has_header and len(usual) == len(self.places)
        return list(usual if is_usual else self.values.names)

    def ids(self) -> list[str]:
        """The first column that is not clustered, or else the rows' numbers."""
        sheet = self.values.table.sheet
        spare = next((at for at in range(len(sheet.header)) if at not in self.places), None)
        cells = (
            str(number) if spare is None else row[spare]
            for number, row in enumerate(sheet.rows(), 1)
        )
        return list(compress(cells, self.values.is_complete))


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
