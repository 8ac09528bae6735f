"""`quantize sample`."""

from typing import Any

import click

from quantize.cli import options, scene_options
from quantize.cli.console import Console
from quantize.support.limits import MAX_SAMPLE_POINTS


@click.command()
@click.argument("class_map", metavar="MAP", type=click.Path(readable=False))
@click.option(
    "-n", type=click.IntRange(1, MAX_SAMPLE_POINTS), required=True, help="Number of points."
)
@options.output("A .gpkg, .geojson or .csv file.  [default: NAME-sample.gpkg here]")
@options.seed
@options.overwrite
@options.running
def sample(console: Console, **given: Any) -> None:
    """Draw a stratified random sample of a map, to label for `assess`.

    Each class gets points in proportion to its area, but at least 50, as far as -n allows.

    \b
    Example:
      quantize sample map.tif -n 500 -o points.gpkg
    """
    from quantize.verbs.sample import sample_files

    [record] = sample_files(**options.given(given))
    console.notes(record["notes"])
    console.record(record)
    console.table(scene_options.class_rows(record["classes"]))
    console.wrote(*record["written"])
    console.note("Put each point's true class in its field 'class', and give the file to assess.")
