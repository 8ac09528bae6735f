"""`quantize compress`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from quantize.cli import options
from quantize.cli.console import Console
from quantize.errors import InputError, OptionError
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.support.files import write_bytes
from quantize.support.formats import PALETTE_FORMATS, default_suffix, palette_format
from quantize.support.inputs import protect
from quantize.support.limits import DEFAULT_QUALITY
from quantize.support.units import counted, format_bytes

if TYPE_CHECKING:
    from quantize.image.jobs.compress_job import CompressJob

STREAM = "-"


@click.command()
@options.inputs
@options.output("A file, a folder, or - for standard output.  [default: NAME-compressed.png]")
@click.option(
    "--quality",
    type=options.Number(0, 100),
    help=f"Lower means fewer colours and bytes.  [default: {DEFAULT_QUALITY}]",
)
@click.option("-k", type=click.IntRange(2, 256), help="At most this many colours.")
@click.option("--max-size", metavar="SIZE", help="The best picture that fits, such as 60kB.")
@click.option(
    "--effort",
    type=click.Choice(["fast", "normal", "best"]),
    default="normal",
    show_default=True,
    help="Trades time for bytes.",
)
@click.option("--dither", type=options.Number(0, 1), help="Strength.  [default: by quality]")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(PALETTE_FORMATS, case_sensitive=False),
    help="[default: png; an animation keeps its own]",
)
@click.option("--palette", metavar="COLORS|FILE", help="Hex colours, a picture, .gpl or .json.")
@click.option("--shared-palette", is_flag=True, help="Fit one palette to all the inputs.")
@click.option("--lock", metavar="COLORS", multiple=True, help="Colours that must stay exact.")
@click.option("--in-place", is_flag=True, help="Replace each file if that makes it smaller.")
@click.option("--keep-metadata", is_flag=True, help="Keep camera and location tags.")
@click.option("--compare", is_flag=True, help="Also write the original beside the result.")
@options.max_pixels
@options.overwrite
@options.skip_existing
@options.scheduler
@options.running
@options.report
def compress(
    console: Console,
    inputs: tuple[str, ...],
    output: str | None,
    lock: tuple[str, ...],
    **given: Any,
) -> None:
    """Make the smallest palette file for a quality or a size.

    A file that would not shrink is copied and reported as kept, unless you name a format, -k or
    a palette. - as the input reads standard input.

    \b
    Examples:
      quantize compress pictures/ -o small/
      quantize compress banner.png --max-size 60kB -o banner-small.png
      quantize compress icons/ --in-place --effort best
    """
    from quantize.image.jobs.compress_job import CompressJob, describe_saving
    from quantize.verbs.compress import compress_files

    given = options.given({**given, "lock": " ".join(lock) or None})
    if STREAM in (output, *inputs):
        others = {
            f"--{name}".replace("_", "-"): given[name]
            for name in ("in_place", "shared_palette", "compare")
        }
        others |= {
            "--report": given.pop("report", None),
            "--scheduler": given.get("client"),
            "several inputs": len(inputs) > 1,
        }
        options.refuse_together(STREAM, True, others)
        given.pop("lang")
        existing = Existing(given.pop("overwrite"), given.pop("skip_existing"))
        _compress_stream(console, CompressJob.of(**given), inputs[0], output or STREAM, existing)
        return
    sizes = [0, 0]

    def describe(record: Record) -> Iterator[str]:
        sizes[:] = sizes[0] + record["input_bytes"], sizes[1] + record["bytes"]
        return _describe(record)

    def total() -> str:
        return f"Total: {describe_saving(*sizes)}" if sizes[0] else ""

    progress = console.following(describe, given.get("report"), total)
    compress_files(inputs, output, progress=progress, **given)
    console.wrote(given.get("report"))


def _compress_stream(
    console: Console, job: CompressJob, source: str, output: str, existing: Existing
) -> None:
    from quantize.image.io.read import read_picture
    from quantize.image.jobs.compress_job import describe_outcome

    path = None if output == STREAM else Path(output)
    if not path and console.as_json:
        raise OptionError("--json and the picture cannot both go to standard output")
    if not path and sys.stdout.isatty():
        raise OptionError("standard output is a terminal; redirect it, or name a file with -o")
    named = palette_format(path, job.suffix)
    protect(source)
    if path and existing.to_keep([path]):
        return
    with click.open_file(source, "rb") as stream:
        original = stream.read()
    try:
        picture = read_picture(original, job.max_pixels, job.keep_metadata)
        own = Path(f"picture.{picture.file_format}".lower())
        usual = default_suffix(own, picture.file_format, len(picture.frames))
        outcome = job.decide(
            original, picture, f".{named}" if named else usual, is_named=bool(named)
        )
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    if path:
        write_bytes(path, outcome.content)
    else:
        console.result(outcome.content)
    record = {"input": source, "status": "done", "output": output}
    record |= describe_outcome(original, outcome)
    console.record(record)
    console.note(next(_describe(record)))


def _describe(record: Record) -> Iterator[str]:
    from quantize.image.comparing.compare import describe_error
    from quantize.image.jobs.compress_job import describe_saving

    names = " -> ".join(dict.fromkeys([record["input"], record["output"]]))
    if record["status"] == "kept":
        wiped = {True: ", location removed", None: ", tags removed", False: ""}[
            record["location_removed"]
        ]
        yield f"{names}: kept at {format_bytes(record['bytes'])}{wiped}; {record['reason']}"
        return
    saving = describe_saving(record["input_bytes"], record["bytes"])
    colors = counted(record["colors"], "colour")
    depth = " after scaling to 8 bits" if record["depth_reduced"] else ""
    yield f"{names}: {saving}, {colors}, {describe_error(record['mse'])}{depth}"
    if "comparison" in record:
        yield f"{record['input']} -> {record['comparison']}"
