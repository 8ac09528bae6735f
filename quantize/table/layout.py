"""Find a table's delimiter, its header and its rows, among titles and notes."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from quantize.table.numbers import bare, is_missing, is_number, to_number

SPACES = " "
DELIMITERS = ("\t", ";", "|", ",", "，", SPACES)
LOOKED_AT = 120
YEARS, SHORTEST_WAVELENGTH = range(1900, 2101), 200
FOOTNOTE = re.compile(r"\s*(#(?!\w)|\*|(Source|Notes?|注|备注|来源|数据来源)\s*[:：])", re.I)
TOTAL = re.compile(
    r"(grand)?(totals?|sum|summe|gesamt|mean|average|合计|总计|总和|平均[值分数]?|均值)[:：]?", re.I
)
Rows = Sequence[Sequence[str]]


def split_lines(lines: Sequence[str], delimiter: str) -> Any:
    if delimiter == SPACES:
        lines = [line.replace("\t", " ").replace("\u3000", " ").strip(" ") for line in lines]
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def find_delimiter(lines: Sequence[str]) -> str:
    """The one that gives numbers, and rows of one length. A lone column counts as spaced."""

    def fitness(delimiter: str) -> tuple[bool, bool, bool, float]:
        rows = [row for row in split_lines(lines[:LOOKED_AT], delimiter) if any(row)] or [[]]
        [(width, _)] = Counter(map(len, rows[len(rows) // 3 :])).most_common(1)
        numeric = numeric_columns([row for row in rows[len(rows) // 2 :] if len(row) == width])
        agreement = sum(len(row) == width for row in rows) / len(rows)
        if delimiter == SPACES and len(numeric) < width:
            agreement -= 0.3  # Words hold spaces, so beside words any other delimiter is likelier.
        is_all = len(numeric) == width
        has_header = any(len(row) == width and not any(map(is_number, row)) for row in rows)
        has_odd_number = any(len(row) != width and is_number(row[0]) for row in rows if row)
        if is_all and has_header and not has_odd_number and delimiter != SPACES:
            agreement = 1  # The odd rows are titles or notes, so 170,60 is not one number.
        has_some = is_all or (bool(numeric) and delimiter != SPACES)
        return width > 1 or delimiter == SPACES, is_all, has_some, agreement

    return max(DELIMITERS, key=fitness)


def numeric_columns(rows: Rows) -> list[int]:
    """The columns in which most cells that hold anything hold a number."""
    found = []
    for column in range(max(map(len, rows), default=0)):
        cells = [row[column] for row in rows if column < len(row) and not is_missing(row[column])]
        if cells and 2 * sum(map(is_number, cells)) >= len(cells):
            found.append(column)
    return found


def find_start(rows: Rows, has_header: bool | None) -> tuple[int | None, int]:
    """Among the first rows that are not empty: the header, if any, and the first row of data."""
    width = Counter(map(_reach, rows[len(rows) // 2 :])).most_common(1)[0][0]
    numeric = numeric_columns([row for row in rows[len(rows) // 2 :] if len(row) >= width])
    full = [at for at, row in enumerate(rows) if 2 * _filled(row) > width] or [0]

    def count(at: int, words: bool) -> int:
        cells = (rows[at][c] for c in numeric if c < len(rows[at]) and not is_missing(rows[at][c]))
        return sum(is_number(cell) != words for cell in cells)

    def likeness(row: Sequence[str]) -> tuple[bool, bool, int]:
        """To a header, and not to a title, a row of units, or data with a slip such as 12 kg."""
        has_value = any(re.match(r"[<>+-]?\.?\d", bare(row[c])) for c in numeric if c < len(row))
        return _reach(row) <= width and row[0][:1] != "#", not has_value, _filled(row)

    # Of two rows of words, the second may be data if the table has words; else it is the header.
    preference = -1 if len(numeric) < width else 1
    if not numeric:
        columns = zip(*(row for row in rows[full[0] + 1 :] if len(row) >= width), strict=False)
        repeats = any(cell in column for cell, column in zip(rows[full[0]], columns, strict=False))
        is_header = not repeats if has_header is None else has_header
        return (full[0], full[0] + 1) if is_header else (None, full[0])
    whole = next((at for at in full if _filled(rows[at]) >= width), 0)
    if count(whole, True) and not count(whole, False):  # Shorter rows above a header are titles.
        full = [at for at in full if at >= whole]
    first = next((at for at in full if count(at, False) > count(at, True)), full[-1])
    names = [
        at
        for at, row in enumerate(rows[:first])
        if count(at, True) and (at in full or _filled(row) >= width - 1 > 1)
    ]
    if names and has_header is not False:
        header = max(names, key=lambda at: (*likeness(rows[at]), at * preference))
        return header, header + 1
    if has_header or (has_header is None and _are_numbered_names(rows[first:], numeric)):
        return first, first + 1
    # Rows with numbers are data, however many of their cells are missing.
    while (
        first
        and count(first - 1, False)
        and not count(first - 1, True)
        and len(rows[first - 1]) >= width > 1
    ):
        first -= 1
    return None, first


def is_footnote(row: Sequence[str], width: int) -> bool:
    is_marked = FOOTNOTE.match(row[0]) or (len(row) == 1 and row[0].startswith(("#", "*")))
    return width > 1 and _filled(row) == 1 and bool(is_marked)


def is_total(row: Sequence[str]) -> bool:
    first = next((cell for cell in row if cell.strip()), "")
    return bool(TOTAL.fullmatch("".join(first.split())))


def _are_numbered_names(rows: Rows, numeric: list[int]) -> bool:
    """Years, wavelengths, or the 0, 1, 2 that pandas writes, above columns of something else."""
    below = (to_number(row[c], ".") for row in rows[1:] for c in numeric if c < len(row))
    least_wavelength = max([SHORTEST_WAVELENGTH, *(2 * value for value in below if value)])

    def is_series(row: Sequence[str]) -> bool:
        cells = [
            bare(row[column]) for column in numeric if column < len(row) and is_number(row[column])
        ]
        if len(cells) < 2 or not all(re.fullmatch(r"\d{1,4}", cell) for cell in cells):
            return False
        numbers = list(map(int, cells))
        is_ordered = sorted(set(numbers)) in (numbers, numbers[::-1])
        are_years = is_ordered and all(n in YEARS for n in numbers)
        has_fractions = any("." in cell for other in rows[1:4] for cell in other)
        are_wavelengths = is_ordered and len(numbers) > 2 and min(numbers) >= least_wavelength
        is_count = numbers == list(range(len(numbers)))
        return are_years or (has_fractions and (is_count or are_wavelengths))

    return is_series(rows[0]) and not any(map(is_series, rows[1:]))


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _reach(row: Sequence[str]) -> int:
    return max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0)
