"""`quantize cluster`."""

from typing import Any

import click

from quantize.cli import options
from quantize.cli.console import Console
from quantize.cli.headings import HeadedCommand
from quantize.running.batch import Record
from quantize.support.choices import SCALINGS
from quantize.support.limits import MAX_CLASSES
from quantize.support.text import shortened

SHOWN_COLUMNS = 8


@click.command(
    cls=HeadedCommand,
    headings={
        "Reading the table": "--sheet --header --encoding --decimal --truth --categorical",
        "Models and reports": "--save-model --model --report --lang",
    },
)
@click.argument("table", type=click.Path(readable=False))
@click.option(
    "-k",
    type=options.ClusterCounts(MAX_CLASSES),
    help="Number of clusters. 2..10 scores each and uses the best.",
)
@options.output(
    "A .csv, .tsv or .xlsx file, or a folder.  [default: NAME-clusters beside the table]"
)
@options.table_reading
@click.option(
    "--categorical", metavar="LIST", help="For prototypes: columns of numbers that are codes."
)
@click.option(
    "--scale", type=click.Choice(SCALINGS), help="How columns are scaled.  [default: standard]"
)
@click.option(
    "--plot",
    metavar="[FILE]",
    is_flag=False,
    flag_value="",
    help="Draw the clusters as .png, .svg or .pdf.",
)
@options.models
@options.init
@options.fitting
@options.overwrite
@options.report
@options.running
def cluster(console: Console, table: str, plot: str | None, **given: Any) -> None:
    """Cluster the rows of a table, and add a column of clusters.

    TABLE is a CSV, TSV, text, Excel, ARFF, .mat or .npy file.

    \b
    Examples:
      quantize cluster customers.csv -k 5 --columns income,score --plot
      quantize cluster survey.xlsx -k 2..10 --algorithm prototypes
      quantize cluster new.csv --model segments.json
    """
    from quantize.cluster.selection.sweep import describe_sweep
    from quantize.verbs.cluster import cluster_files

    [record] = cluster_files(table, plot=plot or plot is not None, **options.given(given))
    console.notes(record["notes"])
    console.record(record)
    console.lines(describe_sweep(record["sweep"]) if "sweep" in record else ())
    console.table(_summary(record["columns"][:SHOWN_COLUMNS], record["clusters"]))
    if agreement := record.get("agreement"):
        from quantize.report.agreement import confusion_rows, describe_agreement
        from quantize.report.words import Words

        console.table(confusion_rows(agreement, Words()))
        console.lines([describe_agreement(agreement, Words())])
    console.wrote(*record["written"])


def _summary(names: list[str], clusters: list[Record]) -> list[list[Any]]:
    from quantize.report.words import Words

    rows: list[list[Any]] = [["cluster", "size", *map(shortened, names), "marked by"]]
    for each in clusters:
        center = ((each["center"] or {}).get(name) for name in names)
        shown = [f"{value:.6g}" if isinstance(value, float) else value for value in center]
        marks = Words().marks(each["marks"]) if each["size"] else "no rows"
        if each["likely_outliers"]:
            marks += "; tiny, so likely outliers"
        rows.append([each["cluster"], f"{each['size']:,}", *shown, marks])
    return rows
