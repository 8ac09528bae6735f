"""`compress` on files and folders."""

from dataclasses import replace
from typing import Any

from quantize.errors import OptionError
from quantize.image.compressing.shared_palette import with_shared_palette
from quantize.image.jobs.compress_job import CompressJob
from quantize.running.batch import Progress, Record
from quantize.running.outputs import Existing
from quantize.running.plan import Inputs, Plan
from quantize.support.choices import Language
from quantize.support.files import PathLike
from quantize.support.formats import palette_format
from quantize.support.inputs import guarding_inputs
from quantize.verbs.batches import records_of, running
from quantize.verbs.reporting import report_file


def compress_files(
    inputs: Inputs,
    output: PathLike | None = None,
    *,
    report: PathLike | None = None,
    lang: Language = "en",
    overwrite: bool = False,
    skip_existing: bool = False,
    client: Any = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[Record]:
    """Compress files and folders, as `quantize compress` does."""
    with guarding_inputs():
        job = CompressJob.of(**options)
        if job.in_place and output is not None:
            raise OptionError("--in-place cannot be used with -o")
        plan = Plan(inputs, output, job.outputs, None if job.in_place else "-compressed")
        file_format = palette_format(plan.output_file, job.suffix) or "png"
        existing = Existing(overwrite, skip_existing)
        with running(plan, jobs, client, output):
            page = report_file(report, lang, existing)
            if job.shares_palette:
                sources = (target.source.absolute() for target in plan.again())
                recipe = with_shared_palette(job.recipe, sources, file_format, job.max_pixels)
                job = replace(job, recipe=recipe)
            records = records_of(job, plan, existing, progress)
            if page:
                from quantize.report.pictures import compression_report

                page.write(compression_report, records)
    return records
