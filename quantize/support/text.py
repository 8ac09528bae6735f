"""Bytes to text, and what names have in common."""

import re
from collections.abc import Sequence
from itertools import takewhile

from quantize.errors import InputError, OptionError

# Only those that users have: among all encodings, a short Chinese table can pass for Korean.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
TELLING_BYTE = re.compile(rb"[\0\x80-\xff]")


def shared_start(names: Sequence[str]) -> str:
    """The whole words, with their separators, that all the names start with."""
    words = zip(*(re.findall(r"[^_\-. ]*[_\-. ]", name) for name in names), strict=False)
    return "".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, words))


def find_encoding(content: bytes) -> str:
    """Judged from where the bytes stop being plain ASCII, which every candidate reads alike."""
    if content.isascii() and b"\0" not in content:
        return "ascii"
    import chardet

    first = next(TELLING_BYTE.finditer(content)).start()
    found = chardet.detect(content[max(0, first - 200) // 2 * 2 :], include_encodings=ENCODINGS)
    if not found["encoding"]:
        raise InputError("it is not text in UTF-8, UTF-16, GBK or Windows-1252")
    return found["encoding"]


def decode_text(content: bytes, encoding: str | None = None) -> str:
    """The text without any byte-order mark."""
    encoding = encoding or find_encoding(content)
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise OptionError(f"there is no encoding called {encoding!r}") from None
    except UnicodeError as error:
        raise InputError(f"it is not all {encoding} text: {error}") from error
