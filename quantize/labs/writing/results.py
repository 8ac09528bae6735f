"""The figures and tables that several labs show."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import member_means
from quantize.labs.experiment import DECIMALS, Experiment
from quantize.labs.rows import Rows
from quantize.report.blocks import Swatch
from quantize.report.charts import Panel, scatter_panels
from quantize.report.page import Report
from quantize.report.plotting import Drawing, color_of
from quantize.table.agreement import best_pairs, confusion

MOST_PANELS = 12
NAMED_POINTS = 20  # More names would cover one another.
LISTED_PASSES = 30
# With more columns, centres get fewer decimals, and the rows are listed without their values.
FULL_COLUMNS, FEWER_DECIMALS = 4, 4


def plotted_columns(experiment: Experiment[Any]) -> list[int]:
    """Up to three columns; of more, the two in which the clusters lie furthest apart."""
    points = experiment.setup.points
    if points.shape[1] <= 3:
        return list(range(points.shape[1]))
    setup, last = experiment.setup, experiment.last
    means = member_means(setup.distinct, setup.weights, last.labels, experiment.k)
    between = np.dot(setup.sizes(last), np.square(means - points.mean(axis=0)))
    return sorted(np.argsort(-between, kind="stable")[:2].tolist())


def scatters(experiment: Experiment[Rows], panels: Sequence[Panel]) -> list[Drawing]:
    setup, columns = experiment.setup, plotted_columns(experiment)
    names = [setup.data.names[at] for at in columns]
    if setup.is_scaled:
        names = [setup.choices.words("{name} (scaled)", name=name) for name in names]

    def placed(rows: Array) -> Array:
        """A single column lies along a line."""
        return np.pad(rows[:, columns], [(0, 0), (0, len(columns) == 1)])

    shown = [(title, labels, at if at is None else placed(at)) for title, labels, at in panels]
    ids = setup.data.ids if len(setup.points) <= NAMED_POINTS else ()
    return scatter_panels(placed(setup.points), shown, names, ids)


def add_scatters(
    report: Report, experiment: Experiment[Rows], panels: Sequence[Panel], caption: str
) -> None:
    if experiment.setup.points.shape[1] > 3:
        caption = report.words(
            "{caption}, in the two columns that part the clusters most", caption=caption
        )
    report.panels(scatters(experiment, panels), caption)


def start_panel(experiment: Experiment[Rows]) -> Panel:
    return experiment.setup.choices.words("Start"), None, experiment.start


def result_panel(experiment: Experiment[Rows]) -> Panel:
    setup, last = experiment.setup, experiment.last
    title = setup.choices.words("Result, J = {error:,.6g}", error=last.sse)
    return title, last.labels, setup.plotted_centers(last)


def add_each_pass(report: Report, experiment: Experiment[Rows]) -> None:
    words, setup = report.words, experiment.setup
    passes = [
        (words("Pass {number}", number=number), step.labels, setup.plotted_centers(step))
        for number, step in enumerate(experiment.run.history, 1)
    ]
    panels = [start_panel(experiment), *passes[:-1][: MOST_PANELS - 2], passes[-1]]
    add_scatters(
        report, experiment, panels, words("The start and each pass, with the centres in black")
    )


def add_better_result(report: Report, experiment: Experiment[Rows]) -> None:
    """Beside a local optimum, the best clustering that was found."""
    if experiment.is_trapped:
        words, best = report.words, experiment.best_found
        # Alike clusters get the same colour in both plots.
        overlaps = confusion(best.labels, experiment.last.labels, (experiment.k, experiment.k))
        labels = np.array(best_pairs(overlaps))[best.labels, 1]
        centers = member_means(experiment.setup.points, None, labels, experiment.k)
        better = (
            words("From a better start, J = {error:,.6g}", error=best.sse),
            labels,
            centers,
        )
        caption = words("The local optimum beside a better clustering")
        add_scatters(report, experiment, [result_panel(experiment), better], caption)


def add_passes(report: Report, experiment: Experiment[Any]) -> None:
    """The centres after each pass; of a long run, the first and the last."""
    words, setup = report.words, experiment.setup
    history = list(enumerate(experiment.run.history, 1))
    decimals = DECIMALS if len(setup.data.names) <= FULL_COLUMNS else FEWER_DECIMALS
    history[LISTED_PASSES - 1 : -1] = []
    stages: list[tuple[Any, Array, Sequence[int | None]]] = [
        (words("start"), experiment.start, [None] * experiment.k),
        *((number, step.centers, setup.sizes(step)) for number, step in history),
    ]
    rows = [
        [stage, at + 1, *(f"{value:.{decimals}f}" for value in center), sizes[at]]
        for stage, centers, sizes in stages
        for at, center in enumerate(centers.tolist())
    ]
    header = [*words.each("Pass", "Cluster"), *setup.data.names, words("Size")]
    report.table([header, *rows], words("The centres, pass by pass"), keys=2)


def add_centers(report: Report, experiment: Experiment[Rows]) -> None:
    words, setup, last = report.words, experiment.setup, experiment.last
    clusters = zip(setup.sizes(last), setup.own_centers(last).tolist(), strict=True)
    rows = [
        [Swatch(color_of(at), str(at + 1)), size, *(value if size else None for value in center)]
        for at, (size, center) in enumerate(clusters)
    ]
    header = [*words.each("Cluster", "Size"), *setup.data.names]
    report.table([header, *rows], words("Sizes, and centres in the table's own units"))


def add_members(report: Report, experiment: Experiment[Rows]) -> None:
    words, data = report.words, experiment.setup.data
    shown = slice(None if len(data.names) <= FULL_COLUMNS else 0)
    members = zip(
        data.ids, data.points[:, shown].tolist(), experiment.last.labels.tolist(), strict=True
    )
    rows = [[name, *values, label + 1] for name, values, label in members]
    header = [words("Point"), *data.names[shown], words("Cluster")]
    report.table([header, *rows], words("The table with its clusters"))


def result_drawing(experiment: Experiment[Rows]) -> Drawing:
    return scatters(experiment, [result_panel(experiment)])[0]
