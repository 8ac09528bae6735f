"""Tell the columns that are no measurements: ids, known classes and dates.

Each is judged by its name and by a sample of its cells, the first of which follow one another.
The word lists and the counts here are judgements, not fitted to any data.
"""

import re
from collections.abc import Sequence

from quantize.table.io.layout import YEARS
from quantize.table.io.numbers import bare, is_missing

ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|no|nr|key|code|zip|postcode|phone|cluster(?:_\d+)?)\W*+$)"
    r"|(?i:(?:user|customer|cust|client|student|order|product|item|member|account)id$)"
    r"|[a-z](?:I[Dd]|No)$|(?i:[^\x00-\x7f]id$|^id[\W_]|^(?:(?:row[\W_]?)?(?:index|idx)|#)$)|^Unnamed"
    r"|(?:[序编学工卡考座位账帐单证机]号|[代编号]码|电话|邮编|身份证)(?![\u4e00-\u9fff])"
)
# These name an id only above 1, 2, 3 and so on.
COUNTER_NAME = re.compile(
    r"[in№]|s\W?n|(?:.*[\W_])?(?:num|number|nummer)|rownames|seq|sequence|serial|row|line|obs"
    r"|observation|case|record|entry|sample|subject|participant|respondent|patient|person|name"
    r"|student|customer|client|user|member|item|product|point|store|drink|beverage"
    r"|.*号|序|样本|样品|点|学生|客户|顾客|用户|饮料",
    re.IGNORECASE,
)
CLASS_NAME = re.compile(
    r"(?:(?:true|known|actual|real|class|target)[\W_]?)?"
    r"(?:targets?|labels?|class(?:es)?|species|ground[\W_]?truth)(?:[\W_]?(?:name|num|number))?"
    r"|(?:真实|实际|所属|样本)?(?:类别|分类|类|标签|类标)(?:标签|标号|号)?",
    re.IGNORECASE,
)
# Above words these may well be answers to cluster by; above numbers they are codes.
CODED_CLASS_NAME = re.compile(
    r"category|type|group|variety|cultivar|outcome|diagnosis|类型|种类|品种|组别", re.IGNORECASE
)
DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(?:(?:birth)?date|birthday|dob|joined|created|updated)(?![a-z]))"
    r"|[a-z]Date|日期|生日"
)
# A spreadsheet's count of days, from 1927 to 2064; or 20240105.
DATE_NUMBER = re.compile(r"[1-5]\d{4}(?:\.\d+)?|(?:19|20)\d\d[01]\d[0-3]\d")
WHOLE_FLOAT = re.compile(r"[0-9]{1,30}\.0+")
WHOLE = re.compile(r"-?[0-9]{1,30}(?:[.,]0+)?")
DIGITS = re.compile(r"[0-9]{1,30}")
PERSONAL_NUMBER = re.compile(r"1[3-9][0-9]{9}|[0-9]{17}[0-9Xx]")  # Chinese mobiles and identities
# Fewer cells may differ, or count upwards, by chance.
FEWEST_COUNTED = 5
FEW_CLASSES = 20


def filled_cells(typed: Sequence[str]) -> list[str]:
    """The cells that are not missing, as the other functions here take them."""
    cleaned = {cell: bare(cell) for cell in set(typed) if not is_missing(cell)}
    return [cleaned[cell] for cell in typed if cell in cleaned]


def is_id(name: str, cells: list[str], is_numeric: bool) -> bool:
    """Whether a column only names the rows."""
    is_named = bool(ID_NAME.search(name))
    if not is_numeric:
        return is_named or len(set(cells)) == len(cells) > FEWEST_COUNTED
    if is_named and all(map(WHOLE_FLOAT.fullmatch, cells)):
        return cells == sorted(cells, key=float)  # NO may also be a gas.
    if all(map(PERSONAL_NUMBER.fullmatch, cells)):
        return True
    is_padded = any(len(cell) > 2 and cell[0] == "0" for cell in cells)
    return (is_named or is_padded) and all(map(DIGITS.fullmatch, cells))


def counts_upwards(cells: list[str]) -> bool:
    if len(cells) < FEWEST_COUNTED or not all(map(DIGITS.fullmatch, cells)):
        return False
    return all(int(cell) == int(cells[0]) + step for step, cell in enumerate(cells))


def is_row_counter(header: Sequence[str] | None, start: int) -> bool:
    """Whether a first column that counts up from `start` numbers the rows.

    Ages, years and depths count upwards too, so a name must say that it does.
    """
    if header is None or header[0].isdigit():
        return start % 100 < 2 and start not in YEARS
    is_from_r = header[0] == "X" and start == 1 and not {"y", "Y"} & set(header)
    return is_from_r or bool(COUNTER_NAME.fullmatch(header[0]))


def is_known_class(name: str, cells: list[str], is_numeric: bool) -> bool:
    """Whether a column holds the answer that a clustering would be compared with."""
    if not is_numeric:
        return bool(CLASS_NAME.fullmatch(name))
    if not (CLASS_NAME.fullmatch(name) or CODED_CLASS_NAME.fullmatch(name)):
        return False
    # A sales target is a measurement.
    count = len(set(cells))
    are_few = count < len(cells) and count <= max(FEW_CLASSES, len(cells) // 2)
    return are_few and all(map(WHOLE.fullmatch, cells))


def is_date(name: str, cells: list[str]) -> bool:
    """Whether a column holds dates that were saved as numbers."""
    return bool(DATE_NAME.search(name)) and all(map(DATE_NUMBER.fullmatch, cells))
