"""Excel workbooks, through openpyxl, which keeps number formats and reads a row at a time.

python-calamine does neither: one far cell makes it allocate the whole grid, or abort the process.
"""

import datetime
import io
import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, OutputError
from quantize.support.csv_text import csv_record
from quantize.support.files import replacing
from quantize.support.phrases import phrase
from quantize.support.text import NOT_XML, shortened
from quantize.table.io.columns import Columns
from quantize.table.io.numbers import bare, to_number
from quantize.table.io.sheet import ReadOptions, Sheet, require_proportionate, sheet_of_records

# Excel's own limits.
MAX_ROWS, MAX_COLUMNS, MAX_CELL_TEXT, MAX_DIGITS = 1_048_576, 16_384, 32_767, 15
Cell = tuple[Any, str]  # a value and its number format
GENERAL = "General"
EMPTY: Cell = None, GENERAL


def read(content: bytes, options: ReadOptions) -> Sheet:
    """The sheet that was asked for; by default the first visible one that holds a table."""
    try:
        return _Reader(content).sheet(options)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"it is not a readable workbook: {error}") from error


def refuse_xls(_content: bytes, _options: ReadOptions) -> NoReturn:
    raise InputError("it is an .xls file, or has a password; save it as plain .xlsx or CSV")


def write(path: Path, table: Columns, labels: Array) -> None:
    import openpyxl

    header = [*table.sheet.header, table.sheet.cluster_heading]
    if len(labels) + 1 > MAX_ROWS or len(header) > MAX_COLUMNS:
        raise OutputError(
            f"xlsx holds at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns; write .csv"
        )
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet("clusters")
    # Rows go to a temporary file at once, so the disk may fill before the workbook is saved.
    with replacing(path) as scratch:
        try:
            page.append([_written(page, name, GENERAL) for name in header])
            for row, label in zip(_typed_rows(table), labels.tolist(), strict=True):
                page.append([*(_written(page, *cell) for cell in row), label + 1 or None])
            packed = io.BytesIO()
            book.save(packed)
        finally:
            with suppress(Exception):  # Left open after a failure, it prints a traceback at exit.
                page.close()
        scratch.write_bytes(packed.getbuffer())


@dataclass
class _Reader:
    """Counts what it unpacks, since a few bytes can stand for any number of cells."""

    content: bytes
    unpacked: int = 0

    def sheet(self, options: ReadOptions) -> Sheet:
        with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
            size = sum(part.file_size for part in archive.infolist())
        require_proportionate(size, len(self.content))
        with self._opened(data_only=True) as book:
            titles = [page.title for page in book.worksheets]
            title, rows = self._first_table(_chosen_pages(book.worksheets, options.sheet))
        sheet = _sheet_of(rows, options.header)
        if self._has_uncalculated_formulas(title, sheet):
            sheet = _sheet_of(self._with_formulas(title, rows), options.header)
            sheet.notes.append(phrase("Formulas that were never calculated are kept as text."))
        if len(titles) > 1 and options.sheet is None:
            sheet.notes.append(
                phrase(
                    "Read the sheet {title!r} of {titles}; --sheet chooses another.",
                    title=title,
                    titles=", ".join(titles),
                )
            )
        return sheet

    def _opened(self, data_only: bool) -> Any:
        """With `data_only`, a formula's cell holds its stored result."""
        import openpyxl

        stream = io.BytesIO(self.content)
        return closing(openpyxl.load_workbook(stream, read_only=True, data_only=data_only))

    def _first_table(self, pages: list[Any]) -> tuple[str, list[list[Cell]]]:
        title, rows = "", list[list[Cell]]()
        for page in pages:
            title, rows = page.title, list(self._rows(page))
            has_numbers = any(isinstance(value, int | float) for row in rows for value, _ in row)
            if has_numbers or sum(len(row) > 1 for row in rows) > 1:
                break
        return title, rows

    def _rows(self, page: Any) -> Iterator[list[Cell]]:
        """Every row from the first, without the empty cells at its end."""
        page.reset_dimensions()  # Some programs state them wrongly.
        for number, row in enumerate(page.rows, 1):
            if number > MAX_ROWS:
                raise InputError(f"it has a row beyond {MAX_ROWS:,}, the last of any workbook")
            self.unpacked += 1 + len(row)
            yield self._cells(row) if row else []
        require_proportionate(self.unpacked, len(self.content))

    def _cells(self, row: tuple[Any, ...]) -> list[Cell]:
        cells = [
            EMPTY if cell.value is None else (cell.value, cell.number_format or GENERAL)
            for cell in row
        ]
        while cells and cells[-1] is EMPTY:
            cells.pop()
        # One stored text, or one format that pads with zeros, may fill any number of cells.
        self.unpacked += sum(len(v if isinstance(v, str) else style) for v, style in cells)
        require_proportionate(self.unpacked, len(self.content))
        return cells

    def _has_uncalculated_formulas(self, title: str, sheet: Sheet) -> bool:
        """A script that writes formulas stores no results, so their column looks empty."""
        assert sheet.workbook_rows
        rows = [sheet.workbook_rows[number - 1] for number in sheet.row_numbers]
        empty = [
            at
            for at, name in enumerate(sheet.header)
            if name and all(at >= len(row) or row[at] is EMPTY for row in rows)
        ]

        def cell_types(data_only: bool) -> list[str]:
            with self._opened(data_only) as book:
                number = int(sheet.row_numbers[0])
                [row] = book[title].iter_rows(number, number, 1, len(sheet.header))
                return [row[at].data_type for at in empty]

        # A formula whose result is empty text has the type of text instead.
        return bool(empty) and ("f", "n") in zip(cell_types(False), cell_types(True), strict=True)

    def _with_formulas(self, title: str, rows: list[list[Cell]]) -> list[list[Cell]]:
        """The rows with each missing result replaced by its formula."""
        with self._opened(data_only=False) as book:
            return [
                [
                    (getattr(formula, "text", formula), style) if result is EMPTY else result
                    for result, (formula, style) in zip_longest(*both, fillvalue=EMPTY)
                ]
                for both in zip(rows, self._rows(book[title]), strict=True)
            ]


def _chosen_pages(pages: list[Any], wanted: str | int | None) -> list[Any]:
    """The sheet with this name or number, or else all that are visible."""
    if wanted is None:
        return [page for page in pages if page.sheet_state == "visible"]
    known = {str(number): page for number, page in enumerate(pages, 1)}
    known |= {page.title: page for page in pages}
    if str(wanted) not in known:
        titles = ", ".join(page.title for page in pages)
        raise InputError(f"it has no sheet {str(wanted)!r}, only {titles}")
    return [known[str(wanted)]]


def _sheet_of(rows: list[list[Cell]], has_header: bool | None) -> Sheet:
    records = [csv_record([_as_text(*cell) for cell in row]) if row else "" for row in rows]
    sheet = sheet_of_records(records, np.arange(len(rows)) + 1, ",", has_header, is_grid=True)
    floats = (at for row in rows for at, (value, _) in enumerate(row) if isinstance(value, float))
    return replace(sheet, with_floats=frozenset(floats), workbook_rows=rows)


def _as_text(value: Any, style: str) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int) and re.fullmatch(r"00+", style):
        return str(value).zfill(len(style))
    return "" if value is None else str(value)


def _typed_rows(table: Columns) -> Iterator[list[Cell]]:
    """A workbook's own cells; otherwise numbers where they would show as typed, and text."""
    sheet, width = table.sheet, len(table.sheet.header)
    if (own := sheet.workbook_rows) is not None:
        return ((own[number - 1] + [EMPTY] * width)[:width] for number in sheet.row_numbers)
    marks = dict(zip(table.numeric, table.decimal_marks(table.numeric), strict=True))
    return ([_typed(cell, marks.get(at)) for at, cell in enumerate(row)] for row in sheet.rows())


def _typed(cell: str, decimal: str | None) -> Cell:
    text = cell.strip()
    number = (
        to_number(text, decimal) if decimal and text == bare(text) and text[:1] != "+" else None
    )
    whole, _, fraction = text.lstrip("-").partition(decimal or ".")
    is_code = (
        re.match(r"0\d", whole)
        or (len(whole) > MAX_DIGITS and not fraction)
        or "e" in whole.lower()
    )
    if number is None or not math.isfinite(number) or is_code:
        return cell or None, GENERAL
    is_grouped = not whole.isdigit() and bool(whole)
    if is_grouped or (fraction.isdigit() and fraction.endswith("0")):
        return number, "#,##" * is_grouped + "0" + f".{'0' * len(fraction)}".rstrip(".")
    return number, GENERAL


def _written(page: Any, value: Any, style: str) -> Any:
    """What openpyxl appends. Text is marked as text, so that it never becomes a formula."""
    if isinstance(value, str):
        if len(value) > MAX_CELL_TEXT or NOT_XML.search(value):
            raise OutputError(f"xlsx cannot hold the text {shortened(value)!r}; write .csv")
        if not value.startswith(("=", "#")):
            return value or None
    elif style == GENERAL:
        return value
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(page, value)
    if isinstance(value, str):
        cell.data_type, cell.quotePrefix = "s", True
    else:
        cell.number_format = style
    return cell
