"""`palette` on files and folders."""

from quantize.errors import require_choice, require_whole
from quantize.image.jobs.palette_job import PaletteJob
from quantize.running.batch import Progress, Record
from quantize.running.outputs import Existing
from quantize.running.plan import Inputs, Plan
from quantize.support.choices import Language
from quantize.support.files import PathLike
from quantize.support.formats import PALETTE_SUFFIXES, PaletteSuffix
from quantize.support.limits import DEFAULT_MAIN_COLORS, MAX_PIXELS
from quantize.verbs.batches import batch_context, records_of
from quantize.verbs.reporting import report_file


def palette_files(
    inputs: Inputs,
    k: int = DEFAULT_MAIN_COLORS,
    output: PathLike | None = None,
    *,
    file_format: PaletteSuffix | None = None,
    max_pixels: int = MAX_PIXELS,
    report: PathLike | None = None,
    lang: Language = "en",
    overwrite: bool = False,
    skip_existing: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> list[Record]:
    """Find the main colours of files and folders, as `quantize palette` does.

    Parameters
    ----------
    inputs : path or paths
        Pictures, and folders of them.
    k : int
        The number of colours.
    output : path, optional
        A .json, .css, .gpl or .png file for one input, or a folder.
    file_format : {"json", "css", "gpl", "png"}, optional
        What to save if `output` names no file. With neither, nothing is saved.
    max_pixels, report, lang, overwrite, skip_existing, jobs, progress
        As for `segment_files`.

    Returns
    -------
    list of dict
        What --json prints: a record for each input, with its `palette` and `shares`.

    Examples
    --------
    >>> [record] = palette_files("images/coffee.png", 3, "coffee.css")
    >>> len(record["palette"]), record["written"]
    (3, ['coffee.css'])
    """
    suffix = require_choice("the format", file_format or "json", PALETTE_SUFFIXES)
    is_saved = bool(file_format or output)
    job = PaletteJob(require_whole("k", k, 1, 256), f".{suffix}" if is_saved else None, max_pixels)
    plan = Plan(inputs, output, job.outputs, "-palette" if is_saved else None)
    if plan.output_file:
        allowed = [file_format] if file_format else PALETTE_SUFFIXES
        require_choice("the output's suffix", plan.output_file.suffix[1:].lower(), allowed)
    existing = Existing(overwrite, skip_existing)
    with batch_context(plan, jobs):
        page = report_file(report, lang, existing)
        records = records_of(job, plan, existing, progress)
        if page:
            from quantize.report.pictures import palette_report

            page.write(palette_report, records)
    return records
