"""The plots that several verbs and labs share. Each draws on the axes or figure it is given."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from quantize._typing import Array
from quantize.cluster.selection.sweep import Sweep
from quantize.report.plotting import color_of
from quantize.report.words import Words
from quantize.table.view import View

MOST_IN_LEGEND = 20
GREY = "#9aa0a6"
Panel = tuple[str, Array | None, Array | None]  # a title, labels and centres


def add_axes(figure: Figure, dimensions: int, *place: int) -> Any:
    return figure.add_subplot(*place, projection="3d" if dimensions == 3 else None)


def scatter(
    axes: Any,
    points: Array,
    labels: Array | None,
    centers: Array | None,
    axis_names: Sequence[str] = (),
    legend: Sequence[str] = (),
    shrink: float = 1,
) -> None:
    """Points in their clusters' colours, or grey without labels, and the centres in black."""
    size = float(np.clip(4000 / len(points), 3, 22)) / max(shrink, 1) ** 2
    flat = {"depthshade": False} if points.shape[1] == 3 else {}
    if labels is None:
        axes.scatter(*points.T, s=size, color=GREY, linewidths=0, **flat)
    clusters = range(
        0 if labels is None else len(centers) if centers is not None else labels.max() + 1
    )
    drawn = [
        axes.scatter(
            *points[labels == at].T, s=size, color=color_of(at), linewidths=0, alpha=0.85, **flat
        )
        for at in clusters
    ]
    if centers is not None:
        axes.computed_zorder = False
        axes.scatter(
            *centers.T,
            s=90 / max(shrink, 1),
            color="black",
            marker="X",
            edgecolors="white",
            linewidths=0.8,
            zorder=9,
            **flat,
        )
    axes.set(**dict(zip(("xlabel", "ylabel", "zlabel"), axis_names, strict=False)))
    if points.shape[1] == 3:
        axes.set_box_aspect(None, zoom=0.86)
    if 0 < len(legend) <= MOST_IN_LEGEND:
        across = max(1, min(5, 70 // (max(map(len, legend)) + 6)))
        axes.figure.legend(
            drawn, legend, loc="outside lower center", ncols=across, markerscale=(30 / size) ** 0.5
        )


def clusters_figure(figure: Figure, view: View, legend: Sequence[str]) -> None:
    figure.set_size_inches(6.8, 5.4)
    axes = add_axes(figure, len(view.axes))
    scatter(axes, view.points, view.labels, view.centers, view.axes, legend)


def curves(
    axes: Any,
    series: Sequence[tuple[str, Sequence[float], Sequence[float]]],
    x_name: str,
    y_name: str,
) -> None:
    """Named lines over whole numbers."""
    lines = [
        axes.plot(xs, ys, marker="o", markersize=3.5, color=color_of(at))[0]
        for at, (_, xs, ys) in enumerate(series)
    ]
    axes.set(xlabel=x_name, ylabel=y_name)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.25)
    if len(series) > 1:
        axes.legend(lines, [name for name, _, _ in series])


def sweep_figure(
    figure: Figure,
    sweep: Sweep,
    words: Words,
    with_dendrogram: bool = True,
    own: Sweep | None = None,
) -> None:
    """The error with its elbow, the silhouette with the suggested k, and a dendrogram.

    A cross marks the scores of one other clustering, `own`.
    """
    from scipy.cluster.hierarchy import dendrogram

    figure.set_size_inches(8.4, 5.6 if with_dendrogram else 3.2)
    panels = figure.subplot_mosaic("ab;cc" if with_dendrogram else "ab")
    parts = [
        ("a", sweep.sse, "Error", sweep.elbow, "elbow"),
        ("b", sweep.silhouette, "Silhouette", sweep.suggested, "suggested"),
    ]
    for key, values, name, chosen, mark in parts:
        curves(panels[key], [("", sweep.ks, values)], "k", words(name))
        if chosen:
            panels[key].axvline(chosen, color=GREY, linestyle="--")
            panels[key].set_title(f"{words(mark)}: k = {chosen}", fontsize=10)
    if own is not None:
        for key, values in (("a", own.sse), ("b", own.silhouette)):
            panels[key].plot(own.ks, values, "X", color="black", markersize=8)
    if with_dendrogram and len(merges := sweep.dendrogram()):
        cut = merges[-min(sweep.suggested - 1, len(merges)), 2] if sweep.suggested > 1 else np.inf
        dendrogram(
            merges, ax=panels["c"], no_labels=True, color_threshold=cut, above_threshold_color=GREY
        )
        panels["c"].set_xlabel(words("Ward's merges of {count} points", count=len(sweep.sample)))


def picture_grid(
    figure: Figure, rows: Sequence[Sequence[tuple[str, Array]]], extra_height: float = 0
) -> None:
    """Rows of titled pictures of one shape."""
    height, width = rows[0][0][1].shape[:2]
    each = min(8.4 / len(rows[0]) * height / width, 4.5)
    figure.set_size_inches(8.4, (each + 0.3) * len(rows) + extra_height)
    for row, panels in zip(
        rows, figure.subplots(len(rows), len(rows[0]), squeeze=False), strict=True
    ):
        for (title, picture), axes in zip(row, panels, strict=True):
            axes.imshow(picture, interpolation="nearest" if width < 300 else "antialiased")
            axes.set_title(title, fontsize=10 if len(row) < 4 else 8.5)
            axes.set_axis_off()


def scatter_grid(
    figure: Figure,
    points: Array,
    panels: Sequence[Panel],
    axis_names: Sequence[str],
) -> None:
    """The same points in several states, each a title with labels and centres."""
    across = 2 if len(panels) in (2, 4) else min(len(panels), 3)
    down = -(-len(panels) // across)
    figure.set_size_inches(8.4, down * (7.2 if points.shape[1] == 2 else 8.4) / max(across, 2))
    extent = np.vstack([points, *(centers for *_, centers in panels if centers is not None)])
    for number, (title, labels, centers) in enumerate(panels, 1):
        axes = add_axes(figure, points.shape[1], down, across, number)
        axes.scatter(*np.array([extent.min(axis=0), extent.max(axis=0)]).T, s=0)  # Equal limits.
        scatter(axes, points, labels, centers, axis_names, shrink=across / 2)
        axes.set_title(title, fontsize=10)
        axes.tick_params(labelsize=8)
