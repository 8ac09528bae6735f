"""Any table, or a textbook's exercise with each pass worked as by hand."""

from dataclasses import replace
from functools import partial

import numpy as np

from quantize._typing import Array
from quantize.labs.choices import Choices
from quantize.labs.experiment import Experiment, Setup
from quantize.labs.outcome import Outcome
from quantize.labs.rows import ANY_COUNT, GeneratedRows, Rows
from quantize.labs.writing import analysis, results
from quantize.labs.writing.method import describe_centers, describe_point, describe_start
from quantize.labs.writing.report import Account, outcome_of
from quantize.report.page import Report
from quantize.support.limits import MAX_LAB_CLUSTERS
from quantize.table.selection import LISTED_NAMES

K = 3
EXERCISE = [(1, 1), (2, 1), (1, 3), (4, 7), (5, 8), (5, 6), (8, 2), (9, 3), (9, 1)]  # invented
# Nobody works more than this by hand.
WORKED_POINTS, WORKED_CLUSTERS, WORKED_PASSES, WORKED_TERMS = 30, 8, 12, 30


def run(choices: Choices) -> Outcome:
    setup, words = Setup(choices, load(choices)), choices.words
    k = choices.k_or(_usual_k(setup.data))
    if choices.init is None and (choices.restarts or 1) > 1 and not choices.init_rows:
        setup = Setup(replace(choices, init="random"), setup.data)
    rng, count = np.random.default_rng(choices.seed_or()), choices.restarts_or(1)
    experiment = Experiment(
        setup, choices.rules(), [setup.start(k, "first", rng) for _ in range(count)]
    )
    names = words.listed(setup.data.names, LISTED_NAMES)
    is_small = len(setup.points) <= WORKED_POINTS and k <= WORKED_CLUSTERS
    members = analysis.describe_members(experiment) if is_small else []
    account = Account(
        title=words("Clustering points with k-means"),
        aim=words("To follow a run pass by pass, and to judge its result."),
        steps=(
            words("Read the data. Each row is a point of {names}.", names=names),
            describe_start(experiment, "first"),
            words("List the centres and each point's cluster, and plot them."),
        ),
        add_results=partial(_add_results, experiment, is_small),
        findings=[
            *members,
            *analysis.describe_starts(experiment),
            *analysis.describe_units(experiment),
        ],
        conclusion=analysis.lesson_of(experiment),
        figures={"clusters": (experiment.last.labels + 1).tolist()},
        listing=members,
    )
    return outcome_of(experiment, account)


def load(choices: Choices) -> Rows:
    return Rows.load(choices, _generate, lambda _table, measurements: measurements, ANY_COUNT)


def _generate() -> GeneratedRows:
    return [["name", "x", "y"], *([f"P{n}", *point] for n, point in enumerate(EXERCISE, 1))]


def _usual_k(rows: Rows) -> int:
    """As many clusters as there are known classes."""
    return min(len(set(rows.known[1]) - {None}), MAX_LAB_CLUSTERS) if rows.known else K


def _add_results(experiment: Experiment[Rows], is_small: bool, report: Report) -> None:
    centers = experiment.start
    for number, step in enumerate(experiment.run.history[: WORKED_PASSES * is_small], 1):
        _work_pass(report, experiment, number, centers)
        centers = step.centers
    if is_small:
        report.subheading(report.words("The whole run"))
    results.add_each_pass(report, experiment)
    results.add_passes(report, experiment)
    results.add_centers(report, experiment)
    results.add_members(report, experiment)
    results.add_better_result(report, experiment)


def _work_pass(report: Report, experiment: Experiment[Rows], number: int, centers: Array) -> None:
    """The distances to `centers`, the assignment, the new centres and the error."""
    words, setup, step = report.words, experiment.setup, experiment.run.history[number - 1]
    report.subheading(words("Pass {number}", number=number))
    report.text(words("The centres are {centers}.", centers=describe_centers(centers, words)))
    distances = setup.distances(experiment.run, centers)
    rows = [
        [name, *(f"{distance:.4f}" for distance in each), int(label) + 1]
        for name, each, label in zip(setup.data.ids, distances, step.labels, strict=True)
    ]
    columns = [words("To μ{number}", number=at + 1) for at in range(experiment.k)]
    report.table(
        [[words("Point"), *columns, words("Cluster")], *rows],
        words("Pass {number}: distances to the centres, and the nearest", number=number),
    )
    report.points(
        [_work_center(experiment, step.labels == at, at, c) for at, c in enumerate(step.centers)]
    )
    error = words("The error is J = {error:,.10g}.", error=step.sse)
    if step.shift:
        report.text(
            words.joined(error, words("A centre moved by up to {shift:.4g}.", shift=step.shift))
        )
    else:
        report.text(words.joined(error, words("No centre moved, so the run ends.")))


def _work_center(experiment: Experiment[Rows], is_member: Array, at: int, center: Array) -> str:
    setup = experiment.setup
    words, members = setup.choices.words, setup.points[is_member]
    if not len(members):
        return words("Cluster {number} is empty, and keeps its centre.", number=at + 1)
    value = describe_point(center)
    if (
        setup.choices.distance.center_name == "mean"
        and len(members) > 1
        and members.size <= WORKED_TERMS
    ):
        sums = (
            " + ".join(f"{term:.6g}" for term in column).replace("+ -", "− ")
            for column in members.T
        )
        value = f"({', '.join(f'({each})/{len(members)}' for each in sums)}) = {value}"
    names = ", ".join(np.compress(is_member, setup.data.ids))
    return words(
        "C{number} = {{{names}}}, so μ{number} = {value}", number=at + 1, names=names, value=value
    )
