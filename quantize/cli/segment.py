"""`quantize segment`."""

from collections.abc import Iterator
from typing import Any

import click

from quantize.cli import options
from quantize.cli.console import Console
from quantize.running.batch import Record
from quantize.support.choices import LABEL_FORMATS
from quantize.support.formats import WRITABLE
from quantize.support.limits import MAX_COLORS, MAX_SUPERPIXELS
from quantize.support.units import counted


@click.command()
@options.inputs
@click.option(
    "-k",
    type=options.ClusterCounts(MAX_COLORS),
    help="Number of colours. 2,4,8 or 2..8 gives an output for each, and a sheet of all.",
)
@options.output("A file, or a folder for several.  [default: NAME-kK.png beside the input]")
@click.option(
    "--format",
    "file_format",
    type=click.Choice([suffix[1:] for suffix in WRITABLE], case_sensitive=False),
    metavar="SUFFIX",
    help="png, gif, webp, tif, bmp, jpg or avif, when -o names no file.  [default: png]",
)
@click.option("--compare", is_flag=True, help="Also write the original beside the result.")
@click.option("--labels", type=click.Choice(LABEL_FORMATS), help="Also write each pixel's cluster.")
@click.option(
    "--regions",
    type=click.Choice(LABEL_FORMATS),
    help="Also write each pixel's region, and a table of them.",
)
@click.option(
    "--boundaries", is_flag=True, help="Also write the original with the regions outlined."
)
@click.option("--masks", is_flag=True, help="Also write a mask for each cluster.")
@click.option("--cutouts", is_flag=True, help="Also write each cluster cut out of the original.")
@click.option("--table", is_flag=True, help="Also write centres and shares as CSV.")
@click.option(
    "--space",
    type=click.Choice(["rgb", "lab", "oklab"], case_sensitive=False),
    default="rgb",
    show_default=True,
    help="Where colours are compared.",
)
@click.option(
    "--init",
    default="auto",
    show_default=True,
    metavar="START",
    help="auto, k-means++, random, first, or k colours such as '#102030,#f0e0d0'.",
)
@click.option(
    "--position", type=options.Number(0, 1000), metavar="W", help="Weight of x and y; try 0.3."
)
@options.smooth
@options.min_size
@click.option(
    "--superpixels",
    type=click.IntRange(1, MAX_SUPERPIXELS),
    metavar="N",
    help="About N SLIC superpixels; with -k, cluster them.",
)
@options.fitting
@options.max_pixels
@options.overwrite
@options.skip_existing
@options.scheduler
@options.running
@options.report
def segment(console: Console, inputs: tuple[str, ...], output: str | None, **given: Any) -> None:
    """Repaint each pixel with its cluster's centre.

    \b
    Examples:
      quantize segment photo.jpg -k 8 --compare
      quantize segment photo.jpg -k 2,4,8,16 -o out/
      quantize segment photo.jpg -k 6 --position 0.3 --min-size 200 --boundaries
      quantize segment pictures/ -k 64 -o small/ --skip-existing
    """
    from quantize.verbs.segment import segment_files

    progress = console.following(_describe, keep=given["report"])
    segment_files(inputs, output=output, progress=progress, **options.given(given))
    console.wrote(given["report"])


def _describe(record: Record) -> Iterator[str]:
    from quantize.cluster.selection.sweep import describe_sweep
    from quantize.image.jobs.segment_job import describe_result

    for result in record.get("results", [record]):
        colors = counted(result["k"], "colour")
        yield f"{record['input']} -> {result['output']}: {colors}, {describe_result(result)}"
        if "extras" in result:
            yield f"{record['input']} -> {', '.join(result['extras'])}"
    if "sweep" in record:
        yield from describe_sweep(record["sweep"])
    if "comparison" in record:
        yield f"{record['input']} -> {record['comparison']}"
