"""The rows that a lab on a table works with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from quantize._typing import Array
from quantize.errors import InputError
from quantize.labs.common import Choices
from quantize.report.page import Report
from quantize.support.limits import MAX_LAB_ROWS
from quantize.support.phrases import phrase
from quantize.table.columns import Columns
from quantize.table.read import read_sheet
from quantize.table.sheet import record_of, sheet_of_text
from quantize.table.values import Values


@dataclass(frozen=True, eq=False)
class Rows:
    values: Values
    places: list[int]
    is_headless: bool
    notes: list[str]

    @classmethod
    def load(
        cls,
        choices: Choices,
        generate: Callable[[], list[Sequence[Any]]],
        used: slice,
        counts: range,
        unnamed: slice = slice(None),
    ) -> "Rows":
        """`used` picks from the columns of numbers, of which the lab takes one of `counts`.

        Where no header tells the ids apart, `unnamed` picks from those in turn.
        """
        reading = dict(choices.reading)
        wanted, decimal = reading.pop("columns", None), reading.pop("decimal", None)
        if choices.data is None:
            sheet = sheet_of_text("\n".join(map(record_of, generate())), has_header=True)
        else:
            sheet = read_sheet(choices.data, decimal=decimal, **reading)
        if len(sheet.records) > MAX_LAB_ROWS:
            raise InputError(f"a lab takes at most {MAX_LAB_ROWS:,} rows; `cluster` takes more")
        source = Columns(sheet, decimal)
        notes = list(sheet.notes)
        places = source.by_default(False, notes)[used] if wanted is None else source.find(wanted)
        is_headless = sheet.header[0] == "column 1"
        places = places[unnamed] if is_headless and wanted is None else places
        if len(places) not in counts:
            needed = f"{counts[0]}" + f" to {counts[-1]}" * (len(counts) > 1)
            raise InputError(
                f"this lab needs {needed} columns of numbers, not {len(places)}; see --columns"
            )
        values = Values.read(source, places)
        notes.append(phrase("Columns used: {names}.", names=", ".join(values.names)))
        return cls(values, places, is_headless, notes + values.describe_left_out())

    @property
    def points(self) -> Array:
        return self.values.numbers

    def names(self, usual: Sequence[str] = ()) -> list[str]:
        """The columns' own names, or the usual ones if the file has no header."""
        is_usual = self.is_headless and len(usual) == len(self.places)
        return list(usual if is_usual else self.values.names)

    def ids(self) -> list[str]:
        """The first column that is not clustered, or else the rows' numbers."""
        sheet = self.values.source.sheet
        spare = next((at for at in range(len(sheet.header)) if at not in self.places), None)
        cells = (
            str(number) if spare is None else row[spare]
            for number, row in enumerate(sheet.rows(), 1)
        )
        return [
            cell for cell, is_kept in zip(cells, self.values.is_complete, strict=True) if is_kept
        ]

    def describe(self, report: Report) -> None:
        report.points([report.words.note(note) for note in self.notes])
