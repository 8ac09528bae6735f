"""Points as textbooks and programs print them: A1(2, 10), x1 = (0, 0)^T or [[2, 10], [2, 5]]."""

import re
import unicodedata

import numpy as np

from quantize.errors import InputError
from quantize.support.text import shortened
from quantize.table.io.layout import HEAD_ROWS
from quantize.table.io.sheet import Sheet, sheet_of_records

NAME = r"[A-Za-z][A-Za-z0-9_]{0,20}+|[\u4e00-\u9fff]{1,8}+[0-9]{0,6}+"
NUMBER = r"[-+]?+[0-9.]++(?:[eE][-+]?+[0-9]++)?+"
# One that is closed by its like; (0, 1] is an interval.
OPENING = r"\((?=[^()\[\]]*+\))|\[(?=[^()\[\]]*+\])"
POINT = re.compile(
    rf"(?:({NAME})\s{{0,3}}+[=:]?\s{{0,3}}+)?(?:{OPENING})"
    rf"\s*+({NUMBER}(?:[\s,;]++{NUMBER})++)[\s,;]*+[)\]](?:\^?T(?![A-Za-z0-9(]))?"
)
# What is left of a point with a slip in it, such as a missing bracket.
BROKEN_POINT = re.compile(r"[0-9]\s*+,\s*+[-+]?[0-9]|[A-Za-z][0-9]{0,9}[(\[][^()\[\]]{0,40}[0-9]")
LIST_NUMBER = re.compile(r"^\s*+[0-9]{1,6}[.):]\s")
JUDGED_LENGTH = 10_000  # of a line, which may hold all the points


def are_points(lines: list[str]) -> bool:
    """Whether points outnumber the other lines with digits. In a table, (1,200) is an amount."""
    points = others = 0
    for line in (_plain(line[:JUDGED_LENGTH]) for line in lines[:HEAD_ROWS]):
        found, parts = POINT.findall(line), POINT.split(LIST_NUMBER.sub("", line))[::3]
        is_exercise = sum(bool(name) for name, _ in found) > 1
        after = "" if len(line) == JUDGED_LENGTH else parts[-1]
        is_bare = not (re.search(r"\d", "".join(parts[:-1])) or re.search(r"\w", after))
        if found and '"' not in line and (is_exercise or is_bare):
            points += sum(len(_rows(numbers)) for _, numbers in found)
        else:
            others += any(map(str.isdigit, line))
    return points > others


def read(lines: list[str], has_header: bool | None) -> Sheet:
    """A row for each point. Words around the points are passed over, but may head bare ones."""
    points, above = list[tuple[int, str, list[str]]](), list[tuple[int, str]]()
    for number, line in enumerate(map(_plain, lines), 1):
        if line.lstrip().startswith("#"):
            continue
        if BROKEN_POINT.search(rest := POINT.sub(" ", line)):
            raise InputError(f"line {number}: {shortened(rest.strip(' ,;'))!r} is not a point")
        found = POINT.findall(line)
        points += [(number, name, row) for name, numbers in found for row in _rows(numbers)]
        above += [] if points else [(number, line.strip("()[] "))]
    if not points:
        raise InputError("the table is empty")
    width, names = len(points[0][2]), [name for _, name, _ in points]
    for number, _, row in points:
        if len(row) != width:
            raise InputError(f"line {number} has a point of {len(row)} numbers, not {width}")
    if not all(names) or len(set(names)) == 1:
        numbers, records = zip(*above, *((n, ",".join(row)) for n, _, row in points), strict=True)
        return sheet_of_records(list(records), np.array(numbers), ",", bool(above) and has_header)
    axes = list("xyz"[:width]) if width <= 3 else [f"x{at + 1}" for at in range(width)]
    # An exercise may name a point again, as a start.
    rows = {",".join([name, *row]): number for number, name, row in points}
    return Sheet(["name", *axes], list(rows), ",", np.array(list(rows.values())))


def _plain(line: str) -> str:
    """Without full-width signs and subscripts. Accents, which are slow to order, stay apart."""
    forms = {ord(sign): unicodedata.normalize("NFKC", sign) for sign in set(line) if sign > "~"}
    return line.translate(forms | {ord("−"): "-", ord("、"): ","})


def _rows(numbers: str) -> list[list[str]]:
    """MATLAB ends a matrix's rows with semicolons, and parts a column's numbers with them."""
    rows = [re.findall(NUMBER, part) for part in numbers.split(";")]
    return rows if len(rows[0]) > 1 else [re.findall(NUMBER, numbers)]
