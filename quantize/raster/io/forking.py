"""Make a fork wait until no other thread is inside GDAL.

A child has only the thread that forked, so a lock that another thread held stays locked for ever.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, get_ident

_changed = Condition()
_inside: set[int] = set()  # threads in GDAL
_forking: set[int] = set()  # threads that wait for those to leave


@contextmanager
def delaying_forks() -> Iterator[None]:
    """For a call into GDAL. The block must not wait for another thread."""
    thread = get_ident()
    if thread in _inside:
        yield
        return
    try:
        with _changed:
            _changed.wait_for(lambda: not _forking)
            _inside.add(thread)
        yield
    finally:
        with _changed:
            _inside.discard(thread)
            _changed.notify_all()


def _before_fork() -> None:
    _changed.acquire()
    _forking.add(get_ident())
    _changed.wait_for(lambda: _inside <= _forking)


def _in_parent() -> None:
    _forking.discard(get_ident())
    _changed.notify_all()
    _changed.release()


def _in_child() -> None:
    global _changed
    _changed = Condition()
    _forking.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
