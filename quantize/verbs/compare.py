"""`compare` on files."""

import os
from dataclasses import asdict
from pathlib import Path

from quantize.errors import InputError
from quantize.image.color.error import error_figures
from quantize.image.comparing.compare import Comparer
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.running.parallel import using_jobs
from quantize.running.plan import Inputs, Plan
from quantize.support.choices import Language
from quantize.support.files import PathLike
from quantize.support.formats import check_output_format
from quantize.support.inputs import guarding_inputs
from quantize.support.limits import MAX_PIXELS
from quantize.verbs.batches import with_written
from quantize.verbs.reporting import report_file


def compare_files(
    original: PathLike,
    results: Inputs,
    output: PathLike | None = None,
    *,
    no_sheet: bool = False,
    max_pixels: int = MAX_PIXELS,
    report: PathLike | None = None,
    lang: Language = "en",
    overwrite: bool = False,
    jobs: int | None = None,
) -> list[Record]:
    """Measure results against their original and draw a sheet, as `quantize compare` does.

    Parameters
    ----------
    original : path
    results : path or paths
        Pictures of the same size.
    output : path, optional
        The sheet's file or folder; by default ORIGINAL-compare.png, beside the original.
    no_sheet : bool
        Only measure.
    max_pixels, report, lang, overwrite, jobs
        As for `segment_files`.

    Returns
    -------
    list of dict
        What --json prints: a record for each result, with `psnr`, `ssim` and `delta_e`.

    Examples
    --------
    >>> import quantize
    >>> quantize.segment("images/coffee.png", 16).save("sixteen.png")
    >>> [record] = compare_files("images/coffee.png", "sixteen.png", "sheet.png")
    >>> round(record["psnr"]), record["written"]
    (30, ['sheet.png'])
    """
    paths = [results] if isinstance(results, str | os.PathLike) else results
    plan = Plan(original, output, lambda _: [], mark="")
    check_output_format(plan.output_file, None)
    folder = plan.output_folder or Path(original).parent
    sheet = None if no_sheet else plan.output_file or folder / f"{Path(original).stem}-compare.png"
    with guarding_inputs(original, *paths), using_jobs(jobs):
        Existing(overwrite).is_done([sheet])
        page = report_file(report, lang, Existing(overwrite))
        try:
            comparer = Comparer(original, max_pixels)
        except InputError as error:
            raise InputError(f"{original}: {error}") from error
        records = [{"input": str(path), **_measured(comparer, path)} for path in paths]
        done = [record for record in records if record["status"] == "done"]
        if done and sheet:
            comparer.finish().save(sheet)
            for record in done:
                record["comparison"] = str(sheet)
        if done and page:
            from quantize.report.pictures import comparison_report

            page.write(comparison_report, original, comparer.finish(), records)
    return list(map(with_written, records))


def _measured(comparer: Comparer, path: PathLike) -> Record:
    try:
        difference = comparer.add(path)
    except InputError as error:
        return {"status": "failed", "error": str(error)}
    figures = asdict(difference) | error_figures(difference.mse)
    return {"status": "done", "bytes": Path(path).stat().st_size, **figures}
