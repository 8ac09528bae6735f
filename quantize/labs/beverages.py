"""Drinks by their contents: the first k rows are the start."""

from functools import partial

import numpy as np

from quantize.labs.choices import Choices
from quantize.labs.experiment import Experiment, Setup
from quantize.labs.outcome import Outcome
from quantize.labs.rows import ANY_COUNT, GeneratedRows, Rows
from quantize.labs.writing import analysis, results
from quantize.labs.writing.method import describe_start
from quantize.labs.writing.report import Account, outcome_of
from quantize.report.page import Report
from quantize.report.words import Words
from quantize.table.io.columns import LEADING_ROWS, Columns
from quantize.table.roles import counts_upwards

CONTENTS = ("calories", "caffeine", "sodium", "price")
# The assignment fixes no k. The generated drinks are of three invented kinds.
K, KINDS = 3, [[150, 4, 15, 2.8], [10, 5, 10, 2.2], [95, 0.6, 7, 1.8]]


def run(choices: Choices) -> Outcome:
    setup, words = Setup(choices, load(choices)), choices.words
    start = setup.start(choices.k_or(K), "first", choices.seed_or())
    experiment = Experiment(setup, choices.rules(), [start])
    clusters = (experiment.last.labels + 1).tolist()
    drinks = zip(setup.data.ids, clusters, strict=True)
    account = Account(
        title=words("Drinks by their contents"),
        aim=words(
            "To group drinks by their contents, and to see how the start affects the result."
        ),
        steps=(
            words(
                "Read the data. Each drink is a point of {names}.",
                names=words.listed(setup.data.names),
            ),
            describe_start(experiment, "first"),
            words("List each drink with its cluster."),
        ),
        add_results=partial(_add_results, experiment),
        findings=[
            *analysis.describe_members(experiment),
            *analysis.describe_starts(experiment),
            *_blame_start(experiment),
            *analysis.describe_units(experiment),
        ],
        conclusion=analysis.lesson_of(experiment),
        figures={"clusters": clusters},
        listing=[words("id {name} cluster {number}", name=name, number=at) for name, at in drinks],
    )
    return outcome_of(experiment, account)


def load(choices: Choices) -> Rows:
    generate, names = partial(_generate, choices.words), choices.words.each(*CONTENTS)
    return Rows.load(choices, generate, _contents, ANY_COUNT[1:], names)


def _generate(words: Words) -> GeneratedRows:
    rng = np.random.default_rng(1)
    drinks = np.take(KINDS, rng.integers(3, size=16), axis=0) * rng.uniform(0.7, 1.3, (16, 4))
    numbered = ([number, *row] for number, row in enumerate(drinks.round(1).tolist(), 1))
    return [[words("id"), *words.each(*CONTENTS)], *numbered]


def _contents(table: Columns, measurements: list[int]) -> list[int]:
    """All but the id, which stands before the four contents whatever it is called."""
    first = [row[0].strip() for row in table.sample[:LEADING_ROWS]]
    is_numbered = len(measurements) == len(CONTENTS) + 1 and counts_upwards(first)
    is_as_assigned = is_numbered or not table.sheet.has_header
    return measurements[-len(CONTENTS) :] if is_as_assigned else measurements


def _add_results(experiment: Experiment[Rows], report: Report) -> None:
    panels = [results.start_panel(experiment), results.result_panel(experiment)]
    results.add_scatters(report, experiment, panels, report.words("The start and the result"))
    results.add_members(report, experiment)
    results.add_passes(report, experiment)
    results.add_better_result(report, experiment)


def _blame_start(experiment: Experiment[Rows]) -> list[str]:
    """Why the run missed the better clustering, and a start that reaches it."""
    if not experiment.is_trapped:
        return []
    setup, best = experiment.setup, experiment.best_found
    words, groups = setup.choices.words, best.predict(experiment.start)
    findings = []
    if (crowd := np.bincount(groups).max()) > 1:
        findings.append(
            words(
                "The cause is the start: {count} of its centres lie in one group of the better "
                "clustering. They split that group, and other groups have to share a centre.",
                count=crowd,
            )
        )
    typical = np.sort(setup.distances(best, best.centers).argmin(axis=0))
    again = setup.cluster(setup.data.points[typical])
    if again.sse < experiment.last.sse:
        findings.append(
            words(
                "Starting from the drinks {names}, one in each group, gives J = {error:,.10g}.",
                names=words.listed(setup.data.ids[at] for at in typical),
                error=again.sse,
            )
        )
    return [words.joined(*findings)] if findings else []
