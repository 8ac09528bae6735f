"""`quantize compare`."""

from typing import Any

import click

from quantize.cli import options
from quantize.cli.console import Console
from quantize.cli.headings import HeadedCommand
from quantize.support.units import format_bytes


@click.command(cls=HeadedCommand, headings={"More outputs": "--report --lang"})
@click.argument("original", type=click.Path(dir_okay=False, readable=False))
@click.argument("results", nargs=-1, required=True, type=click.Path(readable=False))
@options.output("The sheet's file or folder.  [default: ORIGINAL-compare.png beside the original]")
@click.option("--no-sheet", is_flag=True, help="Only print the figures.")
@options.max_pixels
@options.overwrite
@options.running
@options.report
def compare(console: Console, original: str, results: tuple[str, ...], **given: Any) -> None:
    """Show results beside their original, with PSNR and SSIM.

    \b
    Example:
      quantize compare photo.png photo-k16.png photo.jpg -o sheet.png
    """
    from quantize.image.comparing.compare import describe_difference
    from quantize.verbs.compare import compare_files

    records = compare_files(original, results, **options.given(given))
    for record in records:
        console.record(record)
        if record["status"] == "done":
            figures = describe_difference(record["mse"], record["ssim"], record["delta_e"])
            console.lines([f"{record['input']}: {figures}, {format_bytes(record['bytes'])}"])
    if done := [record for record in records if record["status"] == "done"]:
        console.wrote(done[0].get("comparison"), given["report"])
