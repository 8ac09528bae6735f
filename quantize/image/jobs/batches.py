"""`segment` and `compress` on files and folders, as the command does them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from quantize.errors import OptionError
from quantize.image.compressing.shared_palette import with_shared_palette
from quantize.image.jobs.compress_job import CompressJob
from quantize.image.jobs.segment_job import SegmentJob
from quantize.running.batch import Record, run_batch
from quantize.running.outputs import Existing
from quantize.running.parallel import using_jobs
from quantize.running.plan import Plan
from quantize.running.remote import using_cluster
from quantize.support.files import PathLike
from quantize.support.formats import check_output_format, palette_format

Inputs = PathLike | Sequence[PathLike]


def segment_files(
    inputs: Inputs, k: Any = None, output: PathLike | None = None, **options: Any
) -> list[Record]:
    """Segment files and folders, and return what --json prints for each.

    The options are those of the command, and `client`: a Dask client or a scheduler's address.
    """
    with batch_of(SegmentJob, inputs, output, k=k, **options) as (_, records):
        return list(records)


def compress_files(inputs: Inputs, output: PathLike | None = None, **options: Any) -> list[Record]:
    """Compress files and folders; see `segment_files`."""
    with batch_of(CompressJob, inputs, output, **options) as (_, records):
        return list(records)


@contextmanager
def batch_of(
    kind: type[SegmentJob] | type[CompressJob],
    inputs: Inputs,
    output: PathLike | None,
    overwrite: bool = False,
    skip_existing: bool = False,
    client: Any = None,
    jobs: int | None = None,
    **options: Any,
) -> Iterator[tuple[Plan, Iterator[Record]]]:
    """The plan, and its records as they come."""
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    job = kind.of(**options)
    plan = Plan(paths, output, job.naming)
    check_output_format(plan.output_file, job.suffix)
    with using_jobs(jobs), using_cluster(client, paths, output):
        if isinstance(job, CompressJob):
            if job.in_place and output is not None:
                raise OptionError("--in-place cannot be used with -o")
            file_format = palette_format(plan.output_file, job.suffix) or "png"
            if job.shares_palette:
                sources = (target.source.absolute() for target in plan.again())
                job = replace(
                    job,
                    recipe=with_shared_palette(job.recipe, sources, file_format, job.max_pixels),
                )
        yield plan, run_batch(job, plan, Existing(overwrite, skip_existing))
