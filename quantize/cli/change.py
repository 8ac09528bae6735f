"""`quantize change`."""

from pathlib import Path
from typing import Any

import click

from quantize.cli import options, scene_options
from quantize.cli.console import Console
from quantize.cli.scene_options import POLYGONS, PREVIEW
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.support.choices import CHANGE_METHODS
from quantize.support.inputs import protect


@click.command()
@click.argument("before", type=click.Path(readable=False))
@click.argument("after", type=click.Path(readable=False))
@options.output("The map, or its folder.  [default: change.tif here]")
@click.option(
    "--method",
    type=click.Choice(CHANGE_METHODS),
    help="log-ratio is for radar.  [default: irmad; cva for one band]",
)
@options.smooth
@click.option(
    "--threshold", type=options.Number(0), help="The magnitude above which a pixel has changed."
)
@click.option("--align", is_flag=True, help="Resample AFTER to the grid of BEFORE.")
@click.option(
    "-k", type=click.IntRange(2, 255), help="Also classify both dates, for a from-to table."
)
@options.seed
@scene_options.opening
@click.option("--magnitude", is_flag=True, help="Also write how much each pixel differs.")
@scene_options.extras
@options.overwrite
@options.scheduler
@options.running
@options.reporting
def change(
    console: Console,
    before: str,
    after: str,
    output: str | None,
    magnitude: bool,
    polygons: bool,
    preview: bool,
    overwrite: bool,
    **given: Any,
) -> None:
    """Map what changed between two dates, each a file or a folder of band files.

    The map holds 0 for nodata, 1 for unchanged and 2 for changed.

    \b
    Examples:
      quantize change 2020.tif 2024.tif -o change.tif --preview -k 6
      quantize change before/ after/ --method log-ratio
    """
    from quantize.raster.changes.detect import detect_change

    path = scene_options.map_path(output, [], "change")
    endings = {
        "-from-to.csv": given["k"],
        "-magnitude.tif": magnitude,
        POLYGONS: polygons,
        PREVIEW: preview,
    }
    paths = scene_options.beside(path, endings)
    protect(before, after, given["mask"])
    Existing(overwrite).is_done([path, *paths.values()])
    result = detect_change(before, after, output=path, **options.given(given))
    console.notes(result.notes)
    if magnitude:
        result.save_magnitude(paths["-magnitude.tif"])
    scene_options.write_extras(result, path, [before, after], paths)
    record: Record = {
        "input": [before, after],
        "status": "done",
        "output": str(path),
        "method": result.method,
    }
    record |= {"threshold": result.threshold, "classes": result.classes(), "notes": result.notes}
    console.record(record | ({"from_to": result.from_to.rows()} if result.from_to else {}))
    console.note(f"Method {result.method}, threshold {result.threshold:.4g}.")
    console.table(scene_options.class_rows(result.classes()))
    if result.from_to:
        result.from_to.save(paths["-from-to.csv"])
        console.table(result.from_to.rows())
    console.wrote(path, *paths.values())
    if console.report_path:
        from quantize.report.maps import change_report

        console.write_report(change_report, [Path(before).name, Path(after).name], result)
