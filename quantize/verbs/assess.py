"""`assess` on files."""

import os

from quantize.raster.assessing.assess import assess
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.support.choices import Design, Language, Matching
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs
from quantize.support.limits import DEFAULT_UNLABELLED
from quantize.verbs.map_files import is_done, shown_name
from quantize.verbs.reporting import report_file


def assess_files(
    class_map: PathLike,
    reference: PathLike,
    output: PathLike | None = None,
    *,
    matching: Matching | None = None,
    design: Design | None = None,
    field: str | None = None,
    nodata: float = DEFAULT_UNLABELLED,
    report: PathLike | None = None,
    lang: Language = "en",
    overwrite: bool = False,
    jobs: int | None = None,
) -> list[Record]:
    """Score a map against a reference, as `quantize assess` does.

    The parameters that are not listed here are those of `assess`.

    Parameters
    ----------
    class_map, reference : path
        The map, and a raster, polygons or points of the true classes.
    output : path, optional
        Write the matrix, the accuracies and the areas as CSV.
    report : path, optional
        Also write an HTML report.
    lang : {"en", "zh"}
        The language of the report.
    overwrite : bool
        Replace outputs that exist. An input is never replaced.

    Returns
    -------
    list of dict
        The one record that --json prints, with the figures of an `Assessment`.

    Examples
    --------
    >>> import quantize
    >>> _ = quantize.classify("images/L7_ETMs.tif", 4, output="cover.tif")
    >>> [record] = assess_files("cover.tif", "docs/samples/labelled.csv")
    >>> sorted(area["class"] for area in record["areas"])
    ['town', 'vegetation', 'water']
    """
    inputs, existing = [class_map, reference], Existing(overwrite)
    with guarding_inputs(*inputs):
        is_done(existing, [output], report, inputs)
        page = report_file(report, lang, existing)
        result = assess(
            *inputs, matching=matching, design=design, field=field, nodata=nodata, jobs=jobs
        )
        if output:
            result.save(output)
        if page:
            from quantize.report.maps import assessment_report

            page.write(assessment_report, list(map(shown_name, inputs)), result)
    record = {"input": os.fspath(class_map), "status": "done", **result.to_dict()}
    written = [os.fspath(file) for file in (output, report) if file]
    return [record | {"rows": result.rows(), "notes": result.notes, "written": written}]
