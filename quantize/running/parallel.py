"""The one ordered map. Work is cut the same way for any thread count, so results agree."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from itertools import chain, islice
from threading import get_ident
from typing import Any, TypeVar

from quantize.errors import require_whole

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough queued work that one slow item does not leave the other threads idle.
QUEUED_PER_THREAD = 4


@dataclass
class _Cores:
    """The cores that a map and the maps nested in it share."""

    count: int
    busy_threads: set[int] = field(default_factory=set)

    def spare(self) -> int:
        return self.count - len(self.busy_threads - {get_ident()})


_cores: ContextVar[_Cores | None] = ContextVar("cores", default=None)


remote_map: ContextVar[Callable[..., Iterator[Any]] | None] = ContextVar("remote_map", default=None)


def usable_cores() -> int:
    """The cores that this process may run on, which a container can limit."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def threads_allowed() -> int:
    """For libraries that start threads of their own."""
    return (_cores.get() or _Cores(usable_cores())).count


@contextmanager
def using_jobs(jobs: int | None) -> Iterator[None]:
    """Limit the maps in this block to `jobs` threads; None keeps the present limit."""
    token = _cores.set(_cores.get() if jobs is None else _Cores(require_whole("jobs", jobs, 1)))
    try:
        yield
    finally:
        _cores.reset(token)


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    portable: bool = False,
    if_fatal: Callable[[Item, Exception], Result] | None = None,
) -> Iterator[Result]:
    """Yield `function(item)` for each item in order, with a bounded number in flight.

    `portable` work can be pickled and names files by absolute paths. It goes to the cluster, if
    one is in use. There, `if_fatal` gives the result for an item that ends every worker that
    tries it; without it, such an item raises.
    """
    if portable and (remote := remote_map.get()):
        return remote(function, items, if_fatal)
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2:
        return map(function, first)
    items = chain(first, rest)
    cores = _cores.get() or _Cores(usable_cores())
    threads = cores.spare()
    return _threaded_map(function, items, cores, threads) if threads > 1 else map(function, items)


def for_each(function: Callable[[Item], object], items: Iterable[Item]) -> None:
    """Call `function` on every item, in parallel, for its effects."""
    deque(ordered_map(function, items), maxlen=0)


def spans(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into consecutive slices of `size`; the last may be shorter."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def even_spans(length: int, most: int) -> list[slice]:
    """Cut `range(length)` into the fewest slices of at most `most`, all about as long."""
    parts = -(-length // most)
    return [slice(length * part // parts, length * (part + 1) // parts) for part in range(parts)]


def with_halo(span: slice, halo: int, length: int) -> tuple[slice, slice]:
    """A span widened at both ends within `range(length)`, and its own place in that."""
    start = max(0, span.start - halo)
    return slice(start, min(length, span.stop + halo)), slice(span.start - start, span.stop - start)


def _threaded_map(
    function: Callable[[Item], Result], items: Iterable[Item], cores: _Cores, threads: int
) -> Iterator[Result]:
    def run(item: Item) -> Result:
        _cores.set(cores)
        cores.busy_threads.add(get_ident())
        try:
            return function(item)
        finally:
            cores.busy_threads.discard(get_ident())

    # A pool for each call is safe after a fork and from several threads.
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(copy_context().run, run, item))
            if len(pending) >= QUEUED_PER_THREAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
