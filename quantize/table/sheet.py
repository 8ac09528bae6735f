"""A table's cells as they were typed."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress, pairwise, repeat
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.support.phrases import phrase
from quantize.support.units import counted
from quantize.table import layout
from quantize.table.delimiter import (
    SPACES,
    find_delimiter,
    split_lines,
    with_plain_commas,
    without_brackets,
)
from quantize.table.layout import LOOKED_AT
from quantize.table.numbers import is_number

# Delimiters, quotes and spaces: a line of only these is an empty row.
BLANKS = ' \t,;|"，\u3000\xa0\x1a'
MAX_COLUMNS = 16384


@dataclass(frozen=True, eq=False)
class Sheet:
    """Each row is kept as its line of text, which is compact and quick to write back."""

    header: list[str]
    records: list[str]
    delimiter: str
    row_numbers: Array  # as an editor or a spreadsheet shows them
    notes: list[str] = field(default_factory=list)
    stored: list[Any] | None = None  # a workbook's own values and formats, by row number
    with_floats: frozenset[int] = frozenset()  # columns in which a point is surely a decimal mark

    def rows(self, records: Sequence[str] | None = None) -> Iterator[list[str]]:
        """Cells, padded to the header's length."""
        width = len(self.header)
        for row in split_lines(self.records if records is None else records, self.delimiter):
            yield row if len(row) == width else (row + [""] * width)[:width]

    def without(self, places: list[int]) -> "Sheet":
        if not places:
            return self
        kept = np.delete(np.arange(len(self.records)), places)
        records = [self.records[at] for at in kept]
        return replace(self, records=records, row_numbers=self.row_numbers[kept])

    def cells(self, records: Sequence[str]) -> list[str]:
        """Those of all the rows in one list, which is far quicker where nothing is quoted."""
        text = self.delimiter.join(records)
        if self.delimiter == SPACES or '"' in text:
            return list(chain.from_iterable(self.rows(records)))
        return text.split(self.delimiter)


def sheet_of_text(text: str, has_header: bool | None, decimal: str | None = None) -> Sheet:
    if "\0" in text:
        raise InputError("it is not a text file")
    lines = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")
    try:
        if hint := re.fullmatch(r'"?sep=(.)"?[,;\t ]*', lines[0]):  # Excel's way to name it.
            delimiter, lines[0] = hint[1], ""
        else:
            lines = without_brackets(lines)
            lines = with_plain_commas(lines) if "，" in text else lines
            head = [line for line in lines[: 20 * LOOKED_AT] if line.strip(BLANKS)]
            delimiter = find_delimiter(head, decimal)
        records, numbers = split_records(lines, delimiter, '"' in text)
        return sheet_of_records(records, numbers, delimiter, has_header)
    except csv.Error as error:
        raise InputError(f"it is not a table, or a quote is never closed: {error}") from error


def sheet_of_records(
    records: list[str], numbers: Array, delimiter: str, has_header: bool | None, stored: Any = None
) -> Sheet:
    is_used = list(map(bool, map(str.strip, records, repeat(BLANKS))))
    records = list(compress(records, is_used))
    numbers = numbers[np.array(is_used, bool)]
    if not records:
        raise InputError("the table is empty")
    # numpy writes "# " before its header.
    head = list(
        split_lines([record.removeprefix("# ") for record in records[:LOOKED_AT]], delimiter)
    )
    names, start = layout.find_start(head, has_header)
    width = max(map(len, head[start : start + 20]), default=0)
    header = [] if names is None else [cell.strip() for cell in head[names]]
    if header and stored is None:
        # R leaves its row names unnamed. Between commas, only its quotes tell that from 1,200.
        is_from_r = delimiter not in ",，" or all(r[0] == '"' for r in records[start : start + 20])
        if is_from_r and len(header) == width - 1 and all(row[-1] for row in head[start:]):
            header.insert(0, "")
        width = len(header)
    elif header:
        width = max(width, len(header))
    stop = len(records)
    while stop > start and layout.is_footnote(
        next(split_lines(records[stop - 1 : stop], delimiter)), width
    ):
        stop -= 1
    if stop <= start:
        raise InputError("the table has a header but no rows")
    if width > MAX_COLUMNS:
        raise InputError(f"the table has {width:,} columns, above the limit of {MAX_COLUMNS:,}")
    notes: list[str] = []
    if names is None:
        notes.append(phrase("The table has no header, so its columns are numbered."))
    elif has_header is None and sum(map(is_number, header)) > 1:
        notes.append(phrase("The first row is taken for a header; if it is data, set --no-header."))
    if skipped := start - (names is not None) + len(records) - stop:
        notes.append(phrase("Skipped {lines} of title or notes.", lines=counted(skipped, "line")))
    numbered = [f"column {number + 1}" for number in range(width)]
    header = header + [""] * (width - len(header)) if header else numbered
    records, numbers = records[start:stop], numbers[start:stop]
    _even_out(records, numbers, delimiter, width)
    return Sheet(header, records, delimiter, numbers, notes, stored)


def record_of(cells: Sequence[object], delimiter: str = ",") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerow(cells)
    return buffer.getvalue()[:-2]


def split_records(lines: list[str], delimiter: str, has_quotes: bool) -> tuple[list[str], Array]:
    """Lines joined where a quoted cell runs over several, and the number of each first line."""
    if not has_quotes:
        return lines, np.arange(len(lines)) + 1
    reader = split_lines([*lines, ""], delimiter)
    ends = [0, *(reader.line_num for _ in reader)]
    if ends[-2] != len(lines):
        raise InputError(f"line {ends[-2] + 1} opens a quote that is never closed")
    records = [lines[a] if b == a + 1 else "\n".join(lines[a:b]) for a, b in pairwise(ends[:-1])]
    return records, np.array(ends[:-2]) + 1


def _even_out(records: list[str], numbers: Array, delimiter: str, width: int) -> None:
    """Give every record exactly `width` cells. One with more that are filled is an error."""
    is_spaced = delimiter == SPACES
    for at, record in enumerate(records):
        if not (is_spaced or '"' in record) and record.count(delimiter) == width - 1:
            continue
        is_plain = is_spaced and '"' not in record
        cells = record.split() if is_plain else next(split_lines([record], delimiter))
        if len(cells) == width:
            continue
        if is_spaced or any(cell.strip() for cell in cells[width:]):
            is_short = len(cells) < width
            cause = "is a value missing" if is_short else "does a value hold the delimiter"
            raise InputError(
                f"row {numbers[at]} has {len(cells)} cells, "
                f"but the table has {width} columns; {cause}?"
            )
        records[at] = record_of((cells + [""] * width)[:width], delimiter)
