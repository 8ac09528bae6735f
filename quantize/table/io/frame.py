"""Read a DataFrame."""

from typing import Any

import numpy as np

from quantize.errors import InputError
from quantize.table.io.records import split_records
from quantize.table.io.sheet import Sheet


def read_frame(frame: Any) -> Sheet:
    """A DataFrame or a Series as the text that pandas writes for it."""
    table = frame if frame.ndim == 2 else frame.to_frame()
    # A cell with a carriage return is quoted only if lines end in one.
    text = table.to_csv(index=False, header=False, lineterminator="\r\n").replace("\r\n", "\n")
    records, _ = split_records(text.split("\n")[:-1], ",", '"' in text)
    if not records or not len(table.columns):
        raise InputError("the table is empty")
    floats = frozenset(
        at
        for at, (_, column) in enumerate(table.items())
        if column.dtype.kind == "f"
        or (column.dtype == object and any(isinstance(cell, float) for cell in column.dropna()))
    )
    names = [str(name) for name in table.columns]
    return Sheet(names, records, ",", np.arange(len(records)), with_floats=floats, frame=table)
