"""Any table becomes a `Sheet`."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from quantize.errors import InputError
from quantize.support.limits import MAX_TABLE_BYTES
from quantize.support.phrases import phrase
from quantize.support.text import decode_text, find_encoding
from quantize.table.sheet import Sheet, sheet_of_text, split_records

ZIP_MARK, OLD_EXCEL_MARK = b"PK\3\4", b"\xd0\xcf\x11\xe0"


def sheet_of(table: Any, *reading: Any) -> Sheet:
    """From a path, with the arguments of `read_sheet`, or from a DataFrame."""
    if isinstance(table, str | os.PathLike):
        return read_sheet(table, *reading)
    if not (isinstance(table, Sheet) or hasattr(table, "to_csv")):
        raise InputError("a table is a path or a DataFrame; `kmeans` clusters arrays")
    return table if isinstance(table, Sheet) else sheet_of_frame(table)


def read_sheet(
    path: Any,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
) -> Sheet:
    """CSV, TSV, text with spaces, or xlsx, whatever the file is called."""
    try:
        with Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_TABLE_BYTES:
                raise InputError(f"it is above the limit of {MAX_TABLE_BYTES // 10**9} GB")
            content = file.read()
    except OSError as error:
        raise InputError(error.strerror or str(error)) from error
    if content.startswith(OLD_EXCEL_MARK):
        raise InputError("it is an .xls file, or has a password; save it as plain .xlsx or CSV")
    if content.startswith(ZIP_MARK):
        from quantize.table.workbook import read_workbook

        return read_workbook(Path(path), None if sheet is None else str(sheet), header)
    used = encoding or find_encoding(content)
    table = sheet_of_text(decode_text(content, used), header, decimal)
    if not encoding and not used.lower().startswith(("ascii", "utf")):
        table.notes.append(
            phrase("Read as {encoding}; if letters look wrong, set --encoding.", encoding=used)
        )
    return table


def sheet_of_frame(frame: Any) -> Sheet:
    """A DataFrame as the text that pandas writes for it."""
    frame = frame if frame.ndim == 2 else frame.to_frame()
    # A cell with a carriage return is quoted only if lines end in one.
    text = frame.to_csv(index=False, header=False, lineterminator="\r\n").replace("\r\n", "\n")
    records, _ = split_records(text.split("\n")[:-1], ",", '"' in text)
    if not records or not len(frame.columns):
        raise InputError("the table is empty")
    floats = frozenset(
        at
        for at, (_, column) in enumerate(frame.items())
        if column.dtype.kind == "f"
        or (column.dtype == object and any(isinstance(cell, float) for cell in column.dropna()))
    )
    names = [str(name) for name in frame.columns]
    return Sheet(names, records, ",", np.arange(len(records)), with_floats=floats)
