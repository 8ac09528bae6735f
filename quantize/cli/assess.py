"""`quantize assess`."""

from pathlib import Path
from typing import Any

import click

from quantize.cli import options
from quantize.cli.console import Console
from quantize.running.outputs import Existing
from quantize.support.choices import MATCHINGS
from quantize.support.inputs import protect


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
    "--nodata", type=float, help="The reference raster's value for unlabelled.  [default: 0]"
)
@options.overwrite
@options.running
@options.reporting
def assess(
    console: Console,
    class_map: str,
    reference: str,
    output: str | None,
    overwrite: bool,
    **given: Any,
) -> None:
    """Score a map against a reference raster, or GeoJSON polygons or points.

    \b
    Example:
      quantize assess map.tif fields.geojson --field class
    """
    from quantize.raster.assessing.assess import assess as assess_map

    protect(class_map, reference)
    Existing(overwrite).is_done([output])
    result = assess_map(class_map, reference, **options.given(given))
    console.notes(result.notes)
    console.record(
        {"input": class_map, "status": "done", **result.to_dict(), "notes": result.notes}
    )
    console.table(result.rows())
    matches = ", ".join(f"{value} -> {name or 'none'}" for value, name in result.matches.items())
    summary = f"Overall accuracy {result.overall:.4f}, kappa {result.kappa:.4f}"
    summary += f", on {result.matrix.sum():,} samples."
    console.lines([f"Matching: {result.matching} ({matches}).", summary])
    if output:
        result.save(output)
        console.wrote(output)
    if console.report_path:
        from quantize.report.maps import assessment_report

        console.write_report(
            assessment_report, [Path(class_map).name, Path(reference).name], result
        )
