"""`quantize cluster`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from quantize.batch.run import Existing, Record
from quantize.choices import SCALINGS
from quantize.cli import options
from quantize.cli.console import Console
from quantize.errors import InputError, require_choice
from quantize.formats import PLOT_FORMATS, TABLE_SUFFIXES
from quantize.limits import MAX_CLASSES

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
    from quantize.report.words import Words
    from quantize.table.clustering import cluster_table

    path = _output_path(Path(table), output)
    plots = [] if plot is None else [Path(plot or path.with_suffix(".png"))]
    if plots:
        require_choice("the plot's suffix", plots[0].suffix[1:].lower(), PLOT_FORMATS)
        plots += [plots[0].with_stem(f"{plots[0].stem}-k")] * (len(given["k"] or ()) > 1)
    Existing(overwrite).is_done([path, *plots, save_model], [table, given["model"]])
    try:
        result = cluster_table(table, **options.given(given))
    except InputError as error:
        raise InputError(f"{table}: {error}") from error
    console.notes(result.notes)
    words, clusters = Words(), result.clusters()
    if plots:
        from quantize.report.charts import clusters_figure, sweep_figure
        from quantize.report.plotting import save_figure

        legend = [f"{each['cluster']} ({each['size']:,})" for each in clusters]
        save_figure(partial(clusters_figure, view=result.view(), legend=legend), plots[0])
        if result.sweep:
            save_figure(
                partial(sweep_figure, sweep=result.sweep, words=Words(console.language)), plots[1]
            )
    result.save(path)
    if save_model:
        result.model.save(save_model)
    record: Record = {
        "input": table,
        "status": "done",
        "output": str(path),
        "columns": result.columns,
    }
    record |= {
        "scale": result.model.scaling.kind,
        "rows": len(result.labels),
        "unlabelled": int((result.labels < 0).sum()),
    }
    if run := result.clustering:
        record |= {"sse": run.sse, "passes": run.n_iter, "stop_reason": run.stop_reason}
    record |= {"clusters": clusters, "notes": result.notes}
    console.record(record | ({"sweep": result.sweep.to_dict()} if result.sweep else {}))
    console.lines(str(result.sweep or "").splitlines())
    names = result.columns[:SHOWN_COLUMNS]
    console.table(
        [
            ["cluster", "size", *names, "marked by"],
            *(_row(each, names, words.marks(each["marks"])) for each in clusters),
        ]
    )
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


def _row(cluster: Record, names: tuple[str, ...], marks: str) -> list[object]:
    center = ((cluster["center"] or {}).get(name) for name in names)
    shown = [f"{value:.6g}" if isinstance(value, float) else value for value in center]
    remark = "; tiny, so likely outliers" * cluster["likely_outliers"]
    return [
        cluster["cluster"],
        f"{cluster['size']:,}",
        *shown,
        marks + remark if cluster["size"] else "no rows",
    ]
