"""`quantize assess`."""

from typing import Any

import click

from quantize.cli import options
from quantize.cli.console import Console
from quantize.cli.headings import HeadedCommand
from quantize.support.choices import DESIGNS, MATCHINGS
from quantize.support.estimates import estimate_rows, with_margin
from quantize.support.limits import DEFAULT_UNLABELLED


@click.command(cls=HeadedCommand, headings={"More outputs": "--report --lang"})
@click.argument("class_map", metavar="MAP", type=click.Path(readable=False))
@click.argument("reference", type=click.Path(readable=False))
@options.output("Also write the matrix, accuracies and areas as CSV.")
@click.option(
    "--matching",
    type=click.Choice(MATCHINGS),
    help="How clusters get classes.  [default: majority; none if a name is shared]",
)
@click.option(
    "--design",
    type=click.Choice(DESIGNS),
    help="How the reference was drawn at random.  [default: stratified for points]",
)
@click.option("--field", metavar="NAME", help="The field that holds the class.")
@click.option(
    "--nodata",
    type=float,
    help=f"The reference raster's value for unlabelled.  [default: {DEFAULT_UNLABELLED}]",
)
@options.overwrite
@options.report
@options.running
def assess(console: Console, **given: Any) -> None:
    """Score a map against a reference raster, polygons or points.

    Labelled points from `sample` also give each class's corrected area, with a 95% interval.

    \b
    Examples:
      quantize assess map.tif points.gpkg -o areas.csv
      quantize assess map.tif fields.geojson --field class
    """
    from quantize.verbs.assess import assess_files

    [record] = assess_files(**options.given(given))
    console.notes(record["notes"])
    console.record(record)
    console.table(record["rows"], ".4f")
    matches = ", ".join(f"{value} -> {name or 'none'}" for value, name in record["matches"].items())
    summary = f"Overall accuracy {_totals(record)}, on {record['samples']:,} samples."
    console.lines([f"Matching: {record['matching']} ({matches}).", summary])
    if record["one_to_one"]:
        console.lines([f"Matched one to one: {_totals(record['one_to_one'])}."])
    if record["areas"]:
        console.lines(["", f"From a {record['design']} random sample, with 95% intervals:"])
        header = ["class", "mapped ha", "corrected ha", "share", "user's", "producer's"]
        console.table([header, *estimate_rows(record)])
    console.wrote(*record["written"])


def _totals(figures: dict[str, Any]) -> str:
    kappa = "undefined" if figures["kappa"] is None else f"{figures['kappa']:.4f}"
    return f"{with_margin(figures['overall'], figures['overall_margin'], '.4f')}, kappa {kappa}"
