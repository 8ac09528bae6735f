"""Tell comment lines from rows that start with #, such as #ff0000 or #N/A."""

import re
from collections.abc import Sequence

from quantize.table.io.layout import HEAD_ROWS, numeric_columns, usual_width
from quantize.table.io.numbers import is_missing, is_number
from quantize.table.io.records import SPACES, split_cells

PLAIN_COMMENT = re.compile(r"#[#\s]")
SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]++[!?])")


def starts_with_hash(record: str) -> bool:
    return record.lstrip(' "').startswith("#")


def find_comments(records: list[str], delimiter: str) -> list[int]:
    """The places of the comments: "# like this", or any other # line that is unlike the rows."""
    if "#" not in "".join(records):
        return []
    marked = [at for at, record in enumerate(records) if starts_with_hash(record)]
    unmarked = [record for record in records if not starts_with_hash(record)]
    # Where the rows themselves start with #, at most a header and a title do not.
    model = unmarked if len(unmarked) > 1 else records
    rows = list(split_cells(model[:HEAD_ROWS], delimiter))
    width, numeric = usual_width(rows), numeric_columns(rows[len(rows) // 2 :])

    def is_comment(row: Sequence[str]) -> bool:
        first = row[0].strip()
        names_a_column = first == "#" and delimiter != SPACES and any(row[1:])
        if names_a_column or SPREADSHEET_ERROR.fullmatch(first):
            return False
        if model is unmarked and (first == "#" or PLAIN_COMMENT.match(first)):
            return True
        return len(row) < width or not all(
            is_number(row[at]) or is_missing(row[at]) for at in numeric if at < len(row)
        )

    candidates = split_cells([records[at] for at in marked], delimiter)
    return [at for at, row in zip(marked, candidates, strict=True) if is_comment(row)]


def header_among(comments: list[str], delimiter: str, width: int) -> list[str]:
    """The names in a header that is written as a comment, as numpy writes it; or none."""
    rows = split_cells([line.removeprefix("# ") for line in reversed(comments)], delimiter)
    fitting = [row for row in rows if len(row) == width and not all(map(is_number, row))]
    # Names have fewer words than a remark that happens to have as many commas.
    return min(fitting, key=lambda row: len(" ".join(row).split()), default=[])
