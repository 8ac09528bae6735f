"""`quantize lab`."""

from pathlib import Path
from typing import Any

import click

from quantize.cli import options
from quantize.cli.console import Console
from quantize.support.choices import LAB_METRICS, LABS
from quantize.support.limits import MAX_LAB_CLUSTERS


@click.command()
@click.argument("name", type=click.Choice(LABS), metavar="NAME")
@click.argument("data", required=False, type=click.Path(readable=False))
@options.output("The report.  [default: NAME.html]")
@click.option(
    "-k",
    type=options.ClusterCounts(MAX_LAB_CLUSTERS),
    help="Number of clusters; the image lab compares several.",
)
@click.option(
    "--init",
    type=options.parse_start,
    metavar="START",
    help="first, random, k-means++, or centres such as '154,62;167,68'.",
)
@click.option(
    "--metric", type=click.Choice(LAB_METRICS), metavar="NAME", help=f"{', '.join(LAB_METRICS)}."
)
@click.option("--max-iter", type=click.IntRange(1, 1000), help="Stop after this many passes.")
@click.option("--tol", type=options.Number(0), help="Stop once no centre moves further than this.")
@click.option("--restarts", type=click.IntRange(1, 10_000), help="How many starts to try.")
@click.option(
    "--seed", type=click.IntRange(0), help="For random choices.  [default: 0; customers 11]"
)
@click.option("--dimensions", type=click.IntRange(2, 3), help="For gaussians: plot in 2-D or 3-D.")
@options.table_reading
@options.language
@click.option(
    "--parts", is_flag=True, help="Also save the figures, tables and script in REPORT-parts/."
)
@options.overwrite
@options.running
def lab(console: Console, **given: Any) -> None:
    """Run a course experiment and write its report.

    NAME is image, students, beverages, gaussians or customers. Without DATA, it runs on the sample
    scene or on generated data. Options that are left out follow the assignment.

    \b
    Examples:
      quantize lab image scene.bmp -k 6,7 --lang zh -o 实验报告.html
      quantize lab students students.txt --init '154,62;167,68'
    """
    from quantize.verbs.lab import lab_files

    [record] = lab_files(**options.given(given))
    console.notes(record["notes"])
    console.record(record)
    console.lines(record["lines"])
    report, *parts = record["written"]
    console.wrote(report, parts and Path(parts[0]).parent)
