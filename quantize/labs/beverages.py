"""Drinks by their contents: the first k rows are the start."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

import quantize
from quantize.labs import common
from quantize.labs.common import Choices, Outcome
from quantize.labs.rows import Rows
from quantize.report.charts import scatter_grid

CONTENTS = ("calories", "caffeine", "sodium", "price")
KINDS = [[150, 4, 15, 2.8], [10, 5, 10, 2.2], [95, 0.6, 7, 1.8]]
ENDING = """print("clusters", (last.labels + 1).tolist())"""


def load(choices: Choices) -> Rows:
    def generate() -> list[Sequence[Any]]:
        rng = np.random.default_rng(1)
        drinks = (
            np.take(KINDS, rng.integers(3, size=16), axis=0) * rng.uniform(0.7, 1.3, (16, 4))
        ).round(1)
        return [
            ["id", *choices.words.each(*CONTENTS)],
            *([n, *row] for n, row in enumerate(drinks.tolist(), 1)),
        ]

    return Rows.load(choices, generate, slice(None), range(2, 100), slice(-len(CONTENTS), None))


def run(choices: Choices) -> Outcome:
    rows = load(choices)
    words = choices.words
    k = choices.clusters(3)
    rules = choices.rules()
    points = rows.points
    names = rows.names(words.each(*CONTENTS))
    ids = rows.ids()
    start = choices.named_start(points, k, "first", choices.seed or 0)
    result = quantize.kmeans(points, k, init=start, **rules)
    last = result.history[-1]
    variances = points.var(axis=0)
    numbers = (last.labels + 1).tolist()

    report = common.new_report(choices, words("Drinks by their contents"), len(points))
    rows.describe(report)
    common.add_approach(
        report,
        choices,
        rules,
        words("Each drink is a point of {names}, and k is {k}.", names=words.listed(names), k=k),
        common.describe_start(choices, "first"),
    )
    widest = np.sort(np.argsort(-variances, kind="stable")[:2])
    centers = common.shown_centers(points, last, choices.metric)[:, widest]
    panels = [(words("start"), None, start[:, widest]), (words("Result"), last.labels, centers)]
    draw = partial(
        scatter_grid,
        points=points[:, widest],
        panels=panels,
        axis_names=[names[at] for at in widest],
    )
    report.plot(draw, words("The two columns that vary most, with the centres in black"))
    listing = [
        [name, *row, number]
        for name, row, number in zip(ids, points.tolist(), numbers, strict=True)
    ]
    report.table([["id", *names, words("Cluster")], *listing], words("Each drink's cluster"))
    common.add_passes(report, start, result, names)
    findings = [
        words(
            "Cluster {number} holds {members}.",
            number=at + 1,
            members=words.listed([*members[:30], "…"][: len(members)]),
        )
        for at in range(k)
        if (members := np.compress(last.labels == at, ids).tolist())
    ]
    if variances.any():
        facts = {"name": names[variances.argmax()], "share": variances.max() / variances.sum()}
        findings.append(
            words(
                "The columns are not scaled, and {name} holds {share:.0%} of their variance.",
                **facts,
            )
        )
    script = common.script_of(choices, choices.reading, common.literal_start(start), rules, ENDING)
    common.add_ending(report, result, findings, script)
    done = common.outcome(report, start, result, {"clusters": numbers}, rows.notes)
    done.lines.extend(
        f"id {name} cluster {number}" for name, number in zip(ids, numbers, strict=True)
    )
    return done
