"""`change` on files."""

import os
from typing import Any

from quantize.raster.changes.detect import detect_change
from quantize.raster.scenes.bands import BandsLike
from quantize.raster.scenes.masks import MaskBits, MaskInversions, MasksLike, MaskValues, mask_rules
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.running.parallel import using_jobs
from quantize.support.choices import ChangeMethod, Language, PolygonFormat
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs
from quantize.support.limits import DEFAULT_SEED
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
    method: ChangeMethod | None = None,
    smooth: float | None = None,
    threshold: float | None = None,
    align: bool = False,
    k: int | None = None,
    seed: int = DEFAULT_SEED,
    bands: BandsLike | None = None,
    nodata: float | None = None,
    keep_zeros: bool = False,
    keep_clouds: bool = False,
    mask: MasksLike | None = None,
    mask_values: MaskValues | None = None,
    mask_bits: MaskBits | None = None,
    invert_mask: MaskInversions = False,
    window: int | None = None,
    magnitude: bool = False,
    polygons: bool | PolygonFormat = False,
    zones: PathLike | None = None,
    preview: bool = False,
    report: PathLike | None = None,
    lang: Language = "en",
    overwrite: bool = False,
    client: Any = None,
    jobs: int | None = None,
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
    >>> change_files("2020.tif", "2024.tif", k=6)[0]["written"]  # doctest: +SKIP
    ['change.tif', 'change-from-to.csv']
    """
    dates = [os.fspath(before), os.fspath(after)]
    path, existing = map_path(output, [], "change"), Existing(overwrite)
    paths = beside(path, {FROM_TO: k, MAGNITUDE: magnitude})
    views = Views(path, polygons, zones, preview)
    masks = mask_rules(mask, mask_values, invert_mask, mask_bits)
    with guarding_inputs(*dates, *views.inputs), using_jobs(jobs):
        is_done(existing, [path, *paths.values(), *views.paths], report, dates, masks)
        page = report_file(report, lang, existing)
        result = detect_change(
            before,
            after,
            method=method,
            smooth=smooth,
            threshold=threshold,
            align=align,
            k=k,
            seed=seed,
            bands=bands,
            nodata=nodata,
            keep_zeros=keep_zeros,
            keep_clouds=keep_clouds,
            mask=mask,
            mask_values=mask_values,
            mask_bits=mask_bits,
            invert_mask=invert_mask,
            output=path,
            window=window,
            client=client,
        )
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
    record |= {"from_to": result.from_to.rows()} if result.from_to else {}
    written = [*result.files(path), *paths.values(), *views.paths, report]
    return [record | zoned | {"written": [os.fspath(file) for file in written if file]}]
