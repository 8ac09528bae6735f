"""`segment` on files and folders."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from quantize.cluster.options import require_known_options
from quantize.errors import require_choice
from quantize.image.jobs.segment_job import SegmentJob
from quantize.image.jobs.side_files import SideFiles
from quantize.image.segmenting.options import SegmentOptions, check_segment_options
from quantize.running.batch import Progress, Record
from quantize.running.outputs import Existing
from quantize.running.plan import Inputs, Plan
from quantize.support.choices import LabelFormat, Language
from quantize.support.files import PathLike
from quantize.support.formats import WRITABLE, check_output_format
from quantize.support.limits import MAX_PIXELS
from quantize.verbs.batches import records_of, running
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
        Those of `segment`, such as `space`, `smooth` and `seed`.

    Returns
    -------
    list of dict
        What --json prints: a record for each input, with its `status`.

    Examples
    --------
    >>> segment_files("missing.png", 8)[0]["status"]
    'failed'
    """
    require_known_options(segment_files, options, SegmentOptions)
    ks = tuple(np.ravel(np.asarray(k)).tolist())
    if report and options.get("algorithm") not in WITHOUT_HISTORY:
        options["record"] = True
    for each in ks:
        check_segment_options(each, **options)
    suffix = file_format and require_choice("the format", f".{file_format}", WRITABLE)
    side_files = SideFiles(labels, table, regions, boundaries, masks, cutouts)
    job = SegmentJob(ks, options, side_files, suffix, compare, max_pixels)
    plan = Plan(inputs, output, job.outputs, job.mark)
    check_output_format(plan.output_file, suffix)
    existing = Existing(overwrite, skip_existing)
    with running(plan, jobs, client, output):
        page = report_file(report, lang, existing)
        records = records_of(job, plan, existing, progress)
        if page:
            from quantize.report.pictures import segmentation_report

            page.write(segmentation_report, records)
    return records
