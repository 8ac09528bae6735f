"""Drinks by their contents: the first k rows are the start."""

from functools import partial
from typing import Any

import numpy as np

import quantize
from quantize._typing import Array
from quantize.cluster.result import Clustering
from quantize.labs import sections
from quantize.labs.choices import Choices
from quantize.labs.outcome import Outcome, shown_centers
from quantize.labs.rows import GeneratedRows, Rows
from quantize.labs.script import script_of
from quantize.report.charts import scatter_grid
from quantize.report.page import Report
from quantize.report.words import Words
from quantize.table.io.columns import LEADING_ROWS, Columns
from quantize.table.roles import counts_upwards

CONTENTS = ("calories", "caffeine", "sodium", "price")
# The assignment fixes no k. The generated drinks are of three invented kinds.
K, KINDS = 3, [[150, 4, 15, 2.8], [10, 5, 10, 2.2], [95, 0.6, 7, 1.8]]
LISTED_MEMBERS = 30
ENDING = 'print("clusters", (last.labels + 1).tolist())'


def run(choices: Choices) -> Outcome:
    rows, k, rules = load(choices), choices.k_or(K), choices.rules()
    start = choices.start(rows.points, k, "first", choices.seed_or())
    result = quantize.kmeans(rows.points, k, init=start, **rules)
    clusters = (result.history[-1].labels + 1).tolist()
    listing = [f"id {id_} cluster {at}" for id_, at in zip(rows.ids(), clusters, strict=True)]
    report = _report(choices, rows, rules, start, result)
    return Outcome.of(report, start, result, {"clusters": clusters}, rows.notes, listing)


def load(choices: Choices) -> Rows:
    return Rows.load(choices, partial(_generate, choices.words), _contents, range(2, 100))


def _generate(words: Words) -> GeneratedRows:
    rng = np.random.default_rng(1)
    drinks = np.take(KINDS, rng.integers(3, size=16), axis=0) * rng.uniform(0.7, 1.3, (16, 4))
    numbered = ([number, *row] for number, row in enumerate(drinks.round(1).tolist(), 1))
    return [["id", *words.each(*CONTENTS)], *numbered]


def _contents(table: Columns, measurements: list[int]) -> list[int]:
    """All but the id, which stands before the four contents whatever it is called."""
    first = [row[0].strip() for row in table.sample[:LEADING_ROWS]]
    is_numbered = len(measurements) == len(CONTENTS) + 1 and counts_upwards(first)
    is_as_assigned = is_numbered or not table.sheet.has_header
    return measurements[-len(CONTENTS) :] if is_as_assigned else measurements


def _report(
    choices: Choices, rows: Rows, rules: dict[str, Any], start: Array, result: Clustering
) -> Report:
    words, points, last = choices.words, rows.points, result.history[-1]
    names, ids = rows.names(words.each(*CONTENTS)), rows.ids()
    report = sections.new_report(
        choices, words("Drinks by their contents"), len(points), rows.notes
    )
    sections.add_approach(
        report,
        choices,
        rules,
        words(
            "Each drink is a point of {names}, and k is {k}.",
            names=words.listed(names),
            k=len(start),
        ),
        sections.describe_start(choices, "first"),
    )
    widest = np.sort(np.argsort(-points.var(axis=0), kind="stable")[:2])
    centers = shown_centers(points, last, choices.distance)[:, widest]
    panels = [(words("start"), None, start[:, widest]), (words("Result"), last.labels, centers)]
    axis_names = [names[at] for at in widest]
    report.plot(
        partial(scatter_grid, points=points[:, widest], panels=panels, axis_names=axis_names),
        words("The two columns that vary most, with the centres in black"),
    )
    drinks = zip(ids, points.tolist(), last.labels.tolist(), strict=True)
    listing = [[id_, *row, label + 1] for id_, row, label in drinks]
    report.table([["id", *names, words("Cluster")], *listing], words("Each drink's cluster"))
    sections.add_passes(report, start, result, names)
    sections.add_analysis(report, result, _findings(words, points, names, ids, last.labels))
    sections.add_source(report, script_of(choices, start, rules, ENDING))
    return report


def _findings(
    words: Words, points: Array, names: list[str], ids: list[str], labels: Array
) -> list[str]:
    findings = []
    for at in np.unique(labels).tolist():
        members = np.compress(labels == at, ids).tolist()
        shown = words.listed(members[:LISTED_MEMBERS] + ["…"] * (len(members) > LISTED_MEMBERS))
        findings.append(words("Cluster {number} holds {members}.", number=at + 1, members=shown))
    if (variances := points.var(axis=0)).any():
        findings.append(
            words(
                "The columns are not scaled, and {name} holds {share:.0%} of their variance.",
                name=names[variances.argmax()],
                share=variances.max() / variances.sum(),
            )
        )
    return findings
