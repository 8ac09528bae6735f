"""Excel workbooks: .xls through xlrd, and .xlsx through openpyxl, which keeps number formats and
reads a row at a time.

python-calamine does neither: one far cell makes it allocate the whole grid, or abort the process.
"""

import datetime
import errno
import io
import math
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, OutputError
from quantize.support.csv_text import csv_record
from quantize.support.files import replacing
from quantize.support.phrases import phrase
from quantize.support.text import NOT_XML, shortened
from quantize.table.io.columns import Columns
from quantize.table.io.numbers import bare, to_number
from quantize.table.io.sheet import (
    ReadOptions,
    Sheet,
    choice_notes,
    named,
    require_proportionate,
    sheet_of_records,
)

# Excel's own limits.
MAX_ROWS, MAX_COLUMNS, MAX_CELL_TEXT, MAX_DIGITS = 1_048_576, 16_384, 32_767, 15
Cell = tuple[Any, str]  # a value and its number format
Rows = list[list[Cell]]
GENERAL = "General"
EMPTY: Cell = None, GENERAL


def read_xlsx(content: bytes, options: ReadOptions) -> Sheet:
    return _Reader(content).sheet(options)


def read_xls(content: bytes, options: ReadOptions) -> Sheet:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, ragged_rows=True, logfile=io.StringIO())

    def cell_of(cell: Any) -> Cell:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode), "yyyy-mm-dd"
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value], GENERAL
        is_whole = cell.ctype == xlrd.XL_CELL_NUMBER and cell.value.is_integer()
        return EMPTY if cell.value == "" else (int(cell.value) if is_whole else cell.value, GENERAL)

    def rows_of(title: str) -> list[list[Cell]]:
        rows = [list(map(cell_of, row)) for row in book.sheet_by_name(title).get_rows()]
        require_proportionate(sum(len(str(v)) for row in rows for v, _ in row), len(content))
        return rows

    pages = {page.name: not page.visibility for page in book.sheets()}
    _, rows, notes = _chosen_page(pages, options.sheet, rows_of)
    return _sheet_of(rows, options.header, notes)


def write(path: Path, table: Columns, labels: Array) -> None:
    import openpyxl
    from lxml.etree import SerialisationError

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
        except SerialisationError as error:  # lxml's word for a failed write, such as IO_ENOSPC
            code = getattr(errno, str(error).removeprefix("IO_"), errno.EIO)
            raise OSError(code, os.strerror(code)) from error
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
            pages = {page.title: page.sheet_state == "visible" for page in book.worksheets}
            title, rows, notes = _chosen_page(
                pages, options.sheet, lambda title: list(self._rows(book[title]))
            )
        sheet = _sheet_of(rows, options.header, notes)
        if not self._has_uncalculated_formulas(title, sheet):
            return sheet
        notes = [phrase("Formulas that were never calculated are kept as text."), *notes]
        return _sheet_of(self._with_formulas(title, rows), options.header, notes)

    def _opened(self, data_only: bool) -> Any:
        """With `data_only`, a formula's cell holds its stored result."""
        import openpyxl

        stream = io.BytesIO(self.content)
        return closing(openpyxl.load_workbook(stream, read_only=True, data_only=data_only))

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


def _chosen_page(
    is_visible: dict[str, bool], wanted: str | int | None, rows_of: Callable[[str], Rows]
) -> tuple[str, Rows, list[str]]:
    """The sheet that was asked for, or else the first visible one that holds a table."""
    titles = list(is_visible)
    title, rows = "", Rows()
    for title in filter(is_visible.get, titles) if wanted is None else [named(wanted, titles)]:
        rows = rows_of(title)
        has_numbers = any(isinstance(value, int | float) for row in rows for value, _ in row)
        if has_numbers or sum(len(row) > 1 for row in rows) > 1:
            break
    return title, rows, choice_notes(title, titles) if wanted is None else []


def _sheet_of(rows: Rows, has_header: bool | None, notes: list[str]) -> Sheet:
    records = [csv_record([_as_text(*cell) for cell in row]) if row else "" for row in rows]
    sheet = sheet_of_records(records, np.arange(len(rows)) + 1, ",", has_header, is_grid=True)
    floats = (at for row in rows for at, (value, _) in enumerate(row) if isinstance(value, float))
    return replace(
        sheet, with_floats=frozenset(floats), workbook_rows=rows, notes=sheet.notes + notes
    )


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
