"""Read a sheet's columns as numbers or as words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.validate import LARGEST_VALUE
from quantize.errors import InputError
from quantize.running.parallel import spans
from quantize.support.text import shortened
from quantize.table.io.layout import numeric_columns
from quantize.table.io.numbers import bare, is_missing, likely_decimal_mark, to_number
from quantize.table.io.records import SPACES
from quantize.table.io.sheet import Sheet
from quantize.table.io.totals import labelled_totals

# Columns are judged by this many first rows, and as many again from all over the table.
LEADING_ROWS = 200
ROWS_AT_ONCE = 20_000  # Bounds the cells that are held as strings.


@dataclass(frozen=True, eq=False)
class Columns:
    """Reads the columns of a sheet."""

    sheet: Sheet
    decimal: str | None = None

    @cached_property
    def names(self) -> list[str]:
        """A name for each column that no other has."""
        typed, names = set(self.sheet.header), dict[str, None]()
        for number, name in enumerate(self.sheet.header, 1):
            if not name or name in names:
                name = f"{name or 'column'} {number}"
                while name in typed or name in names:
                    name += "'"
            names[name] = None
        return list(names)

    @cached_property
    def numeric(self) -> list[int]:
        """The places of the columns that mostly hold numbers."""
        return numeric_columns(self.sample)

    @cached_property
    def totals(self) -> list[int]:
        return labelled_totals(self.sheet)

    @cached_property
    def data(self) -> Sheet:
        """The rows that are not totals. `words` and `numbers` read these."""
        return self.sheet.without(self.totals)

    def words(self, places: list[int]) -> tuple[Array, Array]:
        """Cells without their outer spaces, and for each row whether none is missing."""
        records = self.data.records
        words = np.empty((len(records), len(places)), object, order="F")
        is_complete = np.ones(len(records), bool)
        for part in spans(len(records), ROWS_AT_ONCE) if places else ():
            cells = self.sheet.cells(records[part])
            for column, at in enumerate(places):
                typed = cells[at :: len(self.names)]
                # Equal words become one object, which saves memory and later comparisons.
                cleaned = {cell: _word(cell) for cell in set(typed)}
                found = np.fromiter(map(cleaned.__getitem__, typed), object, len(typed))
                words[part, column] = found
                if None in cleaned.values():
                    is_complete[part] &= found.astype(bool)
        return words, is_complete

    def numbers(self, places: list[int]) -> Array:
        """NaN where a value is missing."""
        marks, records = self.decimal_marks(places), self.data.records
        values = np.empty((len(records), len(places)))
        for part in spans(len(records), ROWS_AT_ONCE) if places else ():
            values[part] = self._plain_numbers(records[part], places, marks)
            if not np.isfinite(values[part]).all():
                values[part] = self._numbers_cell_by_cell(part, places, marks)
        return values

    def decimal_marks(self, places: list[int]) -> list[str]:
        """Each column's decimal mark: by its own cells, or else by those of the others."""
        floats = self.sheet.with_floats
        if self.decimal:
            return ["." if at in floats else self.decimal for at in places]
        seen = {
            at: likely_decimal_mark(row[at] for row in self.sample)
            for at in {*self.numeric, *places}
        }
        proven = {mark for at, (mark, _) in seen.items() if mark and at not in floats}
        usual = proven.pop() if len(proven) == 1 else None
        marks = []
        for at in places:
            mark, ambiguous = (".", None) if at in floats else seen[at]
            if ambiguous and not (mark or usual) and self._may_be_thousands(at, ambiguous):
                raise InputError(
                    f"{ambiguous} in {self.names[at]} may have a decimal mark or a thousands "
                    "mark; say which with --decimal . or --decimal ,"
                )
            marks.append(mark or usual or ".")
        return marks

    @cached_property
    def sample(self) -> list[list[str]]:
        """The rows by which the columns are judged."""
        records = self.data.records
        spread = records[LEADING_ROWS :: max(1, len(records) // LEADING_ROWS)]
        return list(self.sheet.rows(records[:LEADING_ROWS] + spread))

    def _may_be_thousands(self, at: int, ambiguous: str) -> bool:
        if self.sheet.delimiter == ",":  # Commas between cells mean a decimal point.
            return False
        if "," in ambiguous or self.sheet.delimiter == ";":
            return True
        # Other points are decimal, unless 900 stands beside 12.000.
        cells = [bare(row[at]) for row in self.sample]
        has_hundreds = any(len(cell) == 3 and cell.isdigit() for cell in cells)
        return has_hundreds and any(cell.endswith("0") for cell in cells if "." in cell)

    def _plain_numbers(self, records: list[str], places: list[int], marks: list[str]) -> Array:
        """numpy's quick reader; NaN unless every cell is a plain number."""
        delimiter = None if self.sheet.delimiter == SPACES else self.sheet.delimiter
        if "," in marks:
            if "." in marks or delimiter == ",":
                return np.full(1, np.nan)
            swap = {ord(","): ".", ord("."): "_"}
            records = [record.translate(swap) for record in records]
        try:
            return np.loadtxt(
                records, delimiter=delimiter, usecols=places, quotechar='"', comments=None, ndmin=2
            )
        except ValueError:
            return np.full(1, np.nan)

    def _numbers_cell_by_cell(self, part: slice, places: list[int], marks: list[str]) -> Array:
        rows = list(self.sheet.rows(self.data.records[part]))
        values = np.empty((len(rows), len(places)))
        for column, (at, mark) in enumerate(zip(places, marks, strict=True)):
            numbers: list[Any] = [_number(row[at], mark) for row in rows]
            if None in numbers:
                row = numbers.index(None)
                place = f"row {self.data.row_numbers[part][row]}, column {self.names[at]}"
                raise InputError(f"{place}: {shortened(rows[row][at].strip())!r} is not a number")
            values[:, column] = numbers
        return values


def _word(cell: str) -> str | None:
    """As a category, "none" is an answer."""
    word = cell.strip()
    return None if is_missing(word) and word.casefold() not in ("none", "无") else word


def _number(cell: str, mark: str) -> float | None:
    number = to_number(cell, mark)
    return None if number is not None and abs(number) > LARGEST_VALUE else number
