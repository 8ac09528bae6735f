"""Run one job on every target of a plan; a bad file does not stop the others."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from quantize.errors import OutputError, QuantizeError
from quantize.running.journal import Journal
from quantize.running.outputs import Existing
from quantize.running.parallel import ordered_map, remote_map
from quantize.running.targets import Target
from quantize.support.files import write_bytes

# What --json prints for an input: its path, a status, and whatever the verb adds.
Record = dict[str, Any]
# Under this key, a job hands back the bytes that are to take its input's place.
REPLACEMENT = "replacement"


class Job(Protocol):
    """A verb's work on one file."""

    def outputs(self, target: Target) -> list[list[Path]]:
        """For each file to be written, the names that it may get, depending on the content."""

    def __call__(self, target: Target) -> Record: ...


class Countable(Protocol):
    """The inputs of a batch, as a progress display needs them."""

    passed_over: int

    def count(self) -> int: ...


# Is given a batch's inputs and its records as they come, and yields the records to keep.
Progress = Callable[[Countable, Iterator[Record]], Iterable[Record]]


def run_batch(
    job: Job, targets: Iterable[Target], existing: Existing, journal: Journal | None = None
) -> Iterator[Record]:
    """One record for each target, in order."""
    in_flight: deque[Target | Record] = deque()

    def prepare(target: Target) -> Target | Record:
        # Existing outputs are looked at here: a task that is run again must not mind its own.
        in_flight.append(_prepared(job, existing, journal, target))
        return in_flight[-1]

    attempt = partial(_attempt, job, remote_map.get() and Path.cwd())
    for record in ordered_map(attempt, map(prepare, targets), portable=True, if_fatal=failure):
        if isinstance(target := in_flight.popleft(), Target):
            record = _finished(target, record)
            if journal:
                outputs = chain.from_iterable(job.outputs(target))
                journal.note(target, outputs, was_made=record["status"] != "failed")
        yield record


def failure(target: Target | Record, error: Exception) -> Record:
    """The record of an input that could not be done."""
    if isinstance(target, dict):
        return target
    return {"input": str(target.source), "status": "failed", "error": describe_failure(error)}


def describe_failure(error: Exception) -> str:
    """One line on what went wrong."""
    if isinstance(error, QuantizeError):
        return str(error)
    if isinstance(error, MemoryError):
        return "not enough memory"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return f"unexpected {type(error).__name__}: {error}"


def _prepared(
    job: Job, existing: Existing, journal: Journal | None, target: Target
) -> Target | Record:
    """The target with the outputs that it is to leave alone, or its record if there is no work."""
    try:
        if target.problem:
            raise QuantizeError(target.problem)
        outputs = job.outputs(target)
        present = existing.to_keep(chain.from_iterable(outputs))
        if journal and outputs and journal.is_stale(target, present):
            present = frozenset()
        # A finished input may lack an output, as a copied picture lacks a comparison.
        is_finished = journal and present and journal.knows(target)
    except (QuantizeError, OSError) as error:
        return failure(target, error)
    if is_finished or (present and all(present.intersection(names) for names in outputs)):
        return {"input": str(target.source), "status": "skipped"}
    return replace(target, present=present)


def _finished(target: Target, record: Record) -> Record:
    """Inputs are replaced here and never on a worker, whose task may be run a second time."""
    try:
        if content := record.pop(REPLACEMENT, None):
            write_bytes(target.source, content, in_place=True)
    except OutputError as error:
        return failure(target, error)
    return record


def _attempt(job: Job, folder: Path | None, target: Target | Record) -> Record:
    """`folder` is the client's working folder, which a worker does not share."""
    if isinstance(target, dict):
        return target
    try:
        found = job(target.seen_from(folder) if folder else target)
        record = {"input": str(target.source), "status": "done", **found}
    except Exception as error:
        record = failure(target, error)
    if folder and not target.stem.is_absolute():
        return _without(os.path.join(folder, ""), record) | {"input": record["input"]}  # noqa: PTH118
    return record


def _without(prefix: str, value: Any) -> Any:
    """The record with its paths as the user typed them."""
    if isinstance(value, dict):
        return {key: _without(prefix, part) for key, part in value.items()}
    if isinstance(value, list):
        return [_without(prefix, part) for part in value]
    return re.sub(rf"(?<!\S){re.escape(prefix)}", "", value) if isinstance(value, str) else value
