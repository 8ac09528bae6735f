"""`lab`: from a student's data to the report of a course experiment."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict, Unpack

from numpy.typing import ArrayLike

from quantize import labs
from quantize.cluster.options import require_known_options
from quantize.errors import InputError, require_choice
from quantize.labs.rows import is_typed
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.support.choices import (
    LANGUAGES,
    DecimalMark,
    LabName,
    LabStart,
    Language,
    MetricName,
    ScaleName,
    SourceLanguage,
)
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs
from quantize.table.io.formats import TableLike
from quantize.table.selection import ColumnsLike

REPORT_SUFFIXES = ".html", ".htm", ".docx"


class LabOptions(TypedDict, total=False):
    """The options of `labs.run`, which describes them."""

    k: int | Sequence[int] | None
    init: LabStart | ArrayLike | None
    init_rows: str | Sequence[int | str] | None
    scale: ScaleName | None
    metric: MetricName | None
    max_iter: int | None
    tol: float | None
    restarts: int | None
    seed: int | None
    dimensions: int | None
    check: TableLike | None
    source: SourceLanguage
    bands: str | Sequence[int | str] | None
    columns: ColumnsLike | None
    truth: str | int | None
    encoding: str | None
    decimal: DecimalMark | None
    header: bool | None
    sheet: str | int | None
    lang: Language
    jobs: int | None


def lab_files(
    name: LabName,
    data: TableLike | None = None,
    *,
    output: PathLike | None = None,
    parts: bool = False,
    overwrite: bool = False,
    **options: Unpack[LabOptions],
) -> list[Record]:
    """Run a course experiment and write its report, as `quantize lab` does.

    Parameters
    ----------
    output : path, optional
        The report as .html or .docx, or its folder. By default NAME.html.
    parts : bool
        Also save the figures, the tables, and the program in Python, MATLAB and C with its data,
        in the folder REPORT-parts.
    overwrite : bool
        Replace outputs that exist. The data is never replaced.
    name, data, **options
        As for `labs.run`. A check that fails is no error; the record says so under "check".

    Returns
    -------
    list of dict
        The one record that --json prints. It has the lab's figures, what it prints under "lines",
        and the files under "written".

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [record] = lab_files("students", output=folder, init=[[154, 62], [167, 68]])
    >>> record["lines"][0]
    'start [[154.0, 62.0], [167.0, 68.0]]'
    """
    require_known_options(lab_files, options, LabOptions)
    path = Path(output or "")
    path = path if path.suffix and not path.is_dir() else path / f"{name}.html"
    require_choice("the report's suffix", path.suffix.lower(), REPORT_SUFFIXES)
    require_choice("lang", options.get("lang", "en"), LANGUAGES)
    file = str(data) if isinstance(data, str | os.PathLike) and not is_typed(data) else None
    with guarding_inputs(data, options.get("check")):
        existing = Existing(overwrite)
        existing.to_keep([path])
        try:
            outcome = labs.run(name, data, **options)
        except InputError as error:
            raise InputError(f"{file or name}: {error}") from error
        # Only the finished report knows its parts. All are checked before any is written.
        folder = path.with_name(f"{path.stem}-parts")
        outputs = [path, *(outcome.report.part_paths(folder) if parts else ())]
        existing.is_done(outputs)
        if parts:
            outcome.report.save_parts(folder)
        outcome.report.save(path)
    record = {
        "input": file,
        "status": "done",
        "output": str(path),
        "notes": list(outcome.notes),
        **outcome.figures,
        "lines": outcome.lines,
        "written": list(map(str, outputs)),
    }
    return [record]
