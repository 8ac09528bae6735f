"""Market segments from income and spending score."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import quantize
from quantize._typing import Array
from quantize.cluster.models.saved import SavedModel
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.result import Clustering
from quantize.cluster.selection.sweep import Sweep
from quantize.labs import sections
from quantize.labs.choices import Choices
from quantize.labs.outcome import DECIMALS, Outcome, has_emptied
from quantize.labs.rows import GeneratedRows, Rows, by_name, without_flags
from quantize.labs.script import PRINT_SIZES, script_of
from quantize.report.charts import clusters_figure
from quantize.report.page import Report
from quantize.report.tables import add_clusters, add_scores
from quantize.report.words import Words
from quantize.table.io.columns import Columns
from quantize.table.result import TableClustering

K, SEED, ELBOW_KS = 5, 11, range(1, 11)  # These are the assignment's.
# One start of k-means++ finds the best result about half the time.
STARTS = 20
INCOME, SPENDING = "income|收入", "spending|消费|支出"
GROUPS = [[26, 20], [26, 80], [55, 50], [55, 50], [88, 17], [87, 82]]  # of the generated customers
IMPORTS = "from quantize.cluster.selection.sweep import score_labelings"
ENDING = f"""{PRINT_SIZES}
print("error", round(last.sse, 8))
scores = score_labelings(points, None, result.model.metric, [len(start)], [last.sse], [last.labels])
print("silhouette", round(scores.silhouette[0], 6))"""


def run(choices: Choices) -> Outcome:
    rows, k, rules = load(choices), choices.k_or(K), choices.rules()
    rng = np.random.default_rng(choices.seed_or(SEED))
    count = choices.restarts_or(STARTS)
    starts = [choices.start(rows.points, k, "k-means++", rng) for _ in range(count)]
    cluster = partial(quantize.kmeans, rows.points, k, **rules)
    runs = (cluster(init=start) for start in starts)
    ranks = [(has_emptied(run), _error(run)) for run in runs]
    start = starts[ranks.index(min(ranks))]
    result = cluster(init=start)
    segments = _segments(rows, result)
    own = segments.own_scores()
    assert own
    elbow = quantize.sweep(rows.points, ELBOW_KS, metric=choices.metric, seed=choices.seed_or(SEED))

    report = _introduction(choices, rows, rules, k, count)
    _add_results(report, segments, start, result, elbow, own)
    errors = [error for _, error in ranks]
    sections.add_analysis(report, result, _findings(report.words, segments, elbow, own, errors))
    sections.add_source(report, script_of(choices, start, rules, ENDING, IMPORTS))
    results = {
        "sizes": segments.sizes.tolist(),
        "error": round(own.sse[0], DECIMALS),
        "silhouette": None if np.isnan(own.silhouette[0]) else round(own.silhouette[0], 6),
    }
    return Outcome.of(report, start, result, results, rows.notes)


def load(choices: Choices) -> Rows:
    return Rows.load(choices, partial(_generate, choices.words), _income_and_spending, range(2, 4))


def _generate(words: Words) -> GeneratedRows:
    rng = np.random.default_rng(0)
    means = np.take(GROUPS, rng.integers(len(GROUPS), size=200), axis=0)
    people = rng.normal(means, 7).round().clip(1).astype(int).tolist()
    numbered = ([number, *row] for number, row in enumerate(people, 1))
    return [["id", *words.each("income", "spending score")], *numbered]


def _income_and_spending(table: Columns, measurements: list[int]) -> list[int]:
    """By name, or else the last two."""
    backwards = without_flags(table, measurements, 2)[::-1]
    return sorted(by_name(table, [INCOME, SPENDING], backwards, backwards))


def _error(run: Clustering) -> float:
    """The error of the last assignment, which is the run's own once it has converged."""
    return run.sse if run.stop_reason == "converged" else run.history[-1].sse


def _segments(rows: Rows, result: Clustering) -> TableClustering:
    """The table by the last assignment, which the centres of the last pass belong to."""
    values, last = rows.values, result.history[-1]
    scaling = Scaling.fitted("none", values.numbers, values.names)
    model = SavedModel("table", values.names, scaling, result.model)
    return TableClustering(values, last.labels, model, replace(result, sse=last.sse), None, ())


def _introduction(
    choices: Choices, rows: Rows, rules: dict[str, Any], k: int, count: int
) -> Report:
    words, seed = choices.words, choices.seed_or(SEED)
    report = sections.new_report(choices, words("Customer segments"), len(rows.points), rows.notes)
    names = words.listed(rows.names())
    steps = [
        words("Each customer is a point of {names}, and k is {k}.", names=names, k=k),
        sections.describe_start(choices, "k-means++"),
    ]
    if count > 1:
        steps.append(
            words(
                "The best of {count} starts is kept, with the seed {seed}.", count=count, seed=seed
            )
        )
    sections.add_approach(report, choices, rules, *steps)
    return report


def _add_results(
    report: Report,
    segments: TableClustering,
    start: Array,
    result: Clustering,
    elbow: Sweep,
    own: Sweep,
) -> None:
    words, sheet = report.words, segments.values.table.sheet
    legend = [f"{each['cluster']}: {words.marks(each['marks'])}" for each in segments.clusters()]
    report.plot(
        partial(clusters_figure, view=segments.view(), legend=legend),
        words("The clusters, with their centres in black"),
    )
    add_clusters(report, segments)
    add_scores(report, elbow, own, with_dendrogram=False)
    sections.add_passes(report, start, result, segments.columns)
    customers = zip(sheet.rows(), segments.labels.tolist(), strict=True)
    labelled = [[*row, label + 1 or None] for row, label in customers]
    report.table(
        [[*sheet.header, words("Cluster")], *labelled], words("The table with its clusters")
    )


def _findings(
    words: Words, segments: TableClustering, elbow: Sweep, own: Sweep, errors: list[float]
) -> list[str]:
    findings = [
        words(
            "The error is {sse:.8f} and the silhouette is {silhouette:.6f}.",
            sse=own.sse[0],
            silhouette=own.silhouette[0],
        )
    ]
    if len(errors) > 1:
        same = int(np.isclose(errors, own.sse[0], rtol=1e-9).sum())
        findings.append(
            words("{same} of the {count} starts reach that error.", same=same, count=len(errors))
        )
    if elbow.elbow:
        findings.append(
            words(
                "The error curve bends most at k = {elbow}, and the scores suggest k = {k}.",
                elbow=elbow.elbow,
                k=elbow.suggested,
            )
        )
    return findings + [
        words(
            "Segment {cluster} has {size} customers ({share:.0%}): {name}.",
            name=words.marks(each["marks"]),
            **each,
        )
        for each in segments.clusters()
        if each["size"]
    ]
