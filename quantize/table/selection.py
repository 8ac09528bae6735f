"""Choose the columns to cluster: those that the user names, or else the measurements."""

import re
from collections.abc import Sequence

from quantize.errors import InputError, OptionError
from quantize.support.phrases import phrase
from quantize.support.text import shortened
from quantize.table import roles
from quantize.table.io.columns import LEADING_ROWS, Columns

ColumnsLike = str | Sequence[str | int]
RANGE = re.compile(r"(\d{1,6})(?:(?:-|\.\.)(\d{1,6}))?")
LISTED_NAMES = 40
# Why a column is left out, in the order of the notes.
ID, KNOWN_CLASS, DATE = phrase("ids"), phrase("known classes"), phrase("dates")
WORDS, EMPTY = phrase("words"), phrase("empty")


def find_columns(table: Columns, wanted: ColumnsLike) -> list[int]:
    """Places, from names, positions from 1, or ranges such as 2-5."""
    exact = {name: at for at, name in enumerate(table.names)}
    by_name = {name.casefold(): at for name, at in exact.items()} | exact
    words: Sequence[str | int] = wanted
    if isinstance(wanted, str):  # One name may hold a comma.
        words = [wanted] if wanted.strip().casefold() in by_name else re.split("[,，]", wanted)
    found: list[int] = []
    for word in words:
        text = str(word).strip()
        span = RANGE.fullmatch(text)
        is_position = not isinstance(word, str) and word in range(len(exact) + 1)
        if not is_position and (text in by_name or text.casefold() in by_name):
            found.append(by_name[text if text in by_name else text.casefold()])
        elif span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(exact):
            found += range(int(span[1]) - 1, int(span[2] or span[1]))
        else:
            raise OptionError(
                f"there is no column {text!r}; give a position from 1, "
                f"or one of {listed(table.names)}"
            )
    return list(dict.fromkeys(found))


def default_columns(
    table: Columns,
    with_words: bool = False,
    also: Sequence[int] = (),
    truth: str | int | None = None,
) -> tuple[list[int], list[str]]:
    """The places of the measurements, of words if wanted, and `also` these; with notes."""
    cells = [roles.filled_cells(column) for column in zip(*table.sample, strict=True)]
    numeric = set(table.numeric)
    counts_upwards = roles.counts_upwards(cells[0][:LEADING_ROWS])
    reasons = [
        _reason_to_omit(name, column, at in numeric, with_words)
        for at, (name, column) in enumerate(zip(table.sheet.header, cells, strict=True))
    ]
    if reasons[0] is None and _starts_with_ids(table, cells[0], counts_upwards):
        reasons[0] = ID
    for at in [] if truth is None else find_columns(table, [truth]):
        reasons[at] = KNOWN_CLASS
    reasons = [None if at in also else reason for at, reason in enumerate(reasons)]
    usable = [at for at, reason in enumerate(reasons) if reason not in (WORDS, EMPTY)]
    if not usable:
        raise InputError("no column holds numbers; --algorithm modes clusters words")
    if all(reasons):  # Whatever it is called, there is nothing else to cluster.
        reasons[usable[-1]] = None

    notes: list[str] = []
    for kind in (ID, KNOWN_CLASS, DATE, WORDS, EMPTY):
        places = [at for at, reason in enumerate(reasons) if reason == kind]
        if names := [table.names[at] for at in places if cells[at] or table.sheet.header[at]]:
            notes.append(phrase("Left out as {kind}: {names}.", kind=kind, names=listed(names)))
    if counts_upwards and reasons[0] is None:
        notes.append(
            phrase(
                "{name} counts upwards; if it only numbers the rows, leave it out with --columns.",
                name=listed(table.names[:1]),
            )
        )
    return [at for at, reason in enumerate(reasons) if reason is None], notes


def listed(names: Sequence[str]) -> str:
    """Names for a message, which stays short however wide the table is."""
    shown = [shortened(name, 80) for name in names[:LISTED_NAMES]]
    return ", ".join(shown + ["..."] * (len(names) > LISTED_NAMES))


def _reason_to_omit(name: str, cells: list[str], is_numeric: bool, with_words: bool) -> str | None:
    if not cells:
        return EMPTY
    if not (is_numeric or with_words):
        return WORDS
    if roles.is_id(name, cells, is_numeric):
        return ID
    if roles.is_known_class(name, cells, is_numeric):
        return KNOWN_CLASS
    return DATE if roles.is_date(name, cells) else None


def _starts_with_ids(table: Columns, cells: list[str], counts_upwards: bool) -> bool:
    sheet = table.sheet
    if not sheet.header[0]:  # pandas and R leave their index unnamed.
        return roles.is_id("index", cells, 0 in table.numeric)
    header = sheet.header if sheet.has_header else None
    return counts_upwards and roles.is_row_counter(header, int(cells[0]))
