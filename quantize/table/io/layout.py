"""Find a table's header and its rows, among titles and notes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from quantize.table.io.numbers import bare, is_missing, is_number, to_number

HEAD_ROWS = 120  # The layout is judged by these, which leaves room for a long title.
YEARS = frozenset(range(1900, 2101))
WAVELENGTH = 200  # the shortest that heads a column, in nanometres
FOOTNOTE = re.compile(r"\s*(\*|(Source|Notes?)\s*[:：])", re.I)
SIGNATURE = re.compile(
    r"\s*(?:[制填][表报]|审核|负责|单位|说明|日期|备?注|(?:数据|资料)?来源)\w{0,2}\s*[:：]"
)
Rows = Sequence[Sequence[str]]


def numeric_columns(rows: Rows) -> list[int]:
    """The columns in which most cells that hold anything hold a number."""
    found = []
    for column in range(max(map(len, rows), default=0)):
        cells = [row[column] for row in rows if column < len(row) and not is_missing(row[column])]
        if cells and 2 * sum(map(is_number, cells)) >= len(cells):
            found.append(column)
    return found


def usual_width(rows: Rows) -> int:
    """How far most rows are filled, judged below any title."""
    return Counter(map(_reach, rows[len(rows) // 2 :])).most_common(1)[0][0]


def find_start(rows: Rows, has_header: bool | None) -> tuple[int | None, int]:
    """Among the first rows that are not empty: the header, if any, and the first row of data."""
    width = usual_width(rows)
    numeric = numeric_columns([row for row in rows[len(rows) // 2 :] if len(row) >= width])
    full = [at for at, row in enumerate(rows) if 2 * filled(row) > width] or [0]

    # For each row, how many of the numeric columns hold a number, and how many a word.
    cells = [[row[c] for c in numeric if c < len(row) and not is_missing(row[c])] for row in rows]
    numbers = [sum(map(is_number, row)) for row in cells]
    words = [len(row) - count for row, count in zip(cells, numbers, strict=True)]

    def likeness(row: Sequence[str]) -> tuple[bool, bool, int]:
        """To a header, and not to a title, a row of units, or data with a slip such as 12 kg."""
        has_value = any(re.match(r"[<>+-]?\.?\d", bare(row[c])) for c in numeric if c < len(row))
        return _reach(row) <= width, not has_value, filled(row)

    # Of two rows of words, the second may be data if the table has words; else it is the header.
    preference = -1 if len(numeric) < width else 1
    if not numeric:
        columns = zip(*(row for row in rows[full[0] + 1 :] if len(row) >= width), strict=False)
        repeats = any(cell in column for cell, column in zip(rows[full[0]], columns, strict=False))
        is_header = not repeats if has_header is None else has_header
        return (full[0], full[0] + 1) if is_header else (None, full[0])
    whole = next((at for at in full if filled(rows[at]) >= width), 0)
    if words[whole] and not numbers[whole]:  # Shorter rows above a header are titles.
        full = [at for at in full if at >= whole]
    first = next((at for at in full if numbers[at] > words[at]), full[-1])
    names = [
        at
        for at, row in enumerate(rows[:first])
        if words[at] and (at in full or filled(row) >= width - 1 > 1)
    ]
    if names and has_header is not False:
        header = max(names, key=lambda at: (*likeness(rows[at]), at * preference))
        return header, header + 1
    if has_header or (has_header is None and _are_numbered_names(rows[first:], numeric)):
        return first, first + 1
    # Rows with numbers are data, however many of their cells are missing.
    while (
        first and numbers[first - 1] and not words[first - 1] and len(rows[first - 1]) >= width > 1
    ):
        first -= 1
    return None, first


def is_footnote(row: Sequence[str], width: int) -> bool:
    are_signatures = filled(row) == sum(bool(SIGNATURE.match(cell)) for cell in row) < width
    return width > 1 and (are_signatures or (filled(row) == 1 and bool(FOOTNOTE.match(row[0]))))


def _are_numbered_names(rows: Rows, numeric: list[int]) -> bool:
    """Whether the first row holds years, wavelengths or 0, 1, 2 above something else."""
    first, *others = (_values([row[c] for c in numeric if c < len(row)]) for row in rows)
    below = [value for row in others for value in row]
    if len(first) < 2 or not below or not _is_ordered(first):
        return False
    has_fractions = any(value % 1 for value in below)
    if _are_years(first):
        return not any(_are_years(row) and _is_ordered(row) for row in others)
    if first[0] in (0, 1) and _counts(first):
        is_pandas = first[0] == 0 and (has_fractions or not rows[0][0].strip())
        stands_apart = min(below) > 2 * first[-1] or (len(first) > 4 and max(below) > first[-1])
        # Without a word before it, 1, 2, 3 is as likely to be typed data.
        stands_apart &= len(first) > 2 and (first[0] == 0 or not is_number(rows[0][0]))
        return (is_pandas or stands_apart) and not any(map(_counts, others))
    return len(first) > 2 and has_fractions and min(first) >= max(WAVELENGTH, 2 * max(below))


def _values(cells: Sequence[str]) -> list[float]:
    numbers = (to_number(cell, ".") for cell in cells if not is_missing(cell))
    return [number for number in numbers if number is not None]


def _is_ordered(values: list[float]) -> bool:
    return sorted(set(values)) in (values, values[::-1])


def _counts(values: list[float]) -> bool:
    steps = {after - before for before, after in pairwise(values)}
    return steps == {1} and values[0] % 1 == 0


def _are_years(values: list[float]) -> bool:
    return bool(values) and all(value in YEARS for value in values)


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _reach(row: Sequence[str]) -> int:
    return max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0)
