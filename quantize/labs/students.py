"""Height and weight into two groups: the best of 100 random starts, replayed."""

from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

import quantize
from quantize._typing import Array
from quantize.cluster.result import Clustering
from quantize.errors import InputError
from quantize.labs import sections
from quantize.labs.choices import Choices
from quantize.labs.outcome import DECIMALS, Outcome, has_emptied, shown_centers, sizes_of
from quantize.labs.rows import GeneratedRows, Rows, by_name, without_flags
from quantize.labs.script import PRINT_SIZES, script_of
from quantize.report.charts import scatter_grid
from quantize.report.page import Report
from quantize.report.words import Words
from quantize.table.io.columns import Columns

# These are the assignment's. Its starts are whole numbers from these ranges, less the upper ends.
LOWS, HIGHS = [[150, 40], [165, 55]], [[175, 70], [190, 100]]
K, STARTS, THRESHOLD = 2, 100, 1
HEIGHT = r"height|stature|身高|身长|^ht?\b|\bcm\b|厘米"
WEIGHT = r"weight|体重|重量|^wt?\b|\bkg\b|千克|公斤"
MOST_PANELS = 12
ENDING = f"""{PRINT_SIZES}
distances = cdist(points, last.centers, {{metric!r}})
print("cost", round(sum(distances[last.labels == j, j].mean() for j in set(last.labels)), 8))"""


def run(choices: Choices) -> Outcome:
    rows, k = load(choices), choices.k_or(K)
    # The threshold is in centimetres and kilograms.
    rules = choices.rules(tol=THRESHOLD) if choices.distance.keeps_units else choices.rules()
    cluster = partial(quantize.kmeans, rows.points, k, **rules)
    cost_of = partial(_cost, rows.points, metric=choices.distance.scipy_name)
    starts = _starts(choices, rows.points, k)
    runs = (cluster(init=start) for start in starts)
    costs = np.array([np.inf if has_emptied(run) else cost_of(run) for run in runs])
    if len(starts) > 1 and np.isinf(costs).all():
        raise InputError(
            "every start left a cluster empty; are the columns centimetres and kilograms?"
        )
    start = starts[costs.argmin()]
    result = cluster(init=start)
    cost = cost_of(result)
    report = _report(choices, rows, rules, start, result, cost, costs)
    results = {"sizes": sizes_of(result.history[-1]), "cost": round(cost, DECIMALS)}
    return Outcome.of(report, start, result, results, rows.notes)


def load(choices: Choices) -> Rows:
    return Rows.load(choices, partial(_generate, choices.words), _height_and_weight, range(2, 3))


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


def _starts(choices: Choices, points: Array, k: int) -> list[Array]:
    count, rng = choices.restarts_or(STARTS), np.random.default_rng(choices.seed_or())
    if choices.init is None and k == K:
        return [rng.integers(LOWS, HIGHS).astype(float) for _ in range(count)]
    return [choices.start(points, k, "random", rng) for _ in range(count)]


def _cost(points: Array, run: Clustering, metric: Any) -> float:
    """The sum over the clusters of their points' mean unsquared distance to the centre."""
    last = run.history[-1]
    distances = cdist(points, last.centers, metric)
    return float(sum(distances[last.labels == at, at].mean() for at in np.unique(last.labels)))


def _report(
    choices: Choices,
    rows: Rows,
    rules: dict[str, Any],
    start: Array,
    result: Clustering,
    cost: float,
    costs: Array,
) -> Report:
    words, points = choices.words, rows.points
    names = rows.names(words.each("height (cm)", "weight (kg)"))
    title = words("Students by height and weight")
    report = sections.new_report(choices, title, len(points), rows.notes)
    sections.add_approach(
        report,
        choices,
        rules,
        words("Each student is a point of two measurements, and k is {k}.", k=len(start)),
        words(
            "Starts tried: {count}. The first with the lowest cost is replayed. "
            "The cost adds up each cluster's mean distance to its centre.",
            count=len(costs),
        ),
    )
    shown = partial(shown_centers, points, metric=choices.distance)
    passes = [
        (words("Pass {number}", number=number), step.labels, shown(step))
        for number, step in enumerate(result.history, 1)
    ]
    panels = [(words("start"), None, start), *passes[:-1][: MOST_PANELS - 2], passes[-1]]
    report.plot(
        partial(scatter_grid, points=points, panels=panels, axis_names=names),
        words("The start and each pass, with the centres in black"),
    )
    sections.add_passes(report, start, result, names)
    sizes = words.listed(sizes_of(result.history[-1]))
    findings = [
        words(
            "The best start is {start}, with the cost {cost:.8f}.", start=start.tolist(), cost=cost
        ),
        *(_compare_starts(words, costs) if len(costs) > 1 else ()),
        words("The clusters have {sizes} members.", sizes=sizes),
    ]
    sections.add_analysis(report, result, findings)
    ending = ENDING.format(metric=choices.distance.scipy_name)
    imports = "from scipy.spatial.distance import cdist"
    sections.add_source(report, script_of(choices, start, rules, ending, imports))
    return report


def _compare_starts(words: Words, costs: Array) -> list[str]:
    valid = costs[np.isfinite(costs)]
    findings = [
        words(
            "{same} of the {count} starts reach that cost; the worst ends at {worst:.4f}.",
            same=int(np.isclose(valid, valid.min(), rtol=1e-9).sum()),
            count=len(costs),
            worst=valid.max(),
        )
    ]
    if count := len(costs) - len(valid):
        findings.append(
            words("Starts that left a cluster empty, and so could not win: {count}.", count=count)
        )
    return findings
