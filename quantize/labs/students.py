"""Height and weight into two groups: the best of 100 random starts, replayed."""

from functools import partial

import numpy as np

from quantize.errors import InputError
from quantize.labs.choices import Choices
from quantize.labs.experiment import DECIMALS, Experiment, Setup, mean_distances
from quantize.labs.outcome import Outcome
from quantize.labs.rows import GeneratedRows, Rows, by_name, without_flags
from quantize.labs.writing import analysis, results
from quantize.labs.writing.method import describe_centers, describe_start
from quantize.labs.writing.report import Account, outcome_of
from quantize.report.page import Report
from quantize.report.words import Words
from quantize.table.io.columns import Columns

# These are the assignment's. Its starts are whole numbers from these ranges, less the upper ends.
LOWS, HIGHS = [[150, 40], [165, 55]], [[175, 70], [190, 100]]
K, STARTS, THRESHOLD = 2, 100, 1
HEIGHT = r"height|stature|身高|身长|^ht?\b|\bcm\b|厘米"
WEIGHT = r"weight|体重|重量|^wt?\b|\bkg\b|千克|公斤"


def run(choices: Choices) -> Outcome:
    setup, words, k = Setup(choices, load(choices)), choices.words, choices.k_or(K)
    # The threshold is in centimetres and kilograms.
    keeps_units = choices.distance.keeps_units and not setup.is_scaled
    rules = choices.rules(tol=THRESHOLD) if keeps_units else choices.rules()
    count, rng = choices.restarts_or(STARTS), np.random.default_rng(choices.seed_or())
    is_as_assigned = choices.init is None and not choices.init_rows and k == K
    starts = [
        rng.integers(LOWS, HIGHS).astype(float) if is_as_assigned else setup.start(k, "random", rng)
        for _ in range(count)
    ]
    experiment = Experiment(setup, rules, starts, mean_distances)
    if count > 1 and np.isinf(experiment.costs).all():
        raise InputError(
            "every start left a cluster empty; are the columns centimetres and kilograms?"
        )
    cost = mean_distances(setup, experiment.run)
    drawing_starts = words(
        "With k = 2, draw whole numbers as the starting centres: the first from "
        "[150, 175) × [40, 70), and the second from [165, 190) × [55, 100)."
    )
    seeding = words("The seed is {seed}.", seed=choices.seed_or())
    best = words(
        "The start is {start}, and the cost is E = {cost:.8f}.",
        start=describe_centers(experiment.own_start, words),
        cost=cost,
    )
    account = Account(
        title=words("Students by height and weight"),
        aim=words(
            "To group students by height and weight, and to choose among starts by their cost."
        ),
        steps=(
            words(
                "Read the data. Each student is a point of {names}.",
                names=words.listed(setup.data.names),
            ),
            words.joined(drawing_starts, seeding)
            if is_as_assigned
            else describe_start(experiment, "random"),
            words("Replay that run, and plot the clusters and their centres after each pass."),
        ),
        add_results=partial(_add_results, experiment, best),
        findings=[_describe_groups(experiment), *analysis.describe_starts(experiment)],
        conclusion=analysis.lesson_of(experiment),
        figures={"cost": round(cost, DECIMALS)},
    )
    return outcome_of(experiment, account)


def load(choices: Choices) -> Rows:
    generate, names = (
        partial(_generate, choices.words),
        choices.words.each("height (cm)", "weight (kg)"),
    )
    return Rows.load(choices, generate, _height_and_weight, range(2, 3), names)


def _generate(words: Words) -> GeneratedRows:
    """As many invented students as the assignment has."""
    rng = np.random.default_rng(0)
    people = np.vstack(
        [rng.normal([163, 53], [5, 5], (40, 2)), rng.normal([177, 70], [5, 8], (46, 2))]
    )
    return [words.each("height (cm)", "weight (kg)"), *rng.permutation(people).round(1).tolist()]


def _height_and_weight(table: Columns, measurements: list[int]) -> list[int]:
    """By name, or else the first two. A named column of words is an error, not passed over."""
    named = [*measurements, *range(len(table.names))]
    return by_name(table, [HEIGHT, WEIGHT], named, without_flags(table, measurements, 2))


def _add_results(experiment: Experiment[Rows], best: str, report: Report) -> None:
    report.text(best)
    results.add_each_pass(report, experiment)
    results.add_passes(report, experiment)


def _describe_groups(experiment: Experiment[Rows]) -> str:
    setup, last = experiment.setup, experiment.last
    words, means = setup.choices.words, setup.means(last)
    sentences = (
        words(
            "In cluster {number}, the mean height is {height:.1f} "
            "and the mean weight {weight:.1f}.",
            number=at + 1,
            height=means[at, 0],
            weight=means[at, 1],
        )
        for at in np.unique(last.labels)
    )
    return words.joined(*sentences)
