"""Small CSV files that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from quantize.support.files import PathLike, write_bytes

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
SIGNED_NUMBER = re.compile(
    r"[+-] ?[$€£¥]?(?:\d[\d.,'’ \xa0\u202f]*|[.,]\d+)(?:[eE][+-]?\d+)? ?[%€]? *|-+"
)


def defused(text: str) -> str:
    """With an apostrophe before text that a spreadsheet would take for a formula."""
    is_formula = text.lstrip(" ").startswith(FORMULA_STARTS) and not SIGNED_NUMBER.fullmatch(
        text.strip()
    )
    return f"'{text}" if is_formula and text.strip() else text


def write_csv(path: PathLike, rows: Iterable[Sequence[object]]) -> None:
    """UTF-8. The mark that Excel needs to show Chinese is added only if the text is not ASCII."""
    buffer = io.StringIO()
    cells = ([defused(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(buffer, lineterminator="\n").writerows(cells)
    text = buffer.getvalue()
    write_bytes(path, text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace"))
