"""Find the rows that sum up the others."""

import re
from collections.abc import Sequence

import numpy as np

from quantize._typing import Array
from quantize.table.io.layout import filled
from quantize.table.io.sheet import Sheet

UNIT = r"(?:[(（].{1,10}[)）])?[:：]?"
# In the last rows these mark a summary. Further up, "average" may well be an answer.
SUMMARY = re.compile(
    r"(?:(?:grand|sub)?totals?|sum|summe|gesamt|mean|average"
    rf"|[合总小]计|总和|平均[值分数]?|均值|最[高低大小][值分]|标准差){UNIT}",
    re.IGNORECASE,
)
# These may be names or plans, so they count only below one of those.
FOLLOWING = re.compile(r"(?:min|max)(?:imum)?|std|sd|median", re.IGNORECASE)
TOTAL_ANYWHERE = re.compile(rf"(?:[合总小]计|Subtotal){UNIT}")
LAST_ROWS = 10  # Enough for every kind of summary, with a signature below.
# Among fewer rows, one might equal the sum of the others by chance.
FEWEST_SUMMED = 6


def labelled_totals(sheet: Sheet) -> list[int]:
    """The places of the rows whose label calls them totals, means or the like."""
    records = sheet.records
    places, following = set[int](), set[int]()
    last = range(len(records) - 1, max(1, len(records) - 1 - LAST_ROWS), -1)
    for at, row in zip(last, sheet.rows([records[at] for at in last]), strict=True):
        if SUMMARY.fullmatch(_label(row)):
            places |= {at, *following}
        elif FOLLOWING.fullmatch(_label(row)):
            following.add(at)
        elif filled(row) > 1 or len(row) == 1:  # A signature or a date may follow the totals.
            break
    text = "".join(records)
    if "计" in text or "Subtotal" in text:
        inner = {at for at, row in enumerate(sheet.rows()) if TOTAL_ANYWHERE.fullmatch(_label(row))}
        places |= inner if 2 * len(inner) < len(records) else set()
    return sorted(places)


def summing_row(numbers: Array) -> int | None:
    """The first or last row, if in every column it is the sum of all the others."""
    if numbers.shape[1] < 2 or np.count_nonzero(numbers, axis=0).max() <= FEWEST_SUMMED:
        return None
    halves = np.nansum(numbers, axis=0) / 2
    for at in (len(numbers) - 1, 0):
        if halves.all() and np.allclose(numbers[at], halves, 1e-9, 0):
            return at
    return None


def _label(row: Sequence[str]) -> str:
    return "".join(next((cell for cell in row if cell.strip()), "").split())
