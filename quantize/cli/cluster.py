"""`quantize cluster`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from quantize.cli import options
from quantize.cli.console import Console
from quantize.errors import InputError, require_choice
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.support.choices import SCALINGS
from quantize.support.formats import PLOT_FORMATS, TABLE_SUFFIXES
from quantize.support.inputs import protect
from quantize.support.limits import MAX_CLASSES

if TYPE_CHECKING:
    from quantize.table.result import TableClustering

SHOWN_COLUMNS = 8


@click.command()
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
@options.running
@options.reporting
def cluster(
    console: Console,
    table: str,
    output: str | None,
    plot: str | None,
    save_model: str | None,
    overwrite: bool,
    **given: Any,
) -> None:
    """Cluster the rows of a CSV, TSV, text or xlsx table, and add a column of clusters.

    \b
    Examples:
      quantize cluster customers.csv -k 5 --columns income,score --plot
      quantize cluster survey.xlsx -k 2..10 --algorithm prototypes
      quantize cluster new.csv --model segments.json
    """
    from quantize.table.clustering import cluster_table

    path = _output_path(Path(table), output)
    plots = [] if plot is None else _plot_paths(plot or path.with_suffix(".png"), given["k"])
    protect(table, given["model"])
    Existing(overwrite).is_done([path, *plots, save_model])
    try:
        result = cluster_table(table, **options.given(given))
    except InputError as error:
        raise InputError(f"{table}: {error}") from error
    console.notes(result.notes)
    if plots:
        _save_plots(result, plots, console.language)
    result.save(path)
    if save_model:
        result.model.save(save_model)
    figures = _figures(result)
    console.record({"input": table, "status": "done", "output": str(path), **figures})
    console.lines(str(result.sweep or "").splitlines())
    console.table(_summary(result.columns[:SHOWN_COLUMNS], figures["clusters"]))
    console.wrote(path, *plots, save_model)
    if console.report_path:
        from quantize.report.tables import table_report

        console.write_report(
            table_report, Path(table).name, result, result.sweep or result.scores()
        )


def _output_path(table: Path, output: str | None) -> Path:
    if output and Path(output).suffix and not Path(output).is_dir():
        require_choice("the output's suffix", Path(output).suffix.lower(), TABLE_SUFFIXES)
        return Path(output)
    suffix = ".xlsx" if table.suffix.lower() in (".xlsx", ".xlsm") else ".csv"
    return Path(output or table.parent, f"{table.stem}-clusters{suffix}")


def _plot_paths(plot: str | Path, ks: tuple[int, ...] | None) -> list[Path]:
    """For the clusters, and for the scores if there are several k."""
    path = Path(plot)
    require_choice("the plot's suffix", path.suffix[1:].lower(), PLOT_FORMATS)
    return [path, path.with_stem(f"{path.stem}-k")] if ks and len(ks) > 1 else [path]


def _save_plots(result: "TableClustering", paths: list[Path], language: str) -> None:
    from quantize.report.charts import sweep_figure
    from quantize.report.plotting import save_figure
    from quantize.report.tables import clusters_drawing
    from quantize.report.words import Words

    save_figure(clusters_drawing(result), paths[0])
    if result.sweep:
        save_figure(partial(sweep_figure, sweep=result.sweep, words=Words(language)), paths[1])


def _figures(result: "TableClustering") -> Record:
    record: Record = {
        "columns": result.columns,
        "scale": result.model.scaling.kind,
        "rows": len(result.labels),
        "unlabelled": int((result.labels < 0).sum()),
    }
    if run := result.clustering:
        record |= {"sse": run.sse, "passes": run.n_iter, "stop_reason": run.stop_reason}
    record |= {"clusters": result.clusters(), "notes": result.notes}
    return record | {"sweep": result.sweep.to_dict()} if result.sweep else record


def _summary(names: Sequence[str], clusters: list[Record]) -> list[list[Any]]:
    from quantize.report.words import Words

    rows: list[list[Any]] = [["cluster", "size", *names, "marked by"]]
    for each in clusters:
        center = ((each["center"] or {}).get(name) for name in names)
        shown = [f"{value:.6g}" if isinstance(value, float) else value for value in center]
        marks = Words().marks(each["marks"]) if each["size"] else "no rows"
        if each["likely_outliers"]:
            marks += "; tiny, so likely outliers"
        rows.append([each["cluster"], f"{each['size']:,}", *shown, marks])
    return rows
