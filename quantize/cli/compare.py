"""`quantize compare`."""

from dataclasses import asdict
from pathlib import Path

import click

from quantize.cli import options
from quantize.cli.console import Console, printable
from quantize.errors import InputError
from quantize.running.batch import describe_failure
from quantize.running.outputs import Existing
from quantize.running.plan import Naming, Plan
from quantize.support.formats import check_output_format
from quantize.support.units import format_bytes


@click.command()
@click.argument("original", type=click.Path(dir_okay=False, readable=False))
@click.argument("results", nargs=-1, required=True, type=click.Path(readable=False))
@options.output("The sheet's file or folder.  [default: ORIGINAL-compare.png beside the original]")
@click.option("--no-sheet", is_flag=True, help="Only print the figures.")
@options.max_pixels
@options.overwrite
@options.running
@options.reporting
def compare(
    console: Console,
    original: str,
    results: tuple[str, ...],
    output: str | None,
    no_sheet: bool,
    max_pixels: int,
    overwrite: bool,
) -> None:
    """Show results beside their original, with PSNR, SSIM and error maps.

    \b
    Example:
      quantize compare photo.png photo-k16.png photo.jpg -o sheet.png
    """
    from quantize.image.comparing.compare import Comparer, describe_difference
    from quantize.image.comparing.measures import error_figures

    plan = Plan([original], output, Naming(tags=("-compare",)))
    check_output_format(plan.output_file, None)
    sheet: Path = plan.output_file or next(iter(plan)).path("-compare", ".png")
    Existing(overwrite or no_sheet).to_keep([sheet])
    try:
        comparer = Comparer(original, max_pixels)
    except InputError as error:
        raise InputError(f"{original}: {error}") from error
    failures = 0
    for result in results:
        try:
            difference = comparer.add(result)
        except InputError as error:
            console.record({"input": result, "status": "failed", "error": describe_failure(error)})
            failures += 1
            continue
        size = Path(result).stat().st_size
        figures = asdict(difference) | error_figures(difference.mse)
        console.record({"input": result, "status": "done", "bytes": size, **figures})
        if not console.as_json:
            click.echo(
                printable(f"{result}: {describe_difference(difference)}, {format_bytes(size)}")
            )
    if failures < len(results) and not no_sheet:
        comparer.finish().save(sheet)
        console.note(f"Wrote {sheet}")
    if failures < len(results) and console.report_path:
        from quantize.report.pictures import comparison_report

        console.write_report(comparison_report, original, comparer.finish(), console.records)
