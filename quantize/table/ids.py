"""Tell the columns that only name the rows."""

import re
from collections.abc import Sequence

from quantize.table.numbers import bare, is_missing

ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|no|nr|key|code|zip|postcode|phone|cluster(?:_\d+)?)\W*$)"
    r"|(?i:(?:user|customer|cust|client|student|order|product|item|member|account)id$)"
    r"|[a-z](?:I[Dd]|No)$|(?i:[^\x00-\x7f]id$|^id[\W_]|^(?:(?:row[\W_]?)?(?:index|idx)|#)$)|^Unnamed"
    r"|[序编学工卡考座位账帐单证机]号|[代编号]码|电话|邮编|身份证"
)
COORDINATE = re.compile(r"x\d?", re.IGNORECASE)
# Whole numbers that all have this many digits are telephone or card numbers.
CODE_DIGITS = 11
COUNTED_CELLS = 200


def is_id(name: str, typed: Sequence[str], is_first: bool, is_numeric: bool) -> bool:
    """Judged by a column's name and by its cells, the first of which follow one another."""
    cleaned = {cell: bare(cell) for cell in set(typed) if not is_missing(cell)}
    cells = [cleaned[cell] for cell in typed if cell in cleaned]
    is_named = bool(ID_NAME.search(name)) or (is_first and not name)
    if not is_numeric:
        return is_named or len(set(cells)) == len(cells) > 5
    # Programs that know only floats write the id 7 as 7.0, and a Chinese one may end in X.
    pattern = r"[0-9]{1,30}(?:\.0+|[Xx])?" if is_named else r"[0-9]{1,30}"
    if not all(re.fullmatch(pattern, cell) for cell in cleaned.values()):
        return False
    lengths = set(map(len, cells))
    is_code = len(lengths) == 1 and min(lengths) >= CODE_DIGITS
    is_padded = any(len(cell) > 2 and cell[0] == "0" for cell in cells)
    if is_named or is_code or is_padded:
        return True
    return is_first and not COORDINATE.fullmatch(name) and _counts_up(cells[:COUNTED_CELLS])


def _counts_up(cells: list[str]) -> bool:
    """From 0, 1 or a large number; ages and heights start in between."""
    numbers = list(map(int, cells))
    if len(numbers) < 5 or (1 < numbers[0] < 1000 and numbers[0] % 100 != 1):
        return False
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))
