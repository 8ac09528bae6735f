"""`quantize segment`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from quantize.cli import options
from quantize.cli.console import Console
from quantize.cli.headings import HeadedCommand
from quantize.running.batch import Record
from quantize.support.choices import LABEL_FORMATS, SEGMENT_SPACES
from quantize.support.formats import WRITABLE
from quantize.support.limits import MAX_COLORS, MAX_POSITION, MAX_SUPERPIXELS
from quantize.support.units import counted


def _merge(text: str) -> int | str:
    if text != "auto" and not text.isdecimal():
        raise ValueError(f"{text!r} is no number of regions; put a bare --merge after the inputs")
    return text if text == "auto" else int(text)


def _examples(_context: Any, _option: Any, pairs: tuple[str, ...]) -> dict[str, list[str]] | None:
    examples: dict[str, list[str]] = {}
    for name, sign, path in (pair.partition("=") for pair in pairs):
        if not (name.strip() and path):
            raise click.BadParameter(f"write NAME=PICTURE, not {name + sign + path!r}")
        # A shell expands ~ only at the start of a word.
        examples.setdefault(name.strip(), []).append(os.path.expanduser(path))  # noqa: PTH111
    return examples or None


@click.command(
    cls=HeadedCommand,
    headings={
        "Regions": "--merge --superpixels --smooth --position --min-size",
        "Classes and objects": "--shared --example --save-model --model --flatten --background "
        "--objects --pixel-size",
        "More outputs": "--labels --regions --boundaries --masks --cutouts --table --report --lang",
    },
)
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
    type=click.Choice(SEGMENT_SPACES, case_sensitive=False),
    default="rgb",
    show_default=True,
    help="Where colours are compared; ab ignores lightness.",
)
@click.option(
    "--init",
    default="auto",
    show_default=True,
    metavar="START",
    help='auto, k-means++, random, first, or k colours such as "#102030,#f0e0d0".',
)
@click.option(
    "--position",
    type=options.Number(0, MAX_POSITION),
    metavar="W",
    help="Weight of x and y; try 0.3.",
)
@options.smooth
@options.min_size
@click.option(
    "--superpixels",
    type=click.IntRange(1, MAX_SUPERPIXELS),
    metavar="N",
    help="N SLIC superpixels; with -k, cluster them.",
)
@click.option(
    "--merge",
    type=_merge,
    is_flag=False,
    flag_value="auto",
    metavar="[N]",
    help="Join superpixels into N regions, or until the edges are strong.",
)
@click.option("--flatten", is_flag=True, help="Even out uneven light first.")
@click.option("--shared", is_flag=True, help="Fit one set of classes to all inputs.")
@click.option(
    "--example",
    multiple=True,
    callback=_examples,
    metavar="NAME=PICTURE",
    help="Define a class by a picture of nothing else. Repeat it for each class.",
)
@options.models
@click.option(
    "--background",
    multiple=True,
    callback=lambda _context, _option, values: values or None,
    metavar="NAME|N",
    help="Leave a class out of the shares and the objects. It may be repeated.",
)
@click.option("--objects", is_flag=True, help="Number and measure what is not background.")
@click.option("--pixel-size", metavar="SIZE", help="Such as 0.1mm, 300dpi or 0.5x0.5x2um.")
@options.fitting
@options.max_pixels
@options.overwrite
@options.skip_existing
@options.scheduler
@options.running
@options.report
def segment(console: Console, inputs: tuple[str, ...], output: str | None, **given: Any) -> None:
    """Repaint a picture in k colours, or find its regions and objects.

    \b
    Examples:
      quantize segment photo.jpg -k 8 --compare
      quantize segment photo.jpg -k 2,4,8,16 -o out/
      quantize segment photo.jpg --merge --boundaries
      quantize segment leaves/ -k 3 --shared --background 3 -o out/
      quantize segment seeds.jpg -k 2 --objects --pixel-size 300dpi
      quantize segment pictures/ -k 64 -o small/ --skip-existing
    """
    from quantize.verbs.segment import segment_files

    model = given["save_model"]
    progress = console.following(_describe, keep=given["report"])
    segment_files(inputs, output=output, progress=progress, **options.given(given))
    console.wrote(given["report"], model if model and Path(model).exists() else None)


def _describe(record: Record) -> Iterator[str]:
    from quantize.cluster.selection.sweep import describe_sweep
    from quantize.image.jobs.segment_job import describe_result

    for result in record.get("results", [record]):
        colors = counted(result["k"], "colour")
        yield f"{record['input']} -> {result['output']}: {colors}, {describe_result(result)}"
        if result["stop_reason"] == "model" or any("background" in c for c in result["classes"]):
            shares = (
                f"{c['name']} {c['share']:.1%}" for c in result["classes"] if "background" not in c
            )
            yield f"{record['input']}: {', '.join(shares)}"
        if "extras" in result:
            yield f"{record['input']} -> {', '.join(result['extras'])}"
    if "sweep" in record:
        yield from describe_sweep(record["sweep"])
    if "comparison" in record:
        yield f"{record['input']} -> {record['comparison']}"
