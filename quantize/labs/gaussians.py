"""Three clouds of points, before and after, with the first passes as panels."""

from dataclasses import replace
from functools import partial

import numpy as np

from quantize.labs.choices import Choices
from quantize.labs.experiment import Experiment, Setup
from quantize.labs.outcome import Outcome
from quantize.labs.rows import GeneratedRows, Rows, by_name
from quantize.labs.writing import analysis, results
from quantize.labs.writing.method import describe_centers, describe_point, describe_start
from quantize.labs.writing.report import Account, outcome_of
from quantize.report.charts import Panel
from quantize.report.page import Report
from quantize.table.io.columns import Columns

# These are the assignment's.
MEANS, VARIANCE, POINTS_EACH = np.array([[0, 0, 0], [4, 4, 4], [-4, 4, -4]]), 3, 50
SHOWN_PASSES = 2
AXES = "xyz"


def run(choices: Choices) -> Outcome:
    setup, words = Setup(choices, load(choices)), choices.words
    start = setup.start(choices.k_or(len(MEANS)), "random", choices.seed_or())
    experiment = Experiment(setup, choices.rules(), [start])
    reading = words(
        "Read the data. Each row is a point of {names}.", names=words.listed(setup.data.names)
    )
    drawing = words(
        "Draw 50 points from each of three normal distributions, with the means {means} "
        "and 3 times the identity as covariance.",
        means=describe_centers(MEANS[:, : choices.dimensions], words),
    )
    account = Account(
        title=words("Three Gaussian clouds"),
        aim=words(
            "To watch the steps of assigning and updating, and to see whether they find the clouds."
        ),
        steps=(
            drawing if choices.data is None else reading,
            describe_start(experiment, "random"),
            words(
                "Plot the points before and after clustering, and the first passes step by step."
            ),
        ),
        add_results=partial(_add_results, experiment),
        findings=[*_compare_with_means(experiment), *analysis.describe_starts(experiment)],
        conclusion=analysis.lesson_of(experiment),
    )
    return outcome_of(experiment, account)


def load(choices: Choices) -> Rows:
    def generate() -> GeneratedRows:
        rng = np.random.default_rng(choices.seed_or())
        return [AXES, *rng.normal(MEANS.repeat(POINTS_EACH, axis=0), VARIANCE**0.5).tolist()]

    def coordinates(table: Columns, measurements: list[int]) -> list[int]:
        patterns = [f"^{axis}$" for axis in AXES[: choices.dimensions]]
        return sorted(by_name(table, patterns, measurements, measurements))

    rows = Rows.load(choices, generate, coordinates, range(2, 4), AXES[: choices.dimensions])
    if choices.data is not None:
        return rows
    clouds = [describe_point(mean[rows.places]) for mean in MEANS.repeat(POINTS_EACH, axis=0)]
    return replace(rows, known=(choices.words("cloud"), clouds))


def _add_results(experiment: Experiment[Rows], report: Report) -> None:
    words, setup, centers = report.words, experiment.setup, experiment.start
    ends = [(words("Before clustering"), None, None), results.result_panel(experiment)]
    results.add_scatters(report, experiment, ends, words("The points before and after clustering"))
    panels: list[Panel] = [(words("Data"), None, None), results.start_panel(experiment)]
    for number, step in enumerate(experiment.run.history[:SHOWN_PASSES], 1):
        panels.append((words("Pass {number}: assign", number=number), step.labels, centers))
        centers = setup.plotted_centers(step)
        panels.append((words("Pass {number}: update", number=number), step.labels, centers))
    results.add_scatters(report, experiment, panels, words("The first passes, step by step"))
    results.add_passes(report, experiment)
    results.add_better_result(report, experiment)


def _compare_with_means(experiment: Experiment[Rows]) -> list[str]:
    setup = experiment.setup
    if setup.choices.data is not None or not experiment.agreement:
        return []
    means, centers = MEANS[:, setup.data.places], setup.means(experiment.last)
    gap = max(np.linalg.norm(means[a] - centers[b]) for a, b in experiment.agreement.pairs)
    finding = setup.choices.words(
        "The clusters' means lie within {gap:.2f} of the means that the clouds were drawn around.",
        gap=gap,
    )
    return [finding]
