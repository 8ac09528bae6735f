"""CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from numbers import Number

from quantize.support.files import PathLike, write_bytes

# Chinese and Japanese spreadsheets take the full-width signs too.
FORMULA_SIGNS = "=+-@＝＋－＠"
# A spreadsheet may skip spaces, line breaks and invisible characters before the sign.
FORMULA_START = re.compile(
    rf" *+[\t\r]|[\s\x00-\x1f\u200b-\u200f\u2060\ufeff]*+[{re.escape(FORMULA_SIGNS)}]"
)
SIGNED_NUMBER = re.compile(
    r"[+-] ?[$€£¥]?(?:\d[\d.,'’ \xa0\u202f]*+|[.,]\d++)(?:[eE][+-]?\d++)? ?[%€]?|-++"
)


def defused(text: str) -> str:
    """With an apostrophe before text that a spreadsheet would take for a formula."""
    if not FORMULA_START.match(text) or text.isspace() or SIGNED_NUMBER.fullmatch(text.strip()):
        return text
    return f"'{text}"


def csv_record(cells: Iterable[object], delimiter: str = ",") -> str:
    """One row without its line ending. Cells that hold either kind of line break are quoted."""
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator="\r\n").writerow(cells)
    return buffer.getvalue()[:-2]


def csv_encoding(is_ascii: bool) -> str:
    """UTF-8, with the mark that Excel needs to show anything but ASCII."""
    return "utf-8" if is_ascii else "utf-8-sig"


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """A small table, in which no cell can be taken for a formula."""
    text = "".join(csv_record(map(_safe_cell, row)) + "\n" for row in rows)
    return text.encode(csv_encoding(text.isascii()), "replace")


def write_csv(path: PathLike, rows: Iterable[Sequence[object]]) -> None:
    write_bytes(path, csv_bytes(rows))


def _safe_cell(cell: object) -> object:
    return cell if cell is None or isinstance(cell, Number) else defused(str(cell))
