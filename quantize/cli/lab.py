"""`quantize lab`."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from quantize.cli import options
from quantize.cli.console import Console, printable
from quantize.cli.headings import HeadedCommand
from quantize.errors import OptionError, QuantizeError
from quantize.running.batch import describe_failure
from quantize.support.choices import LAB_METRICS, LABS, SCALINGS, SOURCE_LANGUAGES
from quantize.support.limits import MAX_LAB_CLUSTERS


class _SpeakingCommand(HeadedCommand):
    """With --lang zh, it gives its errors in Chinese, even those of its own options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        pairs = [*args, *map("=".join, pairwise(args))]
        ctx.meta["in Chinese"] = "--lang=zh" in pairs
        with _translating(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _translating(ctx):
            return super().invoke(ctx)


@contextmanager
def _translating(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except (click.ClickException, QuantizeError, MemoryError) as error:
        if not ctx.meta["in Chinese"]:
            raise
        from quantize.report.words import Words

        is_clicks = isinstance(error, click.ClickException)
        message = error.format_message() if is_clicks else describe_failure(error)  # type: ignore[union-attr]
        words = Words("zh")
        click.echo(printable(words("Error: {message}", message=words.error(message))), err=True)
        ctx.exit(2 if isinstance(error, click.UsageError | OptionError) else 1)


@click.command(
    cls=_SpeakingCommand,
    headings={
        "Method": "--init --init-rows --scale --metric --max-iter --tol --restarts --seed",
        "Reading the data": "--columns --bands --dimensions --truth --sheet --header --encoding "
        "--decimal",
    },
)
@click.argument("name", type=click.Choice(LABS), metavar="NAME")
@click.argument("data", required=False, type=click.Path(readable=False))
@options.output("The report, as .html or .docx.  [default: NAME.html]")
@click.option(
    "-k",
    type=options.ClusterCounts(MAX_LAB_CLUSTERS),
    help="Number of clusters; the image lab compares several.",
)
@click.option(
    "--init",
    type=options.parse_start,
    metavar="START",
    help='first, random, k-means++, or centres such as "154,62;167,68".',
)
@click.option("--init-rows", metavar="LIST", help="The rows that are the start: 1,4,7 or A1,B1,C1.")
@click.option("--scale", type=click.Choice(SCALINGS), help="Scale the columns.  [default: none]")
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
@click.option("--bands", metavar="LIST", help="For image: a scene's bands, such as 4,3,2 or 1-6.")
@click.option("--check", metavar="FILE", help="Your own centres or labels; exit 1 if they differ.")
@click.option(
    "--source", type=click.Choice(SOURCE_LANGUAGES), help="The program shown.  [default: python]"
)
@options.table_reading
@options.language
@click.option(
    "--parts", is_flag=True, help="Also save figures, tables, programs and data in REPORT-parts/."
)
@options.overwrite
@options.running
def lab(console: Console, **given: Any) -> None:
    """Run a course experiment and write its report.

    NAME is image, students, beverages, gaussians, customers or table. Without DATA, it runs on the
    sample scene or on generated data. Options that are left out follow the assignment.

    \b
    Examples:
      quantize lab image scene.bmp -k 6,7 --lang zh -o 实验报告.docx --parts
      quantize lab students students.txt --init "154,62;167,68"
      quantize lab table "A(2,10) B(2,5) C(8,4) D(5,8)" --init-rows A,C --check mine.csv
    """
    from quantize.report.words import Words
    from quantize.verbs.lab import lab_files

    [record] = lab_files(**options.given(given))
    console.notes(record["notes"])
    console.record(record)
    console.lines(record["lines"])
    report, *parts = record["written"]
    words = Words(given["lang"])
    names = words.listed([report, Path(parts[0]).parent] if parts else [report])
    console.note(words("Wrote {names}", names=names))
    console.has_failures = not record.get("check", {}).get("agrees", True)
