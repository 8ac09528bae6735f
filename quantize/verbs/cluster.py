"""`cluster`: from a table to the same table with clusters, and its plots, model and report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from quantize.cluster.options import KMeansOptions, require_known_options
from quantize.errors import InputError, require_choice
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.running.parallel import using_jobs
from quantize.support.choices import DecimalMark, Language, ScaleName, StartName
from quantize.support.files import PathLike, write_bytes
from quantize.support.formats import PLOT_FORMATS
from quantize.support.inputs import guarding_inputs
from quantize.table.clustering import cluster_table
from quantize.table.io.formats import output_suffix
from quantize.table.result import TableClustering
from quantize.table.selection import ColumnsLike
from quantize.verbs.reporting import report_file


def cluster_files(
    table: PathLike,
    k: int | Sequence[int] | None = None,
    *,
    output: PathLike | None = None,
    columns: ColumnsLike | None = None,
    categorical: ColumnsLike | None = None,
    truth: str | int | None = None,
    scale: ScaleName | None = None,
    init: StartName | ArrayLike | None = None,
    model: PathLike | None = None,
    save_model: PathLike | None = None,
    plot: PathLike | bool = False,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    report: PathLike | None = None,
    lang: Language = "en",
    overwrite: bool = False,
    jobs: int | None = None,
    **options: Unpack[KMeansOptions],
) -> list[Record]:
    """Cluster a table and write the results, as `quantize cluster` does.

    Parameters
    ----------
    table : path
        A CSV, TSV, text, Excel, ARFF, .mat or .npy file.
    output : path, optional
        A .csv, .tsv, .txt or .xlsx file, or a folder. By default NAME-clusters beside the table.
    save_model : path, optional
        Where to save the model, as JSON.
    plot : path or bool
        A .png, .svg or .pdf file of the clusters; True puts a PNG beside the output. With several
        k, their scores go to a second file, whose name ends in -k.
    report : path, optional
        An HTML report.
    lang : {"en", "zh"}
        The language of the report and the plots.
    overwrite : bool
        Replace outputs that exist. An input is never replaced.
    k, columns, categorical, truth, scale, init, model, encoding, decimal, header, sheet
        As for `cluster_table`.
    jobs, **options
        As for `cluster_table`.

    Returns
    -------
    list of dict
        The one record that --json prints. It lists the files under "written".

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ages.csv")
    ...     _ = path.write_text("age\\n20\\n22\\n70\\n")
    ...     [record] = cluster_files(path, 2)
    >>> [cluster["size"] for cluster in record["clusters"]]
    [2, 1]
    """
    require_known_options(cluster_files, options)
    path = _output_path(Path(table), output)
    plots = _plot_paths(path.with_suffix(".png") if plot is True else plot, k) if plot else []
    outputs = [each for each in (path, *plots, save_model, report) if each]
    with guarding_inputs(table, model), using_jobs(jobs):
        existing = Existing(overwrite)
        page = report_file(report, lang, existing)
        existing.is_done(outputs)
        try:
            result = cluster_table(
                table, k, columns=columns, categorical=categorical, scale=scale, init=init,
                model=model, encoding=encoding, decimal=decimal, header=header, sheet=sheet,
                truth=truth, **options,
            )  # fmt: skip
        except InputError as error:
            raise InputError(f"{table}: {error}") from error
        # Plots are drawn first and saved last, so that a refusal of either kind leaves no file.
        figures = _drawn(result, plots, lang) if plots else {}
        result.save(path)
        for plot_path, content in figures.items():
            write_bytes(plot_path, content)
        if save_model:
            result.model.save(save_model)
        if page:
            from quantize.report.tables import table_report

            scores = result.sweep or result.scores()
            page.write(table_report, Path(table).name, result, scores, result.own_scores())
    record = {"input": str(table), "status": "done", "output": str(path), **_summary(result)}
    return [record | {"written": list(map(str, outputs))}]


def _output_path(table: Path, output: PathLike | None) -> Path:
    if output and Path(output).suffix and not Path(output).is_dir():
        output_suffix(output)
        return Path(output)
    suffix = ".xlsx" if table.suffix.lower() in (".xlsx", ".xlsm", ".xls") else ".csv"
    return Path(output or table.parent, f"{table.stem}-clusters{suffix}")


def _plot_paths(plot: PathLike, k: int | Sequence[int] | None) -> list[Path]:
    """For the clusters, and for the scores if there are several k."""
    path = Path(plot)
    require_choice("the plot's suffix", path.suffix[1:].lower(), PLOT_FORMATS)
    return [path, path.with_stem(f"{path.stem}-k")] if k is not None and np.size(k) > 1 else [path]


def _drawn(result: TableClustering, paths: list[Path], lang: Language) -> dict[Path, bytes]:
    from quantize.report.plotting import rendered
    from quantize.report.tables import table_drawings
    from quantize.report.words import Words

    drawings = zip(paths, table_drawings(result, Words(lang)), strict=True)
    return {path: rendered(draw, path.suffix[1:].lower()) for path, draw in drawings}


def _summary(result: TableClustering) -> Record:
    record: Record = {
        "columns": list(result.columns),
        "scale": result.model.scaling.kind,
        "rows": len(result.labels),
        "unlabelled": int((result.labels < 0).sum()),
    }
    if run := result.clustering:
        record |= {"sse": run.sse, "passes": run.n_iter, "stop_reason": run.stop_reason}
    record |= {"clusters": result.clusters(), "notes": list(result.notes)}
    if result.agreement:
        record["agreement"] = result.agreement.to_dict()
    return record | {"sweep": result.sweep.to_dict()} if result.sweep else record
