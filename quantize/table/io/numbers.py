"""Numbers as people write them."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = {
    "",
    "na",
    "n/a",
    "nan",
    "null",
    "none",
    "#n/a",
    "<na>",
    "?",
    "-",
    "--",
    "—",
    ".",
    "缺失",
    "缺考",
    "无",
}
DECORATION = re.compile(r"^['’]|^=\"|\"$|[$€£¥%]")
PLAIN = re.compile(r"-?[0-9.,]+")
GROUP_MARKS = " '’"
# No number is longer, and normalising a long run of accents takes quadratic time.
LONGEST_NUMBER = 1000


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    """Groups are of three digits, or of two before the last as in India."""
    mark = f"[{group}{GROUP_MARKS}]"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{mark}\d{{2,3}})*?{mark}\d{{3}}|\d+)"
    return re.compile(
        rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?", re.ASCII
    )


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def bare(cell: str) -> str:
    """Without currency, per cent, odd spaces or full-width forms; (5) is -5."""
    if PLAIN.fullmatch(cell):
        return cell
    if len(cell := cell.strip()) > LONGEST_NUMBER:
        return cell
    text = DECORATION.sub("", unicodedata.normalize("NFKC", cell).replace("−", "-").strip()).strip()
    text = f"-{text[1:-1].strip()}" if text[:1] + text[-1:] == "()" else text
    return "-" + text[1:].lstrip() if text.startswith("-") else text


def is_plain(cell: str, decimal: str = ".") -> bool:
    """A quick test for the commonest numbers."""
    return cell.isascii() and cell.removeprefix("-").replace(decimal, "", 1).isdigit()


def is_number(cell: str) -> bool:
    if is_plain(cell):
        return True
    text = bare(cell)
    return bool(PATTERNS["."].fullmatch(text) or PATTERNS[","].fullmatch(text))


def to_number(cell: str, decimal: str) -> float | None:
    """NaN if it is missing, and None if it is no number with this decimal mark."""
    if is_plain(cell, decimal):
        return float(cell.replace(",", "."))
    if is_missing(cell):
        return float("nan")
    if not PATTERNS[decimal].fullmatch(text := bare(cell)):
        return None
    number = float(re.sub(rf"[^\d{decimal}eE+-]", "", text).replace(",", "."))
    return number / 100 if "%" in cell or "％" in cell else number  # As a workbook stores it.


def likely_decimal_mark(cells: Iterable[str]) -> tuple[str | None, str | None]:
    """The decimal mark that most cells prove, and a cell such as 1,234 that fits both."""
    votes, ambiguous = {".": 0, ",": 0}, None
    for text in (bare(cell) for cell in cells if "." in cell or "," in cell):
        fitting = [mark for mark, pattern in PATTERNS.items() if pattern.fullmatch(text)]
        if len(fitting) == 1:
            votes[fitting[0]] += 1
        elif fitting:
            ambiguous = ambiguous or text
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None, ambiguous
