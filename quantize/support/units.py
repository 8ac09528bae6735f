"""Numbers in words, and back."""

import re
from decimal import Decimal

from quantize.errors import OptionError, require_whole
from quantize.support.phrases import phrase

SIZE = re.compile(r"\s*(\d{1,15}(?:\.\d{1,9})?|\.\d{1,9})\s*(?:([kmg])(i)?)?b?\s*", re.I)


def parse_size(size: int | str) -> int:
    """Bytes from a number or a text such as 60kB, 1.5 MB or 64KiB."""
    if not isinstance(size, str):
        return require_whole("the size", size, 1)
    if not (match := SIZE.fullmatch(size)):
        raise OptionError(f"{size!r} is no size; write it like 60kB, 1.5MB or 20000")
    unit = (1024 if match[3] else 1000) ** " kmg".index((match[2] or " ").lower())
    return require_whole("the size in bytes", int(Decimal(match[1]) * unit), 1)


def format_bytes(size: float) -> str:
    """A size with three digits; a kB is 1000 bytes."""
    for unit in ("B", "kB", "MB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.2f} GB"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """For example "1 pass" or "2 passes"."""
    return phrase("{count:,} " + (noun if number == 1 else plural or f"{noun}s"), count=number)


def format_area(hectares: float | None, pixels: int) -> str:
    return (
        counted(pixels, "pixel")
        if hectares is None
        else f"{hectares:,.{2 if hectares < 1000 else 0}f} ha"
    )
