"""The plots that several verbs and labs share. Each draws on the axes or figure it is given."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from quantize._typing import Array
from quantize.cluster.selection.sweep import Sweep
from quantize.report.plotting import Drawing, color_of
from quantize.report.words import Words
from quantize.support.text import shortened
from quantize.table.view import View

MOST_IN_LEGEND = 20
GREY = "#9aa0a6"
PANEL_INCHES = 3.7, 3.2
Panel = tuple[str, Array | None, Array | None]  # a title, labels and centres


def add_axes(figure: Figure, dimensions: int) -> Any:
    return figure.add_subplot(projection="3d" if dimensions == 3 else None)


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
        axes.set_box_aspect(None, zoom=0.9)
        axes.view_init(*widest_view(points))
        axes.locator_params(nbins=4)
        axes.tick_params(pad=0)
        for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
            axis.labelpad = 0
    if 0 < len(legend) <= MOST_IN_LEGEND:
        across = max(1, min(5, 70 // (max(map(len, legend)) + 6)))
        axes.figure.legend(
            drawn, legend, loc="outside lower center", ncols=across, markerscale=(30 / size) ** 0.5
        )


def widest_view(points: Array) -> tuple[int, int]:
    """The elevation and azimuth along which points spread least, so that they hide least."""
    # Along an axis, or from straight above, a box no longer looks like one.
    views = [(up, turn) for up in (15, 25, 35) for turn in range(-165, 180, 15) if turn % 90]
    up, turn = np.radians(views).T
    sights = np.array([np.cos(up) * np.cos(turn), np.cos(up) * np.sin(turn), np.sin(up)])
    spans = np.ptp(points, axis=0)
    in_box = points / np.where(spans > 0, spans, 1) * [4, 4, 3]  # matplotlib's proportions
    return views[(in_box @ sights).var(axis=0).argmin()]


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


def sweep_figure(figure: Figure, sweep: Sweep, words: Words, own: Sweep | None = None) -> None:
    """The error with its elbow, the silhouette with the suggested k, and a dendrogram."""
    from scipy.cluster.hierarchy import dendrogram

    figure.set_size_inches(8.4, 5.6)
    panels = figure.subplot_mosaic("ab;cc")
    _score_curve(panels["a"], "sse", sweep, words, own)
    _score_curve(panels["b"], "silhouette", sweep, words, own)
    if len(merges := sweep.dendrogram()):
        cut = merges[-min(sweep.suggested - 1, len(merges)), 2] if sweep.suggested > 1 else np.inf
        dendrogram(
            merges, ax=panels["c"], no_labels=True, color_threshold=cut, above_threshold_color=GREY
        )
        panels["c"].set_xlabel(words("Ward's merges of {count} points", count=len(sweep.sample)))


def sweep_panels(sweep: Sweep, words: Words, own: Sweep | None) -> list[Drawing]:
    """The error and the silhouette."""

    def draw(score: str, figure: Figure) -> None:
        _score_curve(panel_axes(figure), score, sweep, words, own)

    return [partial(draw, "sse"), partial(draw, "silhouette")]


def _score_curve(axes: Any, score: str, sweep: Sweep, words: Words, own: Sweep | None) -> None:
    """A cross marks the score of one other clustering, `own`."""
    name, chosen, mark = {
        "sse": (words("Error"), sweep.elbow, words("elbow")),
        "silhouette": (words("Silhouette"), sweep.suggested, words("suggested")),
    }[score]
    curves(axes, [("", sweep.ks, getattr(sweep, score))], "k", name)
    if chosen:
        axes.axvline(chosen, color=GREY, linestyle="--")
        axes.set_title(f"{mark}: k = {chosen}", fontsize=10)
    if own is not None:
        axes.plot(own.ks, getattr(own, score), "X", color="black", markersize=8)


def panel_axes(figure: Figure, title: str = "", dimensions: int = 2) -> Any:
    figure.set_size_inches(*PANEL_INCHES)
    figure.set_dpi(figure.dpi * 1.3)  # A phone shows a panel at the full width of a fine screen.
    axes = add_axes(figure, dimensions)
    axes.set_title(title, fontsize=10)
    axes.tick_params(labelsize=9)
    return axes


def picture_panel(title: str, picture: Array, figure: Figure) -> None:
    axes = panel_axes(figure, title)
    figure.set_figheight(min(PANEL_INCHES[0] * len(picture) / picture.shape[1], 4.5) + 0.3)
    axes.imshow(picture, interpolation="nearest" if picture.shape[1] < 300 else "antialiased")
    axes.set_axis_off()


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
            axes.set_title(title, fontsize=12 if len(row) < 4 else 9)
            axes.set_axis_off()


def scatter_panels(
    points: Array, panels: Sequence[Panel], axis_names: Sequence[str], names: Sequence[str] = ()
) -> list[Drawing]:
    """The same points in several states, within the same limits, and with their `names` if any."""
    extent = np.vstack([points, *(centers for *_, centers in panels if centers is not None)])

    def draw(title: str, labels: Array | None, centers: Array | None, figure: Figure) -> None:
        axes = panel_axes(figure, title, points.shape[1])
        axes.scatter(*np.array([extent.min(axis=0), extent.max(axis=0)]).T, s=0)
        scatter(axes, points, labels, centers, axis_names, shrink=1.3 if len(points) > 30 else 1)
        for name, point in zip(names, points, strict=False):
            axes.text(*point, f"  {shortened(name, 14)}", fontsize=8, va="bottom")

    return [partial(draw, *panel) for panel in panels]
