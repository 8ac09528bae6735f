"""Bytes to text, and what names have in common."""

import re
from collections.abc import Sequence
from itertools import takewhile

from quantize.errors import InputError, OptionError

# Only those that users have: among all encodings, a short Chinese table can pass for Korean.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]


def shared_start(names: Sequence[str]) -> str:
    """The whole words, with their separators, that all the names start with."""
    words = zip(*(re.findall(r"[^_\-. ]*[_\-. ]", name) for name in names), strict=False)
    return "".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, words))


def decode_text(content: bytes, encoding: str | None = None) -> str:
    """The text without any byte-order mark."""
    from charset_normalizer import from_bytes

    try:
        text = (
            content.decode(encoding)
            if encoding
            else from_bytes(content, cp_isolation=ENCODINGS, threshold=1).best()
        )
    except LookupError:
        raise OptionError(f"there is no encoding called {encoding!r}") from None
    except UnicodeError as error:
        raise InputError(f"it is not {encoding} text: {error}") from error
    if text is None:
        raise InputError("it is not text in UTF-8, UTF-16, GBK or Windows-1252")
    return str(text).removeprefix("\ufeff")
