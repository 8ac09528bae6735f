"""Run one job on every target of a plan; a bad file does not stop the others."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from quantize.errors import QuantizeError
from quantize.running.outputs import Existing
from quantize.running.parallel import ordered_map, remote_map
from quantize.running.plan import Target

# What --json prints for an input: its path, a status, and whatever the verb adds.
Record = dict[str, Any]


class Job(Protocol):
    """A verb's work on one file."""

    def outputs(self, target: Target) -> list[list[Path]]:
        """For each file to be written, the names that it may get, depending on the content."""

    def __call__(self, target: Target) -> Record: ...


def run_batch(job: Job, targets: Iterable[Target], existing: Existing) -> Iterator[Record]:
    """One record for each target, in order."""
    # Existing outputs are looked at here: a task that is run again must not mind its own.
    prepared = (_prepared(job, existing, target) for target in targets)
    attempt = partial(_attempt, job, remote_map.get() and Path.cwd())
    return ordered_map(attempt, prepared, portable=True, if_fatal=failure)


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


def _prepared(job: Job, existing: Existing, target: Target) -> Target | Record:
    """The target with the outputs that it is to leave alone, or its record if there is no work."""
    try:
        if target.problem:
            raise QuantizeError(target.problem)
        outputs = job.outputs(target)
        present = existing.to_keep(chain.from_iterable(outputs))
    except (QuantizeError, OSError) as error:
        return failure(target, error)
    if present and all(present.intersection(names) for names in outputs):
        return {"input": str(target.source), "status": "skipped"}
    return replace(target, present=present)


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
