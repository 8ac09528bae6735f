"""The one guard that keeps a run from replacing its own input.

A run opens `guarding_inputs`, each reader calls `protect` on the files that it reads, and the one
atomic write refuses any of them. Files are known by identity, so a link, another spelling or
another case of the name makes no difference.
"""

import os
import stat
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from quantize.errors import OptionError

_inputs: ContextVar[set[Hashable] | None] = ContextVar("inputs", default=None)


@contextmanager
def guarding_inputs(*inputs: object) -> Iterator[None]:
    """Protect these files, and all that are read in this block. An inner block joins the outer."""
    outer = _inputs.get()
    token = _inputs.set(set() if outer is None else outer)
    try:
        protect(*inputs)
        yield
    finally:
        _inputs.reset(token)


def protect(*inputs: object) -> None:
    """Note inputs of the present run. Whatever names no file, such as an array, is passed over."""
    if (known := _inputs.get()) is not None:
        paths = (path for path in inputs if isinstance(path, str | os.PathLike))
        known.update(filter(None, map(file_identity, paths)))


def require_not_input(output: str | os.PathLike[str]) -> None:
    if (known := _inputs.get()) and file_identity(output) in known:
        raise OptionError(f"{output} is an input, so it cannot be an output too")


def file_identity(path: str | os.PathLike[str]) -> Hashable | None:
    """What all names of one file have in common; None unless it is a file on a disk."""
    try:
        # A missing folder before ".." hides a file from `stat`, but not from a write.
        place = os.path.realpath(path)
        status = os.stat(place)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    # Some network drives give every file the number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else place.casefold()
