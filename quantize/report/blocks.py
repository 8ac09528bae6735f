"""What a report is made of, and how its tables are laid out on any kind of page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from unicodedata import east_asian_width

Rows = Sequence[Sequence[Any]]  # The first is the header.
# A page holds this many figures across a table, with the gaps between its columns.
TABLE_WIDTH, COLUMN_GAP = 96, 3
WRAPPED_WIDTH = 14  # Longer words go on in a second line.
JUDGED_ROWS = 50


@dataclass(frozen=True)
class Swatch:
    """A cell that shows a colour beside its text."""

    color: str
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Block:
    kind: str  # the name of the `Report` method that adds it; "figure" for a picture
    content: Any
    caption: str = ""
    file_name: str = ""  # under which it is saved beside the report
    keys: int = 1  # of a table: the first columns, which say what a row is about


@dataclass(frozen=True)
class TablePart:
    """As many of a table's columns as fit across a page."""

    rows: list[list[Any]] = field(repr=False)
    are_words: list[bool]  # for each column: aligned as words, not as figures
    widths: list[int]

    @property
    def abreast(self) -> int:
        """In how many columns of a printed page a long table may run."""
        return max(1, min(3, TABLE_WIDTH // sum(self.widths)))


def table_parts(rows: Rows, keys: int) -> list[TablePart]:
    """A wide table goes on below, with its first `keys` columns repeated."""
    columns = list(zip(*rows[:JUDGED_ROWS], *rows[1:][-1:], strict=True))
    are_words = [any(map(_is_words, column[1:])) for column in columns]
    widths = [
        COLUMN_GAP + max(_width(cell, at == 0 or is_words) for at, cell in enumerate(column))
        for column, is_words in zip(columns, are_words, strict=True)
    ]
    groups = [list(range(keys))]
    for at in range(keys, len(columns)):
        if len(groups[-1]) > keys and sum(widths[c] for c in (*groups[-1], at)) > TABLE_WIDTH:
            groups.append(list(range(keys)))
        groups[-1].append(at)
    return [
        TablePart(
            [[row[at] for at in group] for row in rows],
            [are_words[at] for at in group],
            [widths[at] for at in group],
        )
        for group in groups
    ]


def shown(cell: Any) -> str:
    if cell is None or cell != cell:
        return "–"
    if isinstance(cell, float):
        return f"{cell:,.2f}" if 1e4 <= abs(cell) < 1e15 else f"{cell:.6g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


def _is_words(cell: Any) -> bool:
    return isinstance(cell, Swatch) or (isinstance(cell, str) and cell[:1] not in "0123456789-")


def _width(cell: Any, may_wrap: bool) -> int:
    width = sum(1 + (east_asian_width(sign) in "WF") for sign in shown(cell)[:TABLE_WIDTH])
    return max(min(width, WRAPPED_WIDTH), width // 2) if may_wrap else width
