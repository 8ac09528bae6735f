"""Choose the columns to cluster, and read their values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.validate import LARGEST_VALUE
from quantize.errors import InputError, OptionError, require_choice
from quantize.running.parallel import spans
from quantize.support.phrases import phrase
from quantize.table.delimiter import SPACES
from quantize.table.ids import is_id
from quantize.table.layout import numeric_columns
from quantize.table.numbers import bare, decimal_marks, is_missing, to_number
from quantize.table.sheet import Sheet
from quantize.table.totals import labelled_totals

ColumnsLike = str | Sequence[str | int]
SAMPLED_ROWS, ROWS_AT_ONCE = 400, 20_000


@dataclass(frozen=True, eq=False)
class Columns:
    """Reads the columns of a sheet."""

    sheet: Sheet
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            require_choice("decimal", self.decimal, [".", ","])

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
        return numeric_columns(self._sample)

    @cached_property
    def totals(self) -> list[int]:
        return labelled_totals(self.sheet)

    @cached_property
    def data(self) -> Sheet:
        """The rows that are not totals. `words` and `numbers` read these."""
        return self.sheet.without(self.totals)

    def find(self, wanted: ColumnsLike) -> list[int]:
        """Positions, from names, numbers from 1, or ranges such as 2-5."""
        exact = {name: at for at, name in enumerate(self.names)}
        by_name = {name.casefold(): at for name, at in exact.items()} | exact
        words: Sequence[str | int] = wanted
        if isinstance(wanted, str):  # One name may hold a comma.
            words = [wanted] if wanted.strip().casefold() in by_name else re.split("[,，]", wanted)
        found: list[int] = []
        for word in words:
            text = str(word).strip()
            span = re.fullmatch(r"(\d{1,6})(?:(?:-|\.\.)(\d{1,6}))?", text)
            is_position = not isinstance(word, str) and word in range(len(self.names) + 1)
            if not is_position and (text in by_name or text.casefold() in by_name):
                found.append(by_name.get(text, by_name.get(text.casefold(), 0)))
            elif span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(self.names):
                found += range(int(span[1]) - 1, int(span[2] or span[1]))
            else:
                raise OptionError(
                    f"there is no column {text!r}; give a position from 1, "
                    f"or one of {', '.join(self.names[:40])}"
                )
        return list(dict.fromkeys(found))

    def by_default(self, with_words: bool, notes: list[str]) -> list[int]:
        """The columns of numbers, and of words if wanted, less those that only name the rows."""
        filled = [
            at
            for at in range(len(self.names))
            if not all(is_missing(row[at]) for row in self._sample)
        ]
        usable = filled if with_words else self.numeric
        ids = [at for at in usable if self._is_id(at)]
        ids = ids if len(ids) < len(usable) else ids[:-1]
        if not usable:
            raise InputError("no column holds numbers; --algorithm modes clusters words")
        empty = [at for at, name in enumerate(self.sheet.header) if name and at not in filled]
        words = [at for at in filled if at not in usable]
        kinds = phrase("ids"), phrase("words"), phrase("empty")
        for kind, places in zip(kinds, (ids, words, empty), strict=True):
            if names := ", ".join(self.names[at] for at in places):
                notes.append(phrase("Left out as {kind}: {names}.", kind=kind, names=names))
        return [at for at in usable if at not in ids]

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
        marks, records = self.marks(places), self.data.records
        values = np.empty((len(records), len(places)))
        for part in spans(len(records), ROWS_AT_ONCE) if places else ():
            values[part] = self._plain(records[part], places, marks)
            if not np.isfinite(values[part]).all():
                values[part] = self._carefully(part, places, marks)
        return values

    def marks(self, places: list[int]) -> list[str]:
        """Each column's decimal mark: by its own cells, or else by those of the others."""
        floats = self.sheet.with_floats
        if self.decimal:
            return ["." if at in floats else self.decimal for at in places]
        seen = {
            at: decimal_marks(row[at] for row in self._sample) for at in {*self.numeric, *places}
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
    def _sample(self) -> list[list[str]]:
        records = self.data.records
        spread = records[SAMPLED_ROWS // 2 :: max(1, 2 * len(records) // SAMPLED_ROWS)]
        return list(self.sheet.rows(records[: SAMPLED_ROWS // 2] + spread))

    def _may_be_thousands(self, at: int, ambiguous: str) -> bool:
        if self.sheet.delimiter == ",":  # Commas between cells mean a decimal point.
            return False
        if "," in ambiguous or self.sheet.delimiter == ";":
            return True
        # Other points are decimal, unless 900 stands beside 12.000.
        cells = [bare(row[at]) for row in self._sample]
        has_hundreds = any(len(cell) == 3 and cell.isdigit() for cell in cells)
        return has_hundreds and any(cell.endswith("0") for cell in cells if "." in cell)

    def _is_id(self, at: int) -> bool:
        cells = [row[at] for row in self._sample]
        return is_id(self.sheet.header[at], cells, at == 0, at in self.numeric)

    def _plain(self, records: list[str], places: list[int], marks: list[str]) -> Array:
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

    def _carefully(self, part: slice, places: list[int], marks: list[str]) -> Array:
        rows = list(self.sheet.rows(self.data.records[part]))
        values = np.empty((len(rows), len(places)))
        for column, (at, mark) in enumerate(zip(places, marks, strict=True)):
            numbers: list[Any] = [_read(row[at], mark) for row in rows]
            if None in numbers:
                row = numbers.index(None)
                place = f"row {self.data.row_numbers[part][row]}, column {self.names[at]}"
                raise InputError(f"{place}: {rows[row][at].strip()!r} is not a number")
            values[:, column] = numbers
        return values


def _word(cell: str) -> str | None:
    """As a category, "none" is an answer."""
    word = cell.strip()
    return None if is_missing(word) and word.casefold() not in ("none", "无") else word


def _read(cell: str, mark: str) -> float | None:
    number = to_number(cell, mark)
    return None if number is not None and abs(number) > LARGEST_VALUE else number
