"""`quantize assess`."""

from typing import Any

import click

from quantize.cli import options
from quantize.cli.console import Console
from quantize.support.choices import MATCHINGS
from quantize.support.limits import DEFAULT_UNLABELLED


@click.command()
@click.argument("class_map", metavar="MAP", type=click.Path(readable=False))
@click.argument("reference", type=click.Path(readable=False))
@options.output("Also write the matrix and accuracies as CSV.")
@click.option(
    "--matching",
    type=click.Choice(MATCHINGS),
    help="How clusters get classes.  [default: majority; none if a name is shared]",
)
@click.option("--field", metavar="NAME", help="The GeoJSON property that holds the class.")
@click.option(
    "--nodata",
    type=float,
    help=f"The reference raster's value for unlabelled.  [default: {DEFAULT_UNLABELLED}]",
)
@options.overwrite
@options.report
@options.running
def assess(console: Console, **given: Any) -> None:
    """Score a map against a reference raster, or GeoJSON polygons or points.

    \b
    Example:
      quantize assess map.tif fields.geojson --field class
    """
    from quantize.verbs.assess import assess_files

    [record] = assess_files(**options.given(given))
    console.notes(record["notes"])
    console.record(record)
    console.table(record["rows"])
    matches = ", ".join(f"{value} -> {name or 'none'}" for value, name in record["matches"].items())
    kappa = "undefined" if record["kappa"] is None else f"{record['kappa']:.4f}"
    summary = f"Overall accuracy {record['overall']:.4f}, kappa {kappa}"
    summary += f", on {record['samples']:,} samples."
    console.lines([f"Matching: {record['matching']} ({matches}).", summary])
    console.wrote(*record["written"])
