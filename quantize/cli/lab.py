"""`quantize lab`."""

from pathlib import Path
from typing import Any

import click

from quantize.cli import options
from quantize.cli.console import Console
from quantize.errors import InputError
from quantize.running.outputs import Existing
from quantize.support.choices import LAB_METRICS, LABS
from quantize.support.inputs import protect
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
def lab(
    console: Console,
    name: str,
    data: str | None,
    output: str | None,
    parts: bool,
    overwrite: bool,
    **given: Any,
) -> None:
    """Run a course experiment and write its report.

    NAME is image, students, beverages, gaussians or customers. Without DATA, it runs on the sample
    scene or on generated data. Options that are left out follow the assignment.

    \b
    Examples:
      quantize lab image scene.bmp -k 6,7 --lang zh -o 实验报告.html
      quantize lab students students.txt --init '154,62;167,68'
    """
    from quantize import labs

    path = Path(output or "")
    path = path if path.suffix and not path.is_dir() else path / f"{name}.html"
    folder = path.with_name(f"{path.stem}-parts")
    protect(data)
    Existing(overwrite).is_done([options.html_path(path), *(folder.glob("*") if parts else ())])
    try:
        outcome = labs.run(name, data, **options.given(given))
    except InputError as error:
        raise InputError(f"{data or name}: {error}") from error
    if parts:
        outcome.report.save_parts(folder)
    outcome.report.save(path)
    console.notes(outcome.notes)
    record = {"input": data, "status": "done", "output": str(path), "notes": outcome.notes}
    console.record(record | outcome.figures)
    console.lines(outcome.lines)
    console.wrote(path, parts and folder)
