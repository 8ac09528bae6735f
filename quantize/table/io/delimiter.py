"""Find what separates a table's cells.

`csv.Sniffer` takes decimal commas for delimiters, and gives up on titles and aligned columns.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, islice

from quantize.errors import InputError
from quantize.table.io.comments import starts_with_hash
from quantize.table.io.layout import HEAD_ROWS, numeric_columns
from quantize.table.io.numbers import is_number
from quantize.table.io.records import SPACES, split_cells
from quantize.table.io.sheet import BLANKS

DELIMITERS = ("\t", ";", "|", ",", "，", SPACES)
# Either two whole numbers, or one number with a decimal comma.
PAIR = re.compile(r"\s*-?\d+,\d+\s*")
THOUSANDS = re.compile(r"\s*-?[1-9]\d{0,2},\d{3}\s*")
TYPED_NUMBERS = re.compile(r"[-+\d.,，\s]+")
CHINESE = re.compile(r"[\u4e00-\u9fff]")
# Words hold spaces, so beside words any other delimiter is likelier, by this share of the rows.
HANDICAP_OF_SPACES = 0.3


def with_plain_commas(lines: list[str]) -> list[str]:
    """A Chinese keyboard slips full-width commas into some rows of numbers."""
    head = _head(lines)
    if 2 * sum("，" in line for line in head) >= len(head):
        return lines
    return [line.replace("，", ",") if TYPED_NUMBERS.fullmatch(line) else line for line in lines]


def find_delimiter(lines: Sequence[str], decimal: str | None) -> str:
    """The one that gives numbers, and rows of one length. A lone column counts as spaced."""
    lines = _head(lines)
    best = max(DELIMITERS, key=lambda delimiter: _fitness(lines, delimiter))
    numbers = [line for line in lines if is_number(line)]
    if best not in (",", SPACES) or 2 * len(numbers) <= len(lines):
        return best
    if not all(map(PAIR.fullmatch, numbers)):
        return best
    if best == ",":
        return SPACES if decimal == "," and len(numbers) == len(lines) else ","
    if decimal == "," or all(map(THOUSANDS.fullmatch, numbers)):
        return SPACES
    if decimal or any(map(CHINESE.search, lines)):  # Chinese has no decimal commas.
        return ","
    raise InputError(
        f"{numbers[0].strip()} may be one number or two; "
        "say which with --decimal , (one) or --decimal . (two)"
    )


def _head(lines: Sequence[str]) -> list[str]:
    """The first lines that hold anything; without those that may be comments, if others remain."""
    filled = (line for line in lines if line.strip(BLANKS))
    head = list(islice((line for line in filled if not starts_with_hash(line)), HEAD_ROWS))
    return head if len(head) > 1 else [line for line in lines[:HEAD_ROWS] if line.strip(BLANKS)]


def _fitness(lines: Sequence[str], delimiter: str) -> tuple[bool, bool, bool, float]:
    rows = [row for row in split_cells(lines, delimiter) if any(row)] or [[]]
    [(width, _)] = Counter(map(len, rows[len(rows) // 3 :])).most_common(1)
    numeric = numeric_columns([row for row in rows[len(rows) // 2 :] if len(row) == width])
    agreement = sum(len(row) == width for row in rows) / len(rows)
    is_all = len(numeric) == width
    from_header = list(dropwhile(lambda row: len(row) != width or any(map(is_number, row)), rows))
    has_odd_number = any(len(row) != width and is_number(row[0]) for row in from_header)
    if delimiter == SPACES and not is_all:
        agreement -= HANDICAP_OF_SPACES
    elif delimiter != SPACES and is_all and from_header and not has_odd_number:
        agreement = 1  # The odd rows are titles or notes.
    has_some = is_all or (bool(numeric) and delimiter != SPACES)
    return width > 1 or delimiter == SPACES, is_all, has_some, agreement
