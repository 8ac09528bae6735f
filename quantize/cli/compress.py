"""`quantize compress`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from quantize.cli import options
from quantize.cli.console import Console
from quantize.cli.headings import HeadedCommand
from quantize.errors import InputError, OptionError
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.support.choices import EFFORT_NAMES
from quantize.support.files import write_bytes
from quantize.support.formats import PALETTE_FORMATS
from quantize.support.inputs import protect
from quantize.support.limits import DEFAULT_EFFORT, DEFAULT_FLOOR, DEFAULT_QUALITY
from quantize.support.units import counted, format_bytes

STREAM = "-"
FOR_FILES_ONLY = (
    *("in_place", "shared_palette", "compare", "exclude", "copy_others", "dry_run", "check"),
    *("report", "client"),
)


@click.command(
    cls=HeadedCommand,
    headings={
        "Colours": "--dither --palette --shared-palette --lock",
        "Folders": "--exclude --copy-others --dry-run --check",
        "More outputs": "--compare --report --lang",
    },
)
@options.inputs
@options.output("A file, a folder, or - for standard output.  [default: NAME-compressed]")
@click.option(
    "--quality",
    metavar="[MIN-]MAX",
    help="The look to aim at, up to 100. A picture that no palette brings to MIN loses nothing."
    f"  [default: {DEFAULT_FLOOR}-{DEFAULT_QUALITY}]",
)
@click.option("--lossless", is_flag=True, help="Keep every visible pixel; only pack better.")
@click.option("-k", type=click.IntRange(2, 256), help="At most this many colours.")
@click.option("--max-size", metavar="SIZE", help="The best picture that fits, such as 60kB.")
@click.option(
    "--effort",
    type=click.Choice(EFFORT_NAMES),
    help=f"Trades time for bytes.  [default: {DEFAULT_EFFORT}]",
)
@click.option("--dither", type=options.Number(0, 1), help="Strength.  [default: about a half]")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(PALETTE_FORMATS, case_sensitive=False),
    help="[default: the input's own; png for BMP, TIFF and PPM]",
)
@click.option("--palette", metavar="COLORS|FILE", help="Hex colours, a picture, .gpl or .json.")
@click.option("--shared-palette", is_flag=True, help="Fit one palette to all the inputs.")
@click.option("--lock", metavar="COLORS", multiple=True, help="Colours that must stay exact.")
@click.option("--keep-metadata", is_flag=True, help="Keep camera and location tags.")
@click.option("--in-place", is_flag=True, help="Replace each file if that makes it smaller.")
@click.option(
    "--exclude", metavar="PATTERN", multiple=True, help="Leave out, as in .gitignore; repeatable."
)
@click.option("--copy-others", is_flag=True, help="Copy what is excluded or is no picture.")
@click.option("--dry-run", is_flag=True, help="Report, but write nothing.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if a file would shrink.")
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
    """Make the smallest file for a quality or a size.

    PNG, GIF and WebP keep their name and format, and get a palette. JPEG, AVIF, HEIC and lossy WebP
    keep their pixels. A file that would not shrink is copied. - as the input reads standard input.

    \b
    Examples:
      quantize compress pictures/ -o small/
      quantize compress site/ -o dist/ --copy-others --exclude raw/
      quantize compress banner.png --max-size 60kB -o banner-small.png
      quantize compress icons/ --in-place --effort best
    """
    from quantize.image.jobs.compress_job import describe_saving
    from quantize.verbs.compress import compress_files

    given = options.given({**given, "lock": " ".join(lock) or None})
    if STREAM in (output, *inputs):
        _compress_stream(console, inputs, output or STREAM, given)
        return
    sizes = [0, 0]

    def describe(record: Record) -> Iterator[str]:
        sizes[:] = sizes[0] + record.get("input_bytes", 0), sizes[1] + record.get("bytes", 0)
        return iter(()) if given["check"] else _describe(record)

    def total() -> str:
        return f"Total: {describe_saving(*sizes)}" if sizes[0] and not given["check"] else ""

    progress = console.following(describe, given.get("report"), total)
    compress_files(inputs, output, progress=progress, **given)
    console.wrote(given.get("report"))
    if given["dry_run"]:
        console.note("This was a dry run, so nothing was written.")


def _compress_stream(
    console: Console, inputs: tuple[str, ...], output: str, given: dict[str, Any]
) -> None:
    from quantize.verbs.compress import compress_content

    others = {f"--{name}".replace("_", "-"): given.pop(name, None) for name in FOR_FILES_ONLY}
    others["--scheduler"] = others.pop("--client")
    options.refuse_together(STREAM, True, others | {"several inputs": len(inputs) > 1})
    existing = Existing(given.pop("overwrite"), given.pop("skip_existing"))
    given.pop("lang", None)
    [source], path = inputs, None if output == STREAM else Path(output)
    if not path and console.as_json:
        raise OptionError("--json and the picture cannot both go to standard output")
    if not path and sys.stdout.isatty():
        raise OptionError("standard output is a terminal; redirect it, or name a file with -o")
    if any(name != STREAM and Path(name).is_dir() for name in (source, output)):
        raise OptionError(f"{STREAM} stands for one picture, so it cannot be used with a folder")
    protect("/dev/stdin" if source == STREAM else source)
    if path and existing.to_keep([path]):
        return
    try:
        with click.open_file(source, "rb") as stream:
            original = stream.read()
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}") from error
    content, figures = compress_content(source, original, path, **given)
    if path:
        write_bytes(path, content)
    else:
        console.result(content)
    record = {"input": source, "status": "done", "output": output} | figures
    console.record(record)
    console.notes(_describe(record))


def _describe(record: Record) -> Iterator[str]:
    from quantize.image.jobs.compress_job import describe_saving

    names = " -> ".join(dict.fromkeys([record["input"], record["output"]]))
    if record["status"] == "kept":
        wiped = ", location removed" * bool(record["location_removed"])
        yield f"{names}: kept at {format_bytes(record['bytes'])}{wiped}; {record['reason']}"
    elif record["status"] == "done":
        yield f"{names}: {describe_saving(record['input_bytes'], record['bytes'])}, {_look(record)}"
    if "comparison" in record:
        yield f"{record['input']} -> {record['comparison']}"


def _look(record: Record) -> str:
    if "best_with_palette" in record:
        return f"without loss, since a palette gives a quality of {record['best_with_palette']:g}"
    if record["lossless"]:
        return "without loss"
    look = f"{counted(record['colors'], 'colour')}, quality {record['quality']:.0f}"
    look += " after scaling to 8 bits" * record["depth_reduced"]
    return look + ("; it is visibly spoiled" if record.get("spoiled") else "")
