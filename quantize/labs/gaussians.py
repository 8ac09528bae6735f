"""Three clouds of points, before and after, with the first passes as panels."""

from functools import partial
from typing import Any

import numpy as np

import quantize
from quantize._typing import Array
from quantize.cluster.result import Clustering
from quantize.labs import sections
from quantize.labs.choices import Choices
from quantize.labs.outcome import Outcome, count_agreeing, shown_centers, sizes_of
from quantize.labs.rows import GeneratedRows, Rows, by_name
from quantize.labs.script import PRINT_SIZES, script_of
from quantize.report.charts import Panel, scatter_grid
from quantize.report.page import Report
from quantize.table.io.columns import Columns

# These are the assignment's.
MEANS, VARIANCE, POINTS_EACH = np.array([[0, 0, 0], [4, 4, 4], [-4, 4, -4]]), 3, 50
SHOWN_PASSES = 2
AXES = "xyz"


def run(choices: Choices) -> Outcome:
    rows, k, rules = load(choices), choices.k_or(len(MEANS)), choices.rules()
    start = choices.start(rows.points, k, "random", choices.seed_or())
    result = quantize.kmeans(rows.points, k, init=start, **rules)
    report = _report(choices, rows, rules, start, result)
    return Outcome.of(report, start, result, {"sizes": sizes_of(result.history[-1])}, rows.notes)


def load(choices: Choices) -> Rows:
    def generate() -> GeneratedRows:
        rng = np.random.default_rng(choices.seed_or())
        return [AXES, *rng.normal(MEANS.repeat(POINTS_EACH, axis=0), VARIANCE**0.5).tolist()]

    def coordinates(table: Columns, measurements: list[int]) -> list[int]:
        patterns = [f"^{axis}$" for axis in AXES[: choices.dimensions]]
        return sorted(by_name(table, patterns, measurements, measurements))

    return Rows.load(choices, generate, coordinates, range(2, 4))


def _report(
    choices: Choices, rows: Rows, rules: dict[str, Any], start: Array, result: Clustering
) -> Report:
    words, points, last = choices.words, rows.points, result.history[-1]
    names = rows.names(AXES[: len(rows.places)])
    report = sections.new_report(choices, words("Three Gaussian clouds"), len(points), rows.notes)
    made = words(
        "50 points are drawn around each of (0, 0, 0), (4, 4, 4) and (-4, 4, -4), "
        "with 3 times the identity as covariance."
    )
    split = words(
        "The points are split into {k} clusters in {count} dimensions.",
        k=len(start),
        count=len(names),
    )
    steps = [made, split] if choices.data is None else [split]
    sections.add_approach(
        report, choices, rules, *steps, sections.describe_start(choices, "random")
    )
    grid = partial(scatter_grid, points=points, axis_names=names)
    ends = [
        (words("Before clustering"), None, None),
        (words("After clustering"), last.labels, shown_centers(points, last, choices.distance)),
    ]
    report.plot(partial(grid, panels=ends), words("The points before and after clustering"))
    panels = _first_passes(choices, points, start, result)
    report.plot(partial(grid, panels=panels), words("The first passes, step by step"))
    sections.add_passes(report, start, result, names)
    findings = [words("The clusters have {sizes} members.", sizes=words.listed(sizes_of(last)))]
    if choices.data is None:
        findings.append(
            words(
                "With clouds and clusters paired at best, "
                "{right} of {count} points lie in their own cloud's cluster.",
                right=count_agreeing(np.arange(len(MEANS)).repeat(POINTS_EACH), last.labels),
                count=len(points),
            )
        )
    sections.add_analysis(report, result, findings)
    loading: dict[str, Any] = {"seed": choices.seed_or(), "dimensions": choices.dimensions}
    sections.add_source(report, script_of(choices, start, rules, PRINT_SIZES, **loading))
    return report


def _first_passes(choices: Choices, points: Array, start: Array, result: Clustering) -> list[Panel]:
    words, centers = choices.words, start
    panels: list[Panel] = [(words("Data"), None, None), (words("start"), None, start)]
    for number, step in enumerate(result.history[:SHOWN_PASSES], 1):
        panels.append((words("Pass {number}: assign", number=number), step.labels, centers))
        centers = shown_centers(points, step, choices.distance)
        panels.append((words("Pass {number}: update", number=number), step.labels, centers))
    return panels
