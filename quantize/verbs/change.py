"""`change` on files."""

import os
from typing import Any, Unpack

from quantize.cluster.options import require_known_options
from quantize.raster.changes.detect import ChangeOptions, detect_change
from quantize.raster.scenes.opening import masks_of
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.running.parallel import using_jobs
from quantize.support.choices import Language, PolygonFormat
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs
from quantize.verbs.map_files import (
    Views,
    beside,
    is_done,
    map_path,
    shown_name,
)
from quantize.verbs.reporting import report_file

FROM_TO, MAGNITUDE = "-from-to.csv", "-magnitude.tif"


def change_files(
    before: PathLike,
    after: PathLike,
    output: PathLike | None = None,
    *,
    magnitude: bool = False,
    polygons: bool | PolygonFormat = False,
    zones: PathLike | None = None,
    preview: bool = False,
    report: PathLike | None = None,
    lang: Language = "en",
    overwrite: bool = False,
    client: Any = None,
    jobs: int | None = None,
    **options: Unpack[ChangeOptions],
) -> list[Record]:
    """Write a map of what changed between two dates, as `quantize change` does.

    The parameters that are not listed here are those of `detect_change`.

    Parameters
    ----------
    before, after : path
        The two dates, each a file or a folder of band files.
    output : path, optional
        The map, or its folder. By default, change.tif in the working folder.
    magnitude, polygons, preview : bool
        Also write, beside the map, how much each pixel differs, the regions as GeoJSON (or as
        GeoPackage, with "gpkg"), or a PNG of the dates and the map.
    zones : path, optional
        Also write the hectares of each class in each polygon of this file.
    report : path, optional
        Also write an HTML report.
    lang : {"en", "zh"}
        The language of the report.
    overwrite : bool
        Replace outputs that exist. An input is never replaced.

    Returns
    -------
    list of dict
        The one record that --json prints, with the files under "written".

    Examples
    --------
    >>> change_files("images/L7_ETMs.tif", "docs/samples/flooded.tif", k=3)[0]["written"]
    ['change.tif', 'change.tif.aux.xml', 'change-from-to.csv']
    """
    require_known_options(change_files, options, ChangeOptions)
    dates = [os.fspath(before), os.fspath(after)]
    path, existing = map_path(output, [], "change"), Existing(overwrite)
    paths = beside(path, {FROM_TO: options.get("k"), MAGNITUDE: magnitude})
    views = Views(path, polygons, zones, preview)
    masks = masks_of(options)
    with guarding_inputs(*dates, *views.inputs), using_jobs(jobs):
        is_done(existing, [path, *paths.values(), *views.paths], report, dates, masks)
        page = report_file(report, lang, existing)
        result = detect_change(before, after, output=path, client=client, **options)
        if result.from_to:
            result.from_to.save(paths[FROM_TO])
        if magnitude:
            result.save_magnitude(paths[MAGNITUDE])
        zoned = views.save(result, dates)
        if page:
            from quantize.report.maps import change_report

            page.write(change_report, list(map(shown_name, dates)), result)
    record: Record = {
        "input": dates,
        "status": "done",
        "output": str(path),
        "method": result.method,
        "reliable": result.is_reliable,
    }
    record |= {"threshold": result.threshold, "classes": result.classes(), "notes": result.notes}
    if result.from_to:
        record |= {"from_to": result.from_to.rows(), "from_to_means": result.from_to.mean_rows()}
    written = [*result.files(path), *paths.values(), *views.paths, report]
    return [record | zoned | {"written": [os.fspath(file) for file in written if file]}]
