"""Expand `*.png` and `~` on Windows, whose shells leave that to each program.

click's own expansion would take `photo[1].png` for `photo1.png`, rewrite names with `$` or `%`,
and turn the pattern of `--exclude` into file names.
"""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

TAKES_A_PATTERN = "--exclude"


def expanded(words: Sequence[str]) -> Iterator[str]:
    """The words of a command line. As in a POSIX shell, a pattern without a match stays."""
    for previous, word in pairwise(["", *words]):
        if previous == TAKES_A_PATTERN or word.startswith("-"):
            yield word
            continue
        if re.match(r"~($|[/\\])", word):
            word = os.path.expanduser(word)  # noqa: PTH111
        yield from _matches(word) or [word]


def _matches(word: str) -> list[str]:
    """Only `*` and `?` are wildcards, since no name on Windows can hold them."""
    if "*" not in word and "?" not in word:
        return []
    paths = sorted(glob.glob(word.replace("[", "[[]"), recursive=True))  # noqa: PTH207
    return [f".{os.sep}{path}" if path.startswith("-") else path for path in paths]
