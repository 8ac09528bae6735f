"""Numbers in words."""


def format_bytes(size: float) -> str:
    """A size with three digits; a kB is 1000 bytes."""
    for unit in ("B", "kB", "MB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.2f} GB"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """For example "1 pass" or "2 passes"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
