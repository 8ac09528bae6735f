"""`quantize palette`."""

from collections.abc import Iterator

import click

from quantize.cli import options
from quantize.cli.console import Console, printable
from quantize.errors import require_choice
from quantize.running.batch import Record, run_batch
from quantize.running.outputs import Existing
from quantize.running.plan import Plan
from quantize.support.formats import PALETTE_SUFFIXES


@click.command()
@options.inputs
@click.option(
    "-k", type=click.IntRange(1, 256), default=8, show_default=True, help="Number of colours."
)
@options.output("Also save to a .json, .css, .gpl or .png file, or to a folder.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(PALETTE_SUFFIXES, case_sensitive=False),
    help="What to save when -o names no file.  [default: json]",
)
@options.max_pixels
@options.overwrite
@options.skip_existing
@options.running
@options.reporting
def palette(
    console: Console,
    inputs: tuple[str, ...],
    k: int,
    output: str | None,
    kind: str | None,
    max_pixels: int,
    overwrite: bool,
    skip_existing: bool,
) -> None:
    """Print a picture's main colours and their shares.

    \b
    Example:
      quantize palette logo.png -k 4 -o logo.css
    """
    from quantize.image.jobs.palette_job import PaletteJob

    job = PaletteJob(k, f".{kind or 'json'}" if kind or output else None, max_pixels)
    plan = Plan(inputs, output, job.naming)
    if plan.output_file:
        suffix = plan.output_file.suffix[1:].lower()
        require_choice("the output's suffix", suffix, [kind] if kind else PALETTE_SUFFIXES)

    def show(record: Record) -> Iterator[str]:
        if not console.as_json:
            console.result(printable(record["input"]))
            for code, share in zip(record["palette"], record["shares"], strict=True):
                swatch = click.style("    ", bg=tuple(bytes.fromhex(code[1:])))  # type: ignore[arg-type]
                console.result(f"  {code} {share:6.1%}  {swatch}")
        if "output" in record:
            yield f"Wrote {record['output']}"

    console.follow(plan, run_batch(job, plan, Existing(overwrite, skip_existing)), show)
    if console.report_path:
        from quantize.report.pictures import palette_report

        console.write_report(palette_report, console.records)
