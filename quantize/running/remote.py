"""Send the ordered map's portable work to a Dask cluster."""

import logging
import os
import pickle
import pkgutil
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from quantize import __version__
from quantize.errors import ClusterError, OptionError
from quantize.running.memory import keep_freed_memory
from quantize.running.parallel import remote_map, threads_allowed, using_jobs
from quantize.support.files import PathLike

CONNECT_SECONDS = 10
# Items go in tasks of about this long, so that the cost of a task is small beside its work.
TASK_SECONDS, MOST_ITEMS = 0.4, 64
TASKS_PER_THREAD = 3
PROBED_INPUTS = 20


@contextmanager
def using_cluster(
    client: Any, inputs: Iterable[Any] = (), output: PathLike | None = None
) -> Iterator[None]:
    """Use a Dask client, a scheduler's address, or "local" for this block; None uses threads.

    Every worker is first shown to have this version, and to see the inputs and the output.
    """
    if client is None:
        yield
        return
    with ExitStack() as stack:
        if isinstance(client, str):
            client = _connect(client, stack)
        _check_workers(client, inputs, output)
        stack.callback(remote_map.reset, remote_map.set(partial(_map_on, client)))
        yield


def _connect(address: str, stack: ExitStack) -> Any:
    try:
        import distributed
    except ImportError:
        raise OptionError(
            'a scheduler needs the extra `dask`: pip install "dask[distributed]"'
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    if address == "local":
        sizes = {"n_workers": threads_allowed(), "threads_per_worker": 1, "memory_limit": 0}
        local = {
            "host": "127.0.0.1",
            "dashboard_address": "127.0.0.1:0",
            "scheduler_kwargs": {"dashboard": False},
        }
        address = stack.enter_context(
            distributed.LocalCluster(silence_logs=logging.CRITICAL, **local, **sizes)
        )
    try:
        return stack.enter_context(
            distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        )
    except (OSError, ValueError) as error:
        raise ClusterError(f"cannot reach the scheduler at {address}: {error}") from error


def _check_workers(client: Any, inputs: Iterable[Any], output: PathLike | None) -> None:
    try:
        client.wait_for_workers(1, CONNECT_SECONDS)
    except (TimeoutError, OSError) as error:
        raise ClusterError("the scheduler has no workers; start some with `dask worker`") from error
    for worker, version in client.run(
        pkgutil.resolve_name, "quantize:__version__", on_error="return"
    ).items():
        _require_version(version, f"the worker {worker}")
    named = (
        Path(path).absolute()
        for path in islice(inputs, PROBED_INPUTS)
        if isinstance(path, str | os.PathLike)
    )
    for path in filter(Path.exists, named):
        _require_visible(client, path, path)
    if output is not None:
        # A worker's own folder of the same name would swallow the results without a word.
        folder = next(path for path in Path(output, "any").absolute().parents if path.is_dir())
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".quantize-") as marker:
            _require_visible(client, Path(marker.name), folder)


def _require_version(version: object, who: str) -> None:
    if version != __version__:
        has = f"quantize {version}" if isinstance(version, str) else "no quantize"
        raise ClusterError(f"{who} has {has}, but this run needs {__version__}")


def _require_visible(client: Any, path: Path, name: Path) -> None:
    for worker, is_there in client.run(os.path.exists, str(path)).items():
        if not is_there:
            raise ClusterError(
                f"the worker {worker} cannot see {name}; all need the same storage at the same path"
            )


def _map_on(
    client: Any,
    function: Callable[[Any], Any],
    items: Iterable[Any],
    if_fatal: Callable[[Any, Exception], Any] | None,
) -> Iterator[Any]:
    from distributed import KilledWorker, wait

    work = pickle.dumps(function)

    def submit(chunk: list[Any]) -> Any:
        return client.submit(_run_chunk, __version__, work, pickle.dumps(chunk), pure=False)

    def run_alone(item: Any) -> Any:
        try:
            return _result_of(submit([item]))[0][0]
        except KilledWorker as error:
            fault = ClusterError(
                "an input ended every worker that tried it; it may need more memory"
            )
            if if_fatal is None:
                raise fault from error
            return if_fatal(item, fault)

    rest = iter(items)
    size = 1
    pending: deque[tuple[list[Any], Any]] = deque()
    room = counted_at = 0.0
    try:
        while True:
            if time.monotonic() > counted_at + 5:  # Workers may come and go.
                room = TASKS_PER_THREAD * max(1, sum(client.nthreads().values()))
                counted_at = time.monotonic()
            while len(pending) < room and (chunk := list(islice(rest, size))):
                pending.append((chunk, submit(chunk)))
            if not pending:
                return
            chunk, future = pending.popleft()
            try:
                results, seconds = _result_of(future)
            except KilledWorker:
                # Dask blames every task that a dying worker held. Alone, only the culprit fails.
                with client.as_current():
                    wait([other for _, other in pending])
                yield from map(run_alone, chunk)
                continue
            fitting = round(len(results) * TASK_SECONDS / max(seconds, 1e-6))
            size = max(1, min(fitting, 2 * size, MOST_ITEMS))
            yield from results
    finally:
        if pending and client.status == "running":
            client.cancel([future for _, future in pending])


def _result_of(future: Any) -> tuple[list[Any], float]:
    try:
        return future.result()
    except CancelledError as error:
        raise ClusterError("the connection to the scheduler was lost") from error


def _run_chunk(version: str, work: bytes, chunk: bytes) -> tuple[list[Any], float]:
    """On a worker, whose other threads have tasks of their own."""
    if version != __version__:
        raise ClusterError(f"a worker has quantize {__version__}, but this run needs {version}")
    keep_freed_memory()
    started = time.perf_counter()
    function = pickle.loads(work)
    with using_jobs(1):
        return [function(item) for item in pickle.loads(chunk)], time.perf_counter() - started
