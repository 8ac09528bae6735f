"""Read and write xlsx."""

import datetime
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from quantize.errors import InputError, OutputError
from quantize.support.files import PathLike, replacing
from quantize.support.limits import MAX_TABLE_BYTES
from quantize.support.phrases import phrase
from quantize.table.sheet import Sheet, record_of, sheet_of_records

MAX_ROWS, MAX_CELL_TEXT = 1_048_576, 32_767
GENERAL = "General"
Cell = tuple[Any, str]  # a value and its number format


def read_workbook(path: Path, name: str | None, has_header: bool | None) -> Sheet:
    """The sheet with this name or number; by default the first visible one that holds a table."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_TABLE_BYTES:
                raise InputError(
                    f"unpacked, it is above the limit of {MAX_TABLE_BYTES // 10**9} GB"
                )
        with _opened(path, data_only=True) as book:
            titles = [page.title for page in book.worksheets]
            title, stored = _first_with_cells(book.worksheets, name)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"it is not a readable workbook: {error}") from error
    sheet = _sheet_of(stored, has_header)
    if _has_uncalculated(path, title, sheet):
        with _opened(path, data_only=False) as book:
            written = _cells(book[title])
        stored = [
            [
                cell if cell[0] is not None else typed
                for cell, typed in zip_longest(*rows, fillvalue=(None, GENERAL))
            ]
            for rows in zip(stored, written, strict=True)
        ]
        sheet = _sheet_of(stored, has_header)
        sheet.notes.append(phrase("Formulas that were never calculated are kept as text."))
    if len(titles) > 1 and name is None:
        sheet.notes.append(
            phrase(
                "Read the sheet {title!r} of {titles}; --sheet chooses another.",
                title=title,
                titles=", ".join(titles),
            )
        )
    floats = (at for row in stored for at, cell in enumerate(row) if isinstance(cell[0], float))
    return replace(sheet, with_floats=frozenset(floats))


def write_workbook(path: PathLike, rows: Iterable[Sequence[Cell]], count: int) -> None:
    """Text is marked as text, so that it never becomes a formula."""
    if count > MAX_ROWS:
        raise OutputError(f"xlsx holds at most {MAX_ROWS:,} rows; write .csv")
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet("clusters")
    for row in rows:
        page.append([_written(page, *cell) for cell in row])
    with replacing(path) as scratch:
        book.save(scratch)


def _first_with_cells(pages: list[Any], name: str | None) -> tuple[str, list[list[Cell]]]:
    chosen = [page for page in pages if page.sheet_state == "visible"]
    if name is not None:
        chosen = [p for p in pages if p.title == name] or [
            p for n, p in enumerate(pages, 1) if str(n) == name
        ]
        if not chosen:
            raise InputError(
                f"it has no sheet {name!r}, only {', '.join(page.title for page in pages)}"
            )
    stored: list[list[Cell]] = []
    for page in chosen:
        stored = _cells(page)
        if (
            any(isinstance(value, int | float) for row in stored for value, _ in row)
            or sum(len(row) > 1 for row in stored) > 1
        ):
            break
    return page.title if chosen else "", stored


@contextmanager
def _opened(path: Path, data_only: bool) -> Iterator[Any]:
    """From a stream, since openpyxl would judge a path by its suffix."""
    with (
        path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=data_only)) as book,
    ):
        yield book


def _cells(page: Any) -> list[list[Cell]]:
    page.reset_dimensions()  # Some programs state them wrongly.
    return [_trimmed([(c.value, c.number_format or GENERAL) for c in row]) for row in page.rows]


def _sheet_of(stored: list[list[Cell]], has_header: bool | None) -> Sheet:
    records = [record_of([_as_text(*cell) for cell in row]) for row in stored]
    return sheet_of_records(records, np.arange(len(records)) + 1, ",", has_header, stored)


def _has_uncalculated(path: Path, title: str, sheet: Sheet) -> bool:
    """A script that writes formulas stores no results, so their column would come back empty."""
    assert sheet.stored
    rows = [sheet.stored[number - 1] for number in sheet.row_numbers]
    empty = [
        at
        for at, name in enumerate(sheet.header)
        if name and all(at >= len(row) or row[at][0] is None for row in rows)
    ]

    def kinds(data_only: bool) -> list[str]:
        with _opened(path, data_only) as book:
            number = int(sheet.row_numbers[0])
            [row] = book[title].iter_rows(number, number, 1, len(sheet.header))
            return [row[at].data_type for at in empty]

    # A formula whose result is empty text has the type of text instead.
    return bool(empty) and ("f", "n") in zip(kinds(False), kinds(True), strict=True)


def _trimmed(row: list[Cell]) -> list[Cell]:
    while row and row[-1][0] is None:
        row.pop()
    return row


def _as_text(value: Any, style: str) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int) and re.fullmatch(r"00+", style):
        return str(value).zfill(len(style))
    return "" if value is None else str(value)


def _written(page: Any, value: Any, style: str) -> Any:
    if isinstance(value, str):
        if len(value) > MAX_CELL_TEXT or ILLEGAL_CHARACTERS_RE.search(value):
            raise OutputError(f"xlsx cannot hold the text {value[:30]!r}; write .csv")
        if value[:1] not in "=#":
            return value
    elif style == GENERAL:
        return value
    cell = WriteOnlyCell(page, value or None if isinstance(value, str) else value)
    if isinstance(value, str):
        cell.data_type, cell.quotePrefix = "s", True
    else:
        cell.number_format = style
    return cell
