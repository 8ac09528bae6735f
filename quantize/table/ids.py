"""Tell the columns that only name the rows."""

import re
from collections.abc import Sequence

from quantize.table.numbers import bare, is_missing

ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|no|nr|key|code|zip|postcode|phone|cluster(?:_\d+)?)\W*$)"
    r"|(?i:(?:user|customer|cust|client|student|order|product|item|member|account)id$)"
    r"|[a-z](?:I[Dd]|No)$|(?i:[^\x00-\x7f]id$|^id[\W_]|^(?:(?:row[\W_]?)?(?:index|idx)|#)$)|^Unnamed"
    r"|(?:[序编学工卡考座位账帐单证机]号|[代编号]码|电话|邮编|身份证)(?![\u4e00-\u9fff])"
)
COORDINATE = re.compile(r"x\d?", re.IGNORECASE)
WHOLE_FLOAT = re.compile(r"[0-9]{1,30}\.0+")
PERSONAL_NUMBER = re.compile(r"1[3-9][0-9]{9}|[0-9]{17}[0-9Xx]")  # Chinese mobiles and identities
COUNTED_CELLS, LONG_COUNT = 200, 12


def is_id(name: str, typed: Sequence[str], is_first: bool, is_numeric: bool) -> bool:
    """Judged by a column's name and by its cells, the first of which follow one another."""
    cleaned = {cell: bare(cell) for cell in set(typed) if not is_missing(cell)}
    cells = [cleaned[cell] for cell in typed if cell in cleaned]
    is_named = bool(ID_NAME.search(name)) or (is_first and not name)
    if not is_numeric:
        return is_named or len(set(cells)) == len(cells) > 5
    if is_named and all(WHOLE_FLOAT.fullmatch(cell) for cell in cells):
        return cells == sorted(cells, key=float)  # NO may also be a gas.
    if all(map(PERSONAL_NUMBER.fullmatch, cells)):
        return True
    if not all(re.fullmatch(r"[0-9]{1,30}", cell) for cell in cleaned.values()):
        return False
    is_padded = any(len(cell) > 2 and cell[0] == "0" for cell in cells)
    return is_named or is_padded or (is_first and _counts_rows(name, cells[:COUNTED_CELLS]))


def _counts_rows(name: str, cells: list[str]) -> bool:
    numbers = list(map(int, cells))
    if len(numbers) < 5 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    # In a few rows, coordinates or ages may count up too.
    is_usual_start = numbers[0] % 100 < 2 or numbers[0] > 1000
    return len(numbers) >= LONG_COUNT or (is_usual_start and not COORDINATE.fullmatch(name))
