"""How a clustering, a sweep and a table's result show in a notebook, and their plots."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from quantize.cluster.models.scaling import Scaling
from quantize.cluster.points import member_means
from quantize.cluster.result import Clustering
from quantize.cluster.selection.sweep import Sweep
from quantize.errors import InputError, OptionError
from quantize.report.agreement import confusion_rows, describe_agreement
from quantize.report.blocks import Rows, Swatch, shown
from quantize.report.charts import clusters_figure, sweep_figure
from quantize.report.page import templates
from quantize.report.plotting import color_of, drawn
from quantize.report.tables import cluster_rows, clusters_drawing, score_rows
from quantize.report.words import Words
from quantize.support.text import displayable
from quantize.table.result import TableClustering
from quantize.table.view import view_of

SHOWN_ROWS, SHOWN_COLUMNS = 40, 16


def html_of(result: Clustering | Sweep | TableClustering) -> str:
    words = Words()
    tables: list[tuple[str, Rows]]
    if isinstance(result, Sweep):
        tables = [(f"The scores suggest k = {result.suggested}.", score_rows(result, words))]
    elif isinstance(result, TableClustering):
        tables = [(" ".join(result.notes), cluster_rows(result, words))]
        if result.agreement:
            values = result.agreement.to_dict()
            tables.append((describe_agreement(values, words), confusion_rows(values, words)))
    else:
        clusters = enumerate(zip(result.sizes.tolist(), result.centers.tolist(), strict=True))
        rows = [[Swatch(color_of(at), str(at)), size, *center] for at, (size, center) in clusters]
        ending = f"sse {result.sse:.8g}, n_iter {result.n_iter}, stop_reason {result.stop_reason}"
        tables = [(ending, [["Label", "Size", *_column_names(result)], *rows])]
    template = templates(__package__, autoescape=True).get_template("notebook.html")
    limits = {"most_rows": SHOWN_ROWS + 1, "most_columns": SHOWN_COLUMNS}
    return displayable(template.render(tables=tables, shown=shown, **limits))


def plot_of(result: Clustering | Sweep | TableClustering, points: Any, lang: str) -> Figure:
    words = Words(lang)
    if isinstance(result, Clustering):
        return drawn(_clustering_drawing(result, points))
    if points is not None:
        raise OptionError("only a Clustering needs its points to be plotted")
    if isinstance(result, Sweep):
        return drawn(partial(sweep_figure, sweep=result, words=words))
    return drawn(clusters_drawing(result))


def _clustering_drawing(result: Clustering, points: Any) -> Any:
    """Without points, the centres alone."""
    if result.model.metric.is_categorical:
        raise InputError("a plot needs points of numbers only")
    rows = result.model.metric.rows(result.centers if points is None else np.asarray(points))
    labels = result.predict(rows)
    names = [str(name) for name in getattr(points, "columns", _column_names(result))]
    centers = (
        member_means(rows, None, labels, len(result.centers))
        if result.model.metric.is_angle
        else result.centers
    )
    view = view_of(names, rows, labels, centers, Scaling.fitted("none", rows, names))
    legend = [f"{at} ({size:,.6g})" for at, size in enumerate(result.sizes)]
    return partial(clusters_figure, view=view, legend=legend)


def _column_names(result: Clustering) -> list[str]:
    return [f"x{at}" for at in range(result.centers.shape[1])]
