"""Market segments from income and spending score."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

import quantize
from quantize.labs import common
from quantize.labs.common import Choices, Outcome
from quantize.labs.rows import Rows
from quantize.report.charts import clusters_figure
from quantize.report.tables import add_clusters, add_scores

K, SEED, ELBOW_KS = 5, 11, range(1, 11)
# One start of k-means++ finds the best result about half the time.
STARTS = 20
GROUPS = [[26, 20], [26, 80], [55, 50], [55, 50], [88, 17], [87, 82]]
ENDING = """print("sizes", result.sizes.tolist())
print("error", round(result.sse, 8))
scores = quantize.sweep(points, [len(start)], init=start, {rules})
print("silhouette", round(scores.silhouette[0], 6))"""


def load(choices: Choices) -> Rows:
    def generate() -> list[Sequence[Any]]:
        rng = np.random.default_rng(0)
        people = (
            rng.normal(np.take(GROUPS, rng.integers(len(GROUPS), size=200), axis=0), 7)
            .round()
            .clip(1)
        )
        header = ["id", *choices.words.each("income", "spending score")]
        return [header, *([n, *row] for n, row in enumerate(people.astype(int).tolist(), 1))]

    return Rows.load(choices, generate, slice(-2, None), range(2, 4))


def run(choices: Choices) -> Outcome:
    rows = load(choices)
    words = choices.words
    k = choices.clusters(K)
    rules = choices.rules()
    points = rows.points
    sheet = rows.values.source.sheet
    seed = SEED if choices.seed is None else choices.seed
    rng = np.random.default_rng(seed)
    count = 1 if choices.is_typed or choices.init == "first" else choices.restarts or STARTS
    starts = [choices.named_start(points, k, "k-means++", rng) for _ in range(count)]
    runs = [quantize.kmeans(points, k, init=start, **rules) for start in starts]
    best = min(range(count), key=lambda at: (common.has_emptied(runs[at]), runs[at].sse))
    columns: dict[str, Any] = {
        "columns": [at + 1 for at in rows.places],
        "decimal": choices.reading.get("decimal"),
    }
    table = quantize.cluster_table(sheet, k, scale="none", init=starts[best], **columns, **rules)
    result, clusters = runs[best], table.clusters()
    scores = quantize.sweep(points, ELBOW_KS, metric=choices.metric, seed=seed)
    silhouette = quantize.sweep(points, [k], init=starts[best], **rules).silhouette[0]

    report = common.new_report(choices, words("Customer segments"), len(points))
    rows.describe(report)
    steps = [
        words(
            "Each customer is a point of {names}, and k is {k}.",
            names=words.listed(table.columns),
            k=k,
        ),
        common.describe_start(choices, "k-means++"),
    ]
    if count > 1:
        steps.append(
            words(
                "The best of {count} starts is kept, with the seed {seed}.", count=count, seed=seed
            )
        )
    common.add_approach(report, choices, rules, *steps)
    names = [words.marks(each["marks"]) for each in clusters]
    legend = [f"{at + 1}: {name}" for at, name in enumerate(names)]
    report.plot(
        partial(clusters_figure, view=table.view(), legend=legend),
        words("The clusters, with their centres in black"),
    )
    add_clusters(report, table)
    add_scores(report, scores, with_dendrogram=False)
    common.add_passes(report, starts[best], result, table.columns)
    labelled = [
        [*row, label + 1 or None]
        for row, label in zip(sheet.rows(), table.labels.tolist(), strict=True)
    ]
    report.table(
        [[*sheet.header, words("Cluster")], *labelled], words("The table with its clusters")
    )
    findings = [
        words(
            "The error is {sse:.8f} and the silhouette is {silhouette:.6f}.",
            sse=result.sse,
            silhouette=silhouette,
        )
    ]
    if scores.elbow:
        findings.append(
            words(
                "The error curve bends most at k = {elbow}, and the scores suggest k = {k}.",
                elbow=scores.elbow,
                k=scores.suggested,
            )
        )
    if count > 1:
        same = sum(np.isclose(each.sse, result.sse, rtol=1e-9) for each in runs)
        findings.append(
            words("{same} of the {count} starts reach that error.", same=same, count=count)
        )
    findings += [
        words("Segment {cluster} has {size} customers ({share:.0%}): {name}.", name=name, **each)
        for name, each in zip(names, clusters, strict=True)
        if each["size"]
    ]
    ending = ENDING.format(rules=common.keywords(rules))
    common.add_ending(
        report,
        result,
        findings,
        common.script_of(
            choices, choices.reading, common.literal_start(starts[best]), rules, ending
        ),
    )
    figures = {
        "sizes": result.sizes.tolist(),
        "error": round(result.sse, 8),
        "silhouette": None if np.isnan(silhouette) else round(silhouette, 6),
    }
    return common.outcome(report, starts[best], result, figures, rows.notes)
