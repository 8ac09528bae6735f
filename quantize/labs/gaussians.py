"""Three clouds of points, before and after, with the first passes as panels."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

import quantize
from quantize.errors import require_whole
from quantize.labs import common
from quantize.labs.common import Choices, Outcome
from quantize.labs.rows import Rows
from quantize.report.charts import scatter_grid

MIDDLES, VARIANCE, POINTS_EACH = np.array([[0, 0, 0], [4, 4, 4], [-4, 4, -4]]), 3, 50
ENDING = """print("sizes", np.bincount(last.labels, minlength=len(start)).tolist())"""


def load(choices: Choices) -> Rows:
    def generate() -> list[Sequence[Any]]:
        cloud = np.random.default_rng(choices.seed or 0).normal(
            MIDDLES.repeat(POINTS_EACH, axis=0), VARIANCE**0.5
        )
        return ["xyz", *cloud.tolist()]

    return Rows.load(
        choices, generate, slice(require_whole("dimensions", choices.dimensions, 2, 3)), range(2, 4)
    )


def run(choices: Choices) -> Outcome:
    rows = load(choices)
    words = choices.words
    k = choices.clusters(3)
    rules = choices.rules()
    points = rows.points
    names = rows.names("xyz"[: len(rows.places)])
    start = choices.named_start(points, k, "random", choices.seed or 0)
    result = quantize.kmeans(points, k, init=start, **rules)
    last = result.history[-1]
    shown = partial(common.shown_centers, points, metric=choices.metric)

    report = common.new_report(choices, words("Three Gaussian clouds"), len(points))
    rows.describe(report)
    made = [
        words(
            "50 points are drawn around each of (0, 0, 0), (4, 4, 4) and (-4, 4, -4), "
            "with 3 times the identity as covariance."
        )
    ]
    split = words(
        "The points are split into {k} clusters in {count} dimensions.", k=k, count=len(names)
    )
    common.add_approach(
        report,
        choices,
        rules,
        *(made if choices.data is None else []),
        split,
        common.describe_start(choices, "random"),
    )
    grid = partial(scatter_grid, points=points, axis_names=names)
    ends = [
        (words("Before clustering"), None, None),
        (words("After clustering"), last.labels, shown(last)),
    ]
    report.plot(partial(grid, panels=ends), words("The points before and after clustering"))
    panels: list[tuple[str, Any, Any]] = [
        (words("Data"), None, None),
        (words("start"), None, start),
    ]
    centers = start
    for number, step in enumerate(result.history[:2], 1):
        panels.append((words("Pass {number}: assign", number=number), step.labels, centers))
        centers = shown(step)
        panels.append((words("Pass {number}: update", number=number), step.labels, centers))
    report.plot(partial(grid, panels=panels), words("The first passes, step by step"))
    common.add_passes(report, start, result, names)
    sizes = np.bincount(last.labels, minlength=k).tolist()
    findings = [words("The clusters have {sizes} members.", sizes=words.listed(sizes))]
    if choices.data is None:
        meetings = np.array(
            [np.bincount(part, minlength=k) for part in np.split(last.labels, len(MIDDLES))]
        )
        right = int(meetings[linear_sum_assignment(meetings, maximize=True)].sum())
        findings.append(
            words(
                "With clouds and clusters paired at best, "
                "{right} of {count} points lie in their own cloud's cluster.",
                right=right,
                count=len(points),
            )
        )
    loading = {"seed": choices.seed or 0, "dimensions": choices.dimensions, **choices.reading}
    common.add_ending(
        report,
        result,
        findings,
        common.script_of(choices, loading, common.literal_start(start), rules, ENDING),
    )
    return common.outcome(report, start, result, {"sizes": sizes}, rows.notes)
