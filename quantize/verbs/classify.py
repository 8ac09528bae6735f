"""`classify` on the files of one scene."""

import os
from collections.abc import Sequence
from typing import Any, Unpack

from quantize.cluster.options import require_known_options
from quantize.raster.classifying.classify import classify
from quantize.raster.classifying.field_data import field_data_files
from quantize.raster.classifying.options import ClassifyOptions, plan_of
from quantize.raster.scenes.opening import masks_of
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.running.parallel import using_jobs
from quantize.running.plan import Inputs
from quantize.support.choices import (
    Language,
    PolygonFormat,
)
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

TABLE, CONFIDENCE, REPAINTED = "-table.csv", "-confidence.tif", "-repainted.tif"


def classify_files(
    inputs: Inputs,
    k: int | Sequence[int] | None = None,
    output: PathLike | None = None,
    *,
    save_model: PathLike | None = None,
    confidence: bool = False,
    repaint: bool = False,
    polygons: bool | PolygonFormat = False,
    zones: PathLike | None = None,
    preview: bool = False,
    report: PathLike | None = None,
    lang: Language = "en",
    overwrite: bool = False,
    skip_existing: bool = False,
    client: Any = None,
    jobs: int | None = None,
    **options: Unpack[ClassifyOptions],
) -> list[Record]:
    """Map one scene and write its class table, as `quantize classify` does.

    The parameters that are not listed here are those of `classify`.

    Parameters
    ----------
    inputs : path or list of paths
        The scene: a file, a file for each band, or a product's folder.
    output : path, optional
        The map, or its folder. By default, NAME-classes.tif in the working folder.
    save_model : path, optional
        Save the model as JSON, to number other scenes alike.
    confidence : bool
        Also write, beside the map, the probability of each pixel's class.
    repaint, polygons, preview : bool
        Also write, beside the map, the scene in its classes' means, the regions as GeoJSON (or as
        GeoPackage, with "gpkg"), or a PNG of the scene and the map.
    zones : path, optional
        Also write the hectares of each class in each polygon of this file.
    report : path, optional
        Also write an HTML report.
    lang : {"en", "zh"}
        The language of the report.
    overwrite, skip_existing : bool
        Replace outputs that exist, or do nothing if all exist. An input is never replaced.

    Returns
    -------
    list of dict
        The one record that --json prints, with the class table under "classes" and the files under
        "written".

    Examples
    --------
    >>> classify_files("images/L7_ETMs.tif", 6, "map.tif", preview=True)[0]["written"]
    ['map.tif', 'map-table.csv', 'map-preview.png']
    """
    require_known_options(classify_files, options, ClassifyOptions)
    names = [
        os.fspath(name) for name in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    ]
    path, existing = map_path(output, names, "classes"), Existing(overwrite, skip_existing)
    paths = beside(path, {TABLE: True, CONFIDENCE: confidence, REPAINTED: repaint})
    views = Views(path, polygons, zones, preview)
    masks, field_data = masks_of(options), field_data_files(options.get("train"))
    tables = options.get("model"), options.get("classes")
    with guarding_inputs(*names, *tables, *field_data, *views.inputs):
        is_skipped = is_done(
            existing, [path, *paths.values(), *views.paths, save_model], report, [names], masks
        )
        page = report_file(report, lang, existing)
        if is_skipped:
            return [{"input": names, "status": "skipped"}]
        if confidence:  # Refuse it before a map is written.
            plan_of(k, options, confidence)
        result = classify(names, k, output=path, client=client, jobs=jobs, **options)
        with using_jobs(jobs):
            result.save_table(paths[TABLE])
            if save_model:
                result.model.save(save_model)
            if confidence:
                result.save_confidence(paths[CONFIDENCE])
            if repaint:
                result.save_repainted(paths[REPAINTED])
            zoned = views.save(result, names[:1])
        if page:
            from quantize.report.maps import classification_report

            page.write(classification_report, shown_name(names[0]), result)
    record: Record = {"input": names, "status": "done", "output": str(path), "bands": result.bands}
    record |= {"classes": result.classes(), "removed": result.removed, "notes": result.notes}
    record |= {"sweep": result.sweep.to_dict()} if result.sweep else {}
    record |= {"validation": result.validation.to_dict()} if result.validation else {}
    written = [*result.files(path), *paths.values(), *views.paths, save_model, report]
    return [record | zoned | {"written": [os.fspath(file) for file in written if file]}]
