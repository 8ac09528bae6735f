"""Weka's ARFF. scipy's reader refuses string attributes, sparse rows and words beyond ASCII."""

import re

import numpy as np

from quantize.errors import InputError
from quantize.support.csv_text import csv_record
from quantize.table.io.sheet import Sheet, require_proportionate

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
ATTRIBUTE = re.compile(
    rf"@attribute\s++({QUOTED}|[^\s{{]++)\s*+(?:\{{\s*+({QUOTED}|[^,}}]*))?", re.I
)
VALUE = re.compile(rf"{QUOTED}|%.*|[^\s,{{}}%]++")


def is_arff(lines: list[str]) -> bool:
    filled = (line.lstrip() for line in lines if line.lstrip()[:1] not in ("", "%"))
    return next(filled, "").lower().startswith("@relation")


def read(lines: list[str]) -> Sheet:
    lines = [line.strip() for line in lines]
    start = next((n for n, line in enumerate(lines, 1) if line.lower().startswith("@data")), 0)
    attributes = [match for line in lines[:start] if (match := ATTRIBUTE.match(line))]
    rows = [(n, line) for n, line in enumerate(lines[start:], start + 1) if line[:1] not in "%"]
    if not (attributes and rows):
        raise InputError("the table has a header but no rows")
    require_proportionate(len(rows) * len(attributes), sum(map(len, lines)))
    zeros = [_unquoted(match[2] or "0") for match in attributes]
    records = [csv_record(_cells(number, line, zeros)) for number, line in rows]
    names, numbers = [_unquoted(match[1]) for match in attributes], np.array([n for n, _ in rows])
    return Sheet(names, records, ",", numbers, with_floats=frozenset(range(len(names))))


def _cells(number: int, line: str, zeros: list[str]) -> list[str]:
    cells = [_unquoted(value) for value in VALUE.findall(line) if value[0] != "%"]
    if line.startswith("{"):  # A sparse row gives the places and values that are not zero.
        given = dict(zip(cells[::2], cells[1::2], strict=False))
        cells = [given.pop(str(at), zero) for at, zero in enumerate(zeros)] + list(given)
    if len(cells) != len(zeros):
        raise InputError(
            f"row {number} has {len(cells)} cells, but the table has {len(zeros)} columns"
        )
    return cells


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if re.fullmatch(QUOTED, value) else value.strip()
