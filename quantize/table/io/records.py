"""Split text into records, each the text of one row, and records into cells, with `csv`."""

import csv
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError

SPACES = " "  # As a delimiter, it stands for any run of spaces and tabs.


def split_cells(records: Sequence[str], delimiter: str) -> Iterator[list[str]]:
    return _rows(_reader(records, delimiter))


def split_records(lines: list[str], delimiter: str, has_quotes: bool) -> tuple[list[str], Array]:
    """Lines joined where a quoted cell runs over several, and the number of each first line."""
    if not has_quotes:
        return lines, np.arange(len(lines)) + 1
    reader = _reader([*lines, ""], delimiter)
    ends = [0, *(reader.line_num for _ in _rows(reader))]
    if ends[-2] != len(lines):
        raise InputError(f"line {ends[-2] + 1} opens a quote that is never closed")
    records = [lines[a] if b == a + 1 else "\n".join(lines[a:b]) for a, b in pairwise(ends[:-1])]
    return records, np.array(ends[:-2]) + 1


def _reader(lines: Sequence[str], delimiter: str) -> Any:
    if delimiter == SPACES:
        lines = [line.replace("\t", " ").replace("\u3000", " ").strip(" ") for line in lines]
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _rows(reader: Any) -> Iterator[list[str]]:
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(f"a cell is too long, or a quote is never closed: {error}") from error
