"""What the verbs on many pictures share: guard the inputs, run a job on each, keep the records."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from quantize.running.batch import Job, Progress, Record, run_batch
from quantize.running.journal import Journal
from quantize.running.outputs import Existing
from quantize.running.parallel import using_jobs
from quantize.running.plan import Plan
from quantize.running.remote import using_cluster
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs, protect


@contextmanager
def batch_context(
    plan: Plan, jobs: int | None, client: Any = None, output: PathLike | None = None
) -> Iterator[None]:
    """Threads or a cluster for a batch. All inputs are protected before the first is done."""
    with guarding_inputs(), using_jobs(jobs), using_cluster(client, plan.inputs, output):
        for target in plan.again():
            protect(target.source)
        yield


def records_of(
    job: Job, plan: Plan, existing: Existing, progress: Progress | None, dry_job: Job | None = None
) -> list[Record]:
    """Run the job on every target of the plan; or instead its `dry_job`, which writes nothing."""
    journal = Journal(job, plan.output_folder, writes=not dry_job) if existing.skip else None
    records = run_batch(dry_job or job, plan, existing, journal)
    records = (with_written(record, is_dry=bool(dry_job)) for record in records)
    return list(progress(plan, records) if progress else records)


def with_written(record: Record, is_dry: bool = False) -> Record:
    """The record with all of that input's files in one list, as the other verbs give them."""
    if record["status"] in ("failed", "skipped"):
        return record
    is_left_in_place = record["status"] == "kept" and record.get("output") == record["input"]
    files = [
        file
        for result in record.get("results", [record])
        for file in (result.get("output"), *result.get("extras", ()))
    ]
    files = [] if is_dry or is_left_in_place else [*files, record.get("comparison")]
    return record | {"written": list(filter(None, files))}
