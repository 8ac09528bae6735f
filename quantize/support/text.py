"""Bytes to text, text that can be shown, and what names have in common."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile

from quantize.errors import InputError, OptionError

# Only those that users have: among all encodings, a short Chinese table can pass for Korean.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
# chardet weighs only the first 256 kB, so they must not be lines that every encoding reads alike.
LONG_ASCII_START = re.compile(rb"\A[\x01-\x7f]{1000,}\n")
# What XML 1.0 forbids. Surrogates stand for the bytes of a file name that is not UTF-8.
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# In a shorter code, such as the genotypes AA and Aa, case is likely to mean something.
SHORTEST_WORD = 3


def find_encoding(content: bytes) -> str:
    import chardet

    found = chardet.detect(
        LONG_ASCII_START.sub(b"", content), max_bytes=len(content) + 1, include_encodings=ENCODINGS
    )
    return found["encoding"] or "utf-8"


def decode_text(content: bytes, encoding: str | None = None) -> str:
    """The text without any byte-order mark."""
    encoding = encoding or find_encoding(content)
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise OptionError(f"there is no encoding called {encoding!r}") from None
    except UnicodeError as error:
        raise InputError(f"it is not {encoding} text: {error}") from error


def displayable(text: str) -> str:
    """With U+FFFD for each character that no page or plot can hold."""
    return NOT_XML.sub("\ufffd", text)


def shortened(text: str, length: int = 40) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """For each typed label, its commonest spelling: "Forest", "forest" and "forest." are one."""
    usual: dict[str, str] = {}
    return {
        label: usual.setdefault(_plain_spelling(label), label)
        for label, _ in Counter(labels).most_common()
    }


def _plain_spelling(label: str) -> str:
    # Normalising a long run of accents takes quadratic time, and no name of a class is this long.
    plain = unicodedata.normalize("NFKC", label) if len(label) < 1000 else label
    plain = " ".join(plain.split()).rstrip(".。")
    return plain.casefold() if len(plain) >= SHORTEST_WORD else plain


def shared_start(names: Sequence[str]) -> str:
    """The whole words, with their separators, that all the names start with."""
    words = zip(*(re.split(r"(?<=[_\-. ])", name)[:-1] for name in names), strict=False)
    return "".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, words))
