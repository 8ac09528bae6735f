"""`segment` on files and folders."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from quantize.cluster.options import require_known_options
from quantize.errors import OptionError, require_choice
from quantize.image.jobs.class_table import TABLE_NAME, save_class_table, table_row
from quantize.image.jobs.segment_job import MeasureJob, SegmentJob
from quantize.image.jobs.side_files import SideFiles
from quantize.image.segmenting.options import SegmentOptions
from quantize.image.segmenting.settings import Settings
from quantize.running.batch import Progress, Record, run_batch
from quantize.running.outputs import Existing
from quantize.running.plan import Inputs, Plan
from quantize.support.choices import LabelFormat, Language
from quantize.support.files import PathLike
from quantize.support.formats import WRITABLE, check_output_format
from quantize.support.inputs import guarding_inputs
from quantize.support.limits import MAX_PIXELS
from quantize.verbs.batches import batch_context, records_of
from quantize.verbs.reporting import report_file

# These change the number of clusters as they go, so they have no one curve of errors to report.
WITHOUT_HISTORY = ("bisecting", "isodata")


def segment_files(
    inputs: Inputs,
    k: int | Sequence[int] | None = None,
    output: PathLike | None = None,
    *,
    file_format: str | None = None,
    compare: bool = False,
    labels: LabelFormat | None = None,
    regions: LabelFormat | None = None,
    boundaries: bool = False,
    masks: bool = False,
    cutouts: bool = False,
    table: bool = False,
    shared: bool = False,
    save_model: PathLike | None = None,
    max_pixels: int = MAX_PIXELS,
    report: PathLike | None = None,
    lang: Language = "en",
    overwrite: bool = False,
    skip_existing: bool = False,
    client: Any = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[SegmentOptions],
) -> list[Record]:
    """Segment files and folders, as `quantize segment` does.

    Parameters
    ----------
    inputs : path or paths
        Pictures, and folders of them.
    k : int or ints, optional
        The number of colours. Several give an output each, and a sheet of all.
    output : path, optional
        A file for one input, or a folder. By default, outputs go beside their inputs.
    file_format : str, optional
        The outputs' suffix without its dot; by default png.
    compare : bool
        Also write the original beside the result.
    labels, regions : {"png", "tif", "npy"}, optional
        Also write each pixel's cluster, or its connected region with a table of them.
    boundaries, masks, cutouts, table : bool
        Also write the outlined original, a mask or cut-out for each cluster, or a CSV of centres.
    shared : bool
        Fit one set of classes to all inputs. With this, `example`, `model` or `objects`, a batch
        also writes classes.csv, with a row for each picture.
    save_model : path, optional
        Keep the shared classes, or those of the examples, for `model`. It implies `shared`.
    max_pixels : int
        Refuse a picture with more pixels.
    report : path, optional
        Also write an HTML report, in the language `lang`.
    overwrite, skip_existing : bool
        Replace the outputs that exist, or leave those that are up to date.
    client : Dask client or address, optional
        Run on that cluster.
    jobs : int, optional
        The number of threads; by default one for each processor.
    progress : callable, optional
        Is given the inputs (with `count()`) and the records as they come; yields those to keep.
    **options
        Those of `segment`, such as `merge`, `example`, `objects` and `seed`.

    Returns
    -------
    list of dict
        What --json prints: a record for each input, with its `status`.

    Examples
    --------
    >>> [record] = segment_files("images/coffee.png", 8, "eight.png", table=True)
    >>> record["k"], record["written"]
    (8, ['eight.png', 'eight-centers.csv'])
    """
    require_known_options(segment_files, options, SegmentOptions)
    ks = tuple(np.ravel(np.asarray(k)).tolist())
    if report and options.get("algorithm") not in WITHOUT_HISTORY:
        options["record"] = True
    shared = shared or (bool(save_model) and options.get("example") is None)
    if len(ks) > 1 and (shared or options.get("objects")):
        raise OptionError("shared classes, a model to save and objects need one k, not several")
    if save_model and options.get("model") is not None:
        raise OptionError("a saved model has been fitted already, so it takes no save_model")
    suffix = file_format and require_choice("the format", f".{file_format}", WRITABLE)
    has_objects = bool(options.get("objects"))
    side_files = SideFiles(labels, table, regions, boundaries, masks, cutouts, has_objects)
    existing = Existing(overwrite, skip_existing)
    with guarding_inputs():
        settings_by_k = tuple(Settings.of(each, shared, **options) for each in ks)
        job = SegmentJob(settings_by_k, side_files, suffix, compare, max_pixels)
        plan = Plan(inputs, output, job.outputs, job.mark)
        check_output_format(plan.output_file, suffix)
        with batch_context(plan, jobs, client, output):
            page = report_file(report, lang, existing)
            has_classes = bool(shared or settings_by_k[0].example or settings_by_k[0].model)
            table_path = _table_path(plan) if has_classes or has_objects else None
            _check_summaries([table_path, save_model, report], existing)
            job = _with_classes(job, plan, shared, save_model)
            rows: list[dict[str, Any]] = []
            if table_path:
                progress = _collecting_rows(rows, has_classes, progress)
            records = records_of(job, plan, existing, progress)
            if table_path:
                _write_table(rows, has_classes, job, plan, table_path)
            if page:
                from quantize.report.pictures import segmentation_report

                page.write(segmentation_report, records)
    return records


def _table_path(plan: Plan) -> Path | None:
    """A batch's table lies in its output folder, or else with its first input."""
    if not plan.inputs or (len(plan.inputs) == 1 and not plan.inputs[0].is_dir()):
        return None
    first = plan.inputs[0]
    return (plan.output_folder or (first if first.is_dir() else first.parent)) / TABLE_NAME


def _check_summaries(paths: list[PathLike | None], existing: Existing) -> None:
    """The files of the whole run. A resumed run writes them anew."""
    Existing(existing.overwrite or existing.skip).is_done(paths)


def _with_classes(
    job: SegmentJob, plan: Plan, shared: bool, save_model: PathLike | None
) -> SegmentJob:
    """The job with the classes of its examples, or of all the pictures that can be read."""
    sources = [t.source.absolute() for t in plan.again() if not t.problem] if shared else None
    settings_by_k = tuple(
        each.with_classes(sources, job.max_pixels, skip_faulty=True) for each in job.settings_by_k
    )
    if save_model and settings_by_k[0].model:
        settings_by_k[0].model.save(save_model)
    return replace(job, settings_by_k=settings_by_k)


def _collecting_rows(
    rows: list[dict[str, Any]], has_classes: bool, progress: Progress | None
) -> Progress:
    """Keeps each record's row, since the caller's `progress` may keep no record."""

    def note(record: Record) -> Record:
        rows.append(table_row(record, has_classes))
        return record

    return lambda plan, records: (progress or (lambda _, all_: all_))(plan, map(note, records))


def _write_table(
    rows: list[dict[str, Any]], has_classes: bool, job: SegmentJob, plan: Plan, path: Path
) -> None:
    """Skipped pictures are measured again: a run that was stopped has left no table."""
    skipped = {row["picture"]: row for row in rows if len(row) == 1}
    targets = (target for target in plan.again() if str(target.source) in skipped)
    for record in run_batch(MeasureJob(job.settings_by_k[0], job.max_pixels), targets, Existing()):
        skipped[record["input"]] |= table_row(record, has_classes)
    if rows:
        save_class_table(rows, path)
        logging.getLogger("quantize").info("Wrote %s", path)
