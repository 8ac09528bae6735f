"""`quantize change`."""

from typing import Any

import click

from quantize.cli import options, scene_options
from quantize.cli.console import Console
from quantize.support.choices import CHANGE_METHODS
from quantize.support.limits import FROM_TO_CLASSES


@click.command(
    cls=scene_options.MaskedCommand,
    headings={
        "Method": "--method --threshold --smooth --seed",
        **scene_options.PIXELS_HEADING,
        "More outputs": "--magnitude --polygons --zones --report --lang",
    },
)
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
    "-k",
    type=click.IntRange(*FROM_TO_CLASSES),
    help="Also classify both dates, for a from-to table.",
)
@options.seed
@scene_options.opening
@click.option("--magnitude", is_flag=True, help="Also write how much each pixel differs.")
@scene_options.views
@options.overwrite
@options.scheduler
@options.report
@options.running
def change(console: Console, **given: Any) -> None:
    """Map what changed between two dates.

    Each is a file, a folder of band files or a product. The map holds 0 for nodata, 1 for unchanged
    and 2 for changed.

    \b
    Examples:
      quantize change 2020.tif 2024.tif -o change.tif --preview -k 6
      quantize change before/ after/ --method log-ratio
    """
    from quantize.verbs.change import change_files

    [record] = change_files(**options.given(given))
    console.notes(record["notes"])
    console.record(record)
    console.note(f"Method {record['method']}, threshold {record['threshold']:.4g}.")
    console.table(scene_options.class_rows(record["classes"]))
    if "from_to" in record:
        console.table(record["from_to_means"], ".4g")
        console.table(record["from_to"], ",.2f")
    console.wrote(*record["written"])
