"""`quantize palette`."""

from collections.abc import Iterator
from typing import Any

import click

from quantize.cli import options
from quantize.cli.console import Console, printable
from quantize.cli.headings import HeadedCommand
from quantize.running.batch import Record
from quantize.support.formats import PALETTE_SUFFIXES
from quantize.support.limits import DEFAULT_MAIN_COLORS


@click.command(cls=HeadedCommand, headings={"More outputs": "--report --lang"})
@options.inputs
@click.option(
    "-k",
    type=click.IntRange(1, 256),
    default=DEFAULT_MAIN_COLORS,
    show_default=True,
    help="Number of colours.",
)
@options.output("Also save to a .json, .css, .gpl or .png file, or to a folder.")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(PALETTE_SUFFIXES, case_sensitive=False),
    help="What to save when -o names no file.  [default: json]",
)
@options.max_pixels
@options.overwrite
@options.skip_existing
@options.running
@options.report
def palette(console: Console, inputs: tuple[str, ...], **given: Any) -> None:
    """Print a picture's main colours and their shares.

    \b
    Example:
      quantize palette logo.png -k 4 -o logo.css
    """
    from quantize.verbs.palette import palette_files

    def show(record: Record) -> Iterator[str]:
        if not console.as_json:
            console.result(printable(record["input"]))
            for code, share in zip(record["palette"], record["shares"], strict=True):
                swatch = click.style("    ", bg=tuple(bytes.fromhex(code[1:])))  # type: ignore[arg-type]
                console.result(f"  {code} {share:6.1%}  {swatch}")
        if "output" in record:
            yield f"Wrote {record['output']}"

    palette_files(inputs, progress=console.following(show, given["report"]), **options.given(given))
    console.wrote(given["report"])
