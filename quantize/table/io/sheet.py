"""A table's cells as they were typed, without the titles and notes around them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress, repeat
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, require_choice
from quantize.support.choices import DECIMAL_MARKS, DecimalMark
from quantize.support.csv_text import csv_record
from quantize.support.limits import MAX_TABLE_BYTES, MAX_TABLE_COLUMNS
from quantize.support.phrases import phrase
from quantize.support.units import counted
from quantize.table.io.comments import find_comments, header_among
from quantize.table.io.layout import HEAD_ROWS, find_start, is_footnote
from quantize.table.io.numbers import is_number
from quantize.table.io.records import SPACES, split_cells

# Delimiters, quotes, backticks and spaces: a line of only these is an empty row.
BLANKS = ' \t,;|"`，\u3000\xa0\x1a'
WIDTH_ROWS = 20  # The longest of this many first rows gives the table's width.
# By unpacking, or by filling in blanks, any file may grow to the first size, and beyond that by
# the factor. It leaves room for repetitive tables; a zip bomb grows about a thousandfold.
ALWAYS_READ_BYTES, MOST_GROWTH = 10_000_000, 200


@dataclass(frozen=True)
class ReadOptions:
    """What the user said of a file, as `cluster_table` describes it. None leaves it to be found."""

    encoding: str | None = None
    decimal: DecimalMark | None = None
    header: bool | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            require_choice("decimal", self.decimal, DECIMAL_MARKS)


@dataclass(frozen=True, eq=False)
class Sheet:
    """Each row is kept as its record, a line of text, which is compact and quick to write back."""

    header: list[str]
    records: list[str]
    delimiter: str
    row_numbers: Array  # as an editor or a spreadsheet shows them
    notes: list[str] = field(default_factory=list)
    has_header: bool = True  # If not, the columns are numbered.
    with_floats: frozenset[int] = frozenset()  # columns in which a point is surely a decimal mark
    workbook_rows: list[Any] | None = None  # a workbook's own values and formats, from row 1
    frame: Any = None  # the DataFrame that was read

    @property
    def cluster_heading(self) -> str:
        """A name for the column of clusters that no other column has."""
        taken = set(self.header)
        names = ("cluster", *(f"cluster_{number}" for number in range(2, len(taken) + 2)))
        return next(name for name in names if name not in taken)

    def rows(self, records: Sequence[str] | None = None) -> Iterator[list[str]]:
        """Cells, padded to the header's length."""
        width = len(self.header)
        for row in split_cells(self.records if records is None else records, self.delimiter):
            yield row if len(row) == width else (row + [""] * width)[:width]

    def cells(self, records: Sequence[str]) -> list[str]:
        """Those of all the rows in one list, which is far quicker where nothing is quoted."""
        text = self.delimiter.join(records)
        if self.delimiter == SPACES or '"' in text:
            return list(chain.from_iterable(self.rows(records)))
        return text.split(self.delimiter)

    def without(self, places: list[int]) -> "Sheet":
        records, numbers = _without(self.records, self.row_numbers, places)
        return replace(self, records=records, row_numbers=numbers)


def sheet_of_records(
    records: list[str],
    numbers: Array,
    delimiter: str,
    has_header: bool | None,
    is_grid: bool = False,
) -> Sheet:
    """Find the header and the rows among a file's records, which have these line numbers.

    In a grid, such as a workbook, a cell cannot have slipped into the next column.
    """
    is_used = list(map(bool, map(str.strip, records, repeat(BLANKS))))
    records, numbers = list(compress(records, is_used)), numbers[np.array(is_used, bool)]
    line_count = len(records)
    commented = find_comments(records, delimiter)
    comments = {numbers[at]: records[at] for at in commented}
    records, numbers = _without(records, numbers, commented)
    if not records:
        raise InputError("the table is empty")

    header, start, width = _header_and_start(records[:HEAD_ROWS], delimiter, has_header, is_grid)
    if comments and has_header is not False:
        named, first, cells = _header_and_start(records[:HEAD_ROWS], delimiter, None, is_grid)
        above = [line for number, line in comments.items() if number < numbers[0]]
        if not named and (names := header_among(above, delimiter, cells)):
            header, start, width = names, first, cells
    stop = len(records)
    while stop > start and is_footnote(next(split_cells([records[stop - 1]], delimiter)), width):
        stop -= 1
    if stop <= start:
        raise InputError("the table has a header but no rows")
    if width > MAX_TABLE_COLUMNS:
        raise InputError(f"it has {width:,} columns, above the limit of {MAX_TABLE_COLUMNS:,}")

    records, numbers = records[start:stop], numbers[start:stop]
    _even_out(records, numbers, delimiter, width)
    notes = _layout_notes(header, has_header, line_count - len(records) - bool(header))
    names = [name.strip() for name in header] or [f"column {at + 1}" for at in range(width)]
    return Sheet(
        names + [""] * (width - len(names)), records, delimiter, numbers, notes, bool(header)
    )


def require_proportionate(grown: int, original: int) -> None:
    """Refuse a file that grows, as it is read, out of all proportion to its size in bytes."""
    limit = min(MAX_TABLE_BYTES, max(ALWAYS_READ_BYTES, MOST_GROWTH * original))
    if grown > limit:
        raise InputError(
            f"unpacked and with its empty cells, it is above the limit of {limit // 10**6:,} MB "
            "for a file of its size"
        )


def named(wanted: str | int, titles: list[str]) -> str:
    """Of a file's sheets or variables, the one with this name, or this number from 1."""
    known = {str(number): title for number, title in enumerate(titles, 1)}
    if (title := str(wanted) if str(wanted) in titles else known.get(str(wanted))) is None:
        raise InputError(f"it has no sheet {str(wanted)!r}, only {', '.join(titles)}")
    return title


def choice_notes(title: str, titles: list[str]) -> list[str]:
    note = phrase(
        "Read the sheet {title!r} of {titles}; --sheet chooses another.",
        title=title,
        titles=", ".join(titles),
    )
    return [note] if len(titles) > 1 else []


def _without(records: list[str], numbers: Array, places: list[int]) -> tuple[list[str], Array]:
    if not places:
        return records, numbers
    kept = np.delete(np.arange(len(records)), places)
    return [records[at] for at in kept], numbers[kept]


def _header_and_start(
    records: list[str], delimiter: str, has_header: bool | None, is_grid: bool
) -> tuple[list[str], int, int]:
    """The names, if any; the place of the first row of data; and the number of columns."""
    rows = list(split_cells(records, delimiter))
    header_at, start = find_start(rows, has_header)
    width = max(map(len, rows[start : start + WIDTH_ROWS]), default=0)
    header = [] if header_at is None else rows[header_at]
    if is_grid or not header:
        return header, start, max(width, len(header))
    # R leaves its row names unnamed. Between commas, only its quotes tell that from 1,200.
    may_be_from_r = delimiter not in ",，" or all(record[0] == '"' for record in records[start:])
    if may_be_from_r and len(header) == width - 1 and all(row[-1] for row in rows[start:]):
        header = ["", *header]
    return header, start, len(header)


def _layout_notes(header: list[str], has_header: bool | None, skipped: int) -> list[str]:
    notes: list[str] = []
    if not header:
        notes.append(phrase("The table has no header, so its columns are numbered."))
    elif has_header is None and sum(map(is_number, header)) > 1:
        notes.append(phrase("The first row is taken for a header; if it is data, set --no-header."))
    if skipped:
        notes.append(phrase("Skipped {lines} of title or notes.", lines=counted(skipped, "line")))
    return notes


def _even_out(records: list[str], numbers: Array, delimiter: str, width: int) -> None:
    """Give every record exactly `width` cells. One with more that are filled is an error."""
    if width > MOST_GROWTH:
        require_proportionate(width * len(records), sum(map(len, records)))
    is_spaced = delimiter == SPACES
    for at, record in enumerate(records):
        if not (is_spaced or '"' in record) and record.count(delimiter) == width - 1:
            continue
        is_plain = is_spaced and '"' not in record
        cells = record.split() if is_plain else next(split_cells([record], delimiter))
        if len(cells) == width:
            continue
        if is_spaced or any(cell.strip() for cell in cells[width:]):
            is_short = len(cells) < width
            cause = "is a value missing" if is_short else "does a value hold the delimiter"
            raise InputError(
                f"row {numbers[at]} has {len(cells)} cells, "
                f"but the table has {width} columns; {cause}?"
            )
        records[at] = csv_record((cells + [""] * width)[:width], delimiter)
