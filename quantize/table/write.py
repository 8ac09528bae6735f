"""Write a table back with a column of clusters."""

import math
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from quantize._typing import Array
from quantize.errors import OptionError
from quantize.running.parallel import spans
from quantize.support.csv_text import defused
from quantize.support.files import PathLike, replacing
from quantize.support.formats import TABLE_SUFFIXES
from quantize.table.columns import ROWS_AT_ONCE, Columns
from quantize.table.numbers import bare, to_number
from quantize.table.sheet import Sheet, record_of

# The start of a cell that may be a formula. A sign before plain digits is none.
SUSPECT = re.compile(r"[=@\t]|[+-](?![0-9.,]+(?:[eE][+-]?[0-9]+)?(?:\n|$))")
EXCEL_DIGITS = 15


def cluster_heading(header: list[str]) -> str:
    names = ("cluster", *(f"cluster_{number}" for number in range(2, len(header) + 2)))
    return next(name for name in names if name not in header)


def write_table(path: PathLike, columns: Columns, labels: Array) -> None:
    """Clusters are numbered from 1. A label of -1 leaves the cell empty."""
    suffix = Path(path).suffix.lower()
    sheet = columns.sheet
    if suffix not in TABLE_SUFFIXES:
        raise OptionError(f"{Path(path).name} must end in one of {', '.join(TABLE_SUFFIXES)}")
    header = [*sheet.header, cluster_heading(sheet.header)]
    if suffix == ".xlsx":
        from quantize.table.workbook import GENERAL, write_workbook

        rows = zip(_typed_rows(columns, GENERAL), labels.tolist(), strict=True)
        cells = ([*row, (label + 1 or None, GENERAL)] for row, label in rows)
        write_workbook(path, chain([[(name, GENERAL) for name in header]], cells), len(labels) + 1)
        return
    # Where commas are decimal marks, spreadsheets expect semicolons.
    delimiter = "\t" if suffix != ".csv" else ";" if sheet.delimiter == ";" else ","
    endings = [f"{delimiter}{number or ''}\n" for number in range(int(labels.max()) + 2)]
    is_ascii = all(map(str.isascii, chain(header, sheet.records)))
    # Excel needs the mark to show anything but ASCII.
    with (
        replacing(path) as scratch,
        scratch.open(
            "w", encoding="utf-8" if is_ascii else "utf-8-sig", errors="replace", newline=""
        ) as file,
    ):
        file.write(record_of([defused(name) for name in header], delimiter) + "\n")
        for part in spans(len(labels), ROWS_AT_ONCE):
            pairs = zip(
                _safe_records(sheet, part, delimiter), (labels[part] + 1).tolist(), strict=True
            )
            file.write("".join([record + endings[number] for record, number in pairs]))


def _safe_records(sheet: Sheet, part: slice, delimiter: str) -> list[str]:
    records = sheet.records[part]
    if delimiter == sheet.delimiter and not _may_hold_formula("\n".join(records), delimiter):
        return records
    return [record_of([*map(defused, row), ""], delimiter)[:-1] for row in sheet.rows(records)]


def _may_hold_formula(text: str, delimiter: str) -> bool:
    # Most tables of numbers can be cleared at once: without digits, each minus ends a cell.
    marks = text.encode(errors="replace").replace(delimiter.encode(), b"\n") + b"\n"
    marks = marks.translate(None, b"0123456789.,")
    if not any(sign in marks for sign in b"=@\t+") and marks.count(b"-") == marks.count(b"-\n"):
        return False
    starts = (match.start() for match in SUSPECT.finditer(text.replace(delimiter, "\n")))
    return any(text[max(0, at - 1) : at] in ("", delimiter, "\n", '"', " ") for at in starts)


def _typed_rows(columns: Columns, general: str) -> Iterator[list[tuple[Any, str]]]:
    """A workbook's own cells; otherwise numbers where they would show as typed, and text."""
    sheet, width = columns.sheet, len(columns.sheet.header)
    if sheet.stored is not None:
        return (
            (sheet.stored[n - 1] + [(None, general)] * width)[:width] for n in sheet.row_numbers
        )
    marks = dict(zip(columns.numeric, columns.marks(columns.numeric), strict=True))
    return (
        [_typed(cell, marks.get(at), general) for at, cell in enumerate(row)]
        for row in sheet.rows()
    )


def _typed(cell: str, mark: str | None, general: str) -> tuple[Any, str]:
    text = cell.strip()
    number = to_number(text, mark) if mark and text == bare(text) and text[:1] != "+" else None
    whole, _, fraction = text.lstrip("-").partition(mark or ".")
    is_code = (
        re.match(r"0\d", whole)
        or (len(whole) > EXCEL_DIGITS and not fraction)
        or "e" in whole.lower()
    )
    if number is None or not math.isfinite(number) or is_code:
        return cell or None, general
    is_grouped = not whole.isdigit() and bool(whole)
    if is_grouped or (fraction.isdigit() and fraction.endswith("0")):
        return number, "#,##" * is_grouped + "0" + f".{'0' * len(fraction)}".rstrip(".")
    return number, general
