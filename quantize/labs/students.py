"""Height and weight into two groups: the best of 100 random starts, replayed."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

import quantize
from quantize._typing import Array
from quantize.cluster.result import Clustering
from quantize.labs import common
from quantize.labs.common import Choices, Outcome
from quantize.labs.rows import Rows
from quantize.report.charts import scatter_grid

# The starts are whole numbers from these ranges, without their upper ends.
LOWS, HIGHS = [[150, 40], [165, 55]], [[175, 70], [190, 100]]
STARTS, THRESHOLD, MOST_PANELS = 100, 1, 12


def load(choices: Choices) -> Rows:
    def generate() -> list[Sequence[Any]]:
        rng = np.random.default_rng(0)
        people = np.vstack(
            [rng.normal([163, 53], [5, 5], (40, 2)), rng.normal([177, 70], [5, 8], (46, 2))]
        )
        return [
            choices.words.each("height (cm)", "weight (kg)"),
            *rng.permutation(people).round(1).tolist(),
        ]

    return Rows.load(choices, generate, slice(2), range(2, 3))


def run(choices: Choices) -> Outcome:
    rows = load(choices)
    words = choices.words
    k = choices.clusters(2)
    points = rows.points
    names = rows.names(words.each("height (cm)", "weight (kg)"))
    # The threshold is in centimetres and kilograms, which only these two distances keep.
    rules = choices.rules(
        **({"tol": THRESHOLD} if choices.metric in ("euclidean", "manhattan") else {})
    )
    starts = _starts(choices, points, k)
    costs = [
        _cost(points, quantize.kmeans(points, k, init=start, **rules), choices.metric)
        for start in starts
    ]
    best = int(np.argmin(costs))
    valid = np.array([cost for cost in costs if np.isfinite(cost)])
    if not len(valid) and len(starts) > 1:
        raise quantize.InputError(
            "every start left a cluster empty; are the columns centimetres and kilograms?"
        )
    result = quantize.kmeans(points, k, init=starts[best], **rules)
    cost = _cost(points, result, choices.metric, may_be_empty=True)

    report = common.new_report(choices, words("Students by height and weight"), len(points))
    rows.describe(report)
    common.add_approach(
        report,
        choices,
        rules,
        words("Each student is a point of two measurements, and k is {k}.", k=k),
        words(
            "Starts tried: {count}. The first with the lowest cost is replayed. "
            "The cost adds up each cluster's mean distance to its centre.",
            count=len(starts),
        ),
    )
    steps = [
        (
            words("Pass {number}", number=number),
            step.labels,
            common.shown_centers(points, step, choices.metric),
        )
        for number, step in enumerate(result.history, 1)
    ]
    panels = [(words("start"), None, starts[best]), *steps[:-1][: MOST_PANELS - 2], steps[-1]]
    report.plot(
        partial(scatter_grid, points=points, panels=panels, axis_names=names),
        words("The start and each pass, with the centres in black"),
    )
    common.add_passes(report, starts[best], result, names)
    findings = [
        words(
            "The best start is {start}, with the cost {cost:.8f}.",
            start=starts[best].tolist(),
            cost=cost,
        )
    ]
    if len(starts) > 1:
        spread = {
            "count": len(starts),
            "same": int(np.isclose(valid, cost, rtol=1e-9).sum()),
            "worst": valid.max(),
        }
        findings.append(
            words(
                "{same} of the {count} starts reach that cost; the worst ends at {worst:.4f}.",
                **spread,
            )
        )
        if count := len(starts) - len(valid):
            findings.append(
                words(
                    "Starts that left a cluster empty, and so could not win: {count}.", count=count
                )
            )
    sizes = np.bincount(result.history[-1].labels, minlength=k).tolist()
    findings.append(words("The clusters have {sizes} members.", sizes=words.listed(sizes)))
    common.add_ending(report, result, findings, _script(choices, rules, starts[best]))
    return common.outcome(
        report, starts[best], result, {"sizes": sizes, "cost": round(cost, 8)}, rows.notes
    )


def _starts(choices: Choices, points: Array, k: int) -> list[Array]:
    count = 1 if choices.is_typed or choices.init == "first" else choices.restarts or STARTS
    rng = np.random.default_rng(choices.seed or 0)
    if choices.init is None and k == len(LOWS):
        return [rng.integers(LOWS, HIGHS).astype(float) for _ in range(count)]
    return [choices.named_start(points, k, "random", rng) for _ in range(count)]


def _cost(points: Array, result: Clustering, metric: str, may_be_empty: bool = False) -> float:
    if common.has_emptied(result) and not may_be_empty:
        return np.inf
    last = result.history[-1]
    distances = cdist(points, last.centers, _scipy_name(metric))
    return float(sum(distances[last.labels == at, at].mean() for at in np.unique(last.labels)))


def _scipy_name(metric: str) -> Any:
    return "cityblock" if metric == "manhattan" else metric


def _script(choices: Choices, rules: dict[str, Any], start: Array) -> str:
    ending = f"""print("sizes", np.bincount(last.labels, minlength=len(start)).tolist())
distances = cdist(points, last.centers, {_scipy_name(choices.metric)!r})
print("cost", round(sum(distances[last.labels == j, j].mean() for j in set(last.labels)), 8))"""
    script = common.script_of(choices, choices.reading, common.literal_start(start), rules, ending)
    return script.replace(
        "import labs\n", "import labs\nfrom scipy.spatial.distance import cdist\n", 1
    )
