"""`quantize segment`."""

from collections.abc import Iterator
from typing import Any

import click

from quantize.batch.plan import Plan
from quantize.batch.run import Existing, Record, run_batch
from quantize.cli import options
from quantize.cli.console import Console
from quantize.formats import WRITABLE, check_output_format
from quantize.limits import MAX_COLORS
from quantize.units import counted


@click.command()
@options.inputs
@click.option(
    "-k",
    "ks",
    type=options.ClusterCounts(MAX_COLORS),
    required=True,
    help="Number of colours. 2,4,8 or 2..8 gives an output for each, and a sheet of all.",
)
@options.output("A file, or a folder for several.  [default: NAME-kK.png beside the input]")
@click.option(
    "--format",
    "suffix",
    type=click.Choice([suffix[1:] for suffix in WRITABLE], case_sensitive=False),
    metavar="SUFFIX",
    help="png, gif, webp, tif, bmp, jpg or avif, when -o names no file.  [default: png]",
)
@click.option("--compare", is_flag=True, help="Also write the original beside the result.")
@click.option("--labels", type=click.Choice(["png", "npy"]), help="Also write a label map.")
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
@options.fitting
@options.max_pixels
@options.overwrite
@options.skip_existing
@options.running
def segment(
    console: Console,
    inputs: tuple[str, ...],
    ks: tuple[int, ...],
    output: str | None,
    suffix: str | None,
    compare: bool,
    labels: str | None,
    table: bool,
    max_pixels: int,
    overwrite: bool,
    skip_existing: bool,
    **fitting: Any,
) -> None:
    """Repaint each pixel with its cluster's centre.

    \b
    Examples:
      quantize segment photo.jpg -k 8 --compare
      quantize segment photo.jpg -k 2,4,8,16 -o out/
      quantize segment pictures/ -k 64 -o small/ --skip-existing
    """
    from quantize.image.segment_job import SegmentJob
    from quantize.image.segmentation import checked_method, checked_start

    fitting = options.given(fitting)
    for k in ks:
        checked_start(fitting["init"], k)
    method = {
        name: value
        for name, value in fitting.items()
        if name not in ("space", "metric", "algorithm")
    }
    checked_method(fitting.get("metric", "euclidean"), fitting.get("algorithm", "auto"), method)
    job = SegmentJob(ks, fitting, suffix and f".{suffix}", labels, table, compare, max_pixels)
    plan = Plan(inputs, output, job.naming)
    check_output_format(plan.output_file, job.suffix)
    console.follow(plan, run_batch(job, plan, Existing(overwrite, skip_existing)), _describe)


def _describe(record: Record) -> Iterator[str]:
    from quantize.cluster.choose_k import describe_sweep
    from quantize.image.segment_job import describe_result

    for result in record.get("results", [record]):
        colors = counted(result["k"], "colour")
        yield f"{record['input']} -> {result['output']}: {colors}, {describe_result(result)}"
    if "sweep" in record:
        yield from describe_sweep(record["sweep"])
    if "comparison" in record:
        yield f"{record['input']} -> {record['comparison']}"
