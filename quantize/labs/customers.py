"""Market segments from income and spending score."""

from dataclasses import replace
from functools import partial

import numpy as np

import quantize
from quantize.cluster.models.saved import SavedModel
from quantize.cluster.selection.sweep import Sweep
from quantize.labs.choices import Choices
from quantize.labs.experiment import Experiment, Setup
from quantize.labs.outcome import Outcome
from quantize.labs.rows import GeneratedRows, Rows, by_name, without_flags
from quantize.labs.writing import analysis, results
from quantize.labs.writing.method import describe_start
from quantize.labs.writing.report import Account, outcome_of
from quantize.report.charts import clusters_figure
from quantize.report.page import Report
from quantize.report.plotting import Drawing
from quantize.report.tables import add_clusters, add_scores
from quantize.report.words import Words
from quantize.table.io.columns import Columns
from quantize.table.result import TableClustering

K, SEED, ELBOW_KS = 5, 11, range(1, 11)  # These are the assignment's.
# One start of k-means++ finds the best result about half the time.
STARTS = 20
INCOME, SPENDING = "income|收入", "spending|消费|支出"
GROUPS = [[26, 20], [26, 80], [55, 50], [55, 50], [88, 17], [87, 82]]  # of the generated customers
SILHOUETTE = r"s = \frac{b − a}{max(a, b)}"


def run(choices: Choices) -> Outcome:
    setup, words, seed = Setup(choices, load(choices)), choices.words, choices.seed_or(SEED)
    rng, count = np.random.default_rng(seed), choices.restarts_or(STARTS)
    starts = [setup.start(choices.k_or(K), "k-means++", rng) for _ in range(count)]
    experiment = Experiment(setup, choices.rules(), starts)
    segments = _segments(experiment)
    own = segments.own_scores()
    assert own
    elbow = quantize.sweep(setup.points, ELBOW_KS, metric=choices.metric, seed=seed)
    legend = [f"{each['cluster']}: {words.marks(each['marks'])}" for each in segments.clusters()]
    drawing = partial(clusters_figure, view=segments.view(), legend=legend)
    silhouette = words(
        "To choose k, look for the elbow of J against k, and at the mean silhouette s. "
        "For a point, a is its mean distance to its own cluster, and b to the nearest other:"
    )
    account = Account(
        title=words("Customer segments"),
        aim=words("To segment customers, to describe each segment, and to judge the choice of k."),
        principle=[(silhouette, SILHOUETTE)],
        steps=(
            words(
                "Read the data. Each customer is a point of {names}.",
                names=words.listed(setup.data.names),
            ),
            describe_start(experiment, "k-means++", SEED),
            words("Plot the segments, label the table, and score k = 1 to 10."),
        ),
        add_results=partial(_add_results, experiment, segments, drawing, elbow, own),
        findings=[*analysis.describe_starts(experiment), *_findings(words, segments, elbow, own)],
        conclusion=words.joined(
            _judge_k(words, elbow, experiment.k), analysis.lesson_of(experiment)
        ),
        figures={
            "silhouette": None if np.isnan(own.silhouette[0]) else round(own.silhouette[0], 6)
        },
        drawing=drawing,
    )
    return outcome_of(experiment, account)


def load(choices: Choices) -> Rows:
    generate, names = (
        partial(_generate, choices.words),
        choices.words.each("income", "spending score"),
    )
    return Rows.load(choices, generate, _income_and_spending, range(2, 4), names)


def _generate(words: Words) -> GeneratedRows:
    rng = np.random.default_rng(0)
    means = np.take(GROUPS, rng.integers(len(GROUPS), size=200), axis=0)
    people = rng.normal(means, 7).round().clip(1).astype(int).tolist()
    numbered = ([number, *row] for number, row in enumerate(people, 1))
    return [[*words.each("id", "income", "spending score")], *numbered]


def _income_and_spending(table: Columns, measurements: list[int]) -> list[int]:
    """By name, or else the last two."""
    backwards = without_flags(table, measurements, 2)[::-1]
    return sorted(by_name(table, [INCOME, SPENDING], backwards, backwards))


def _segments(experiment: Experiment[Rows]) -> TableClustering:
    """The table by the last assignment, which the centres of the last pass belong to."""
    setup, run, last = experiment.setup, experiment.run, experiment.last
    values = replace(setup.data.values, names=tuple(setup.data.names))
    model = SavedModel("table", values.names, setup.scaling, run.model)
    return TableClustering(values, last.labels, model, replace(run, sse=last.sse), None, ())


def _add_results(
    experiment: Experiment[Rows],
    segments: TableClustering,
    drawing: Drawing,
    elbow: Sweep,
    own: Sweep,
    report: Report,
) -> None:
    words, sheet = report.words, segments.values.table.sheet
    report.plot(drawing, words("The clusters, with their centres in black"))
    add_clusters(report, segments)
    add_scores(report, elbow, own, with_dendrogram=False)
    results.add_passes(report, experiment)
    customers = zip(sheet.rows(), segments.labels.tolist(), strict=True)
    labelled = [[*row, label + 1 or None] for row, label in customers]
    report.table(
        [[*sheet.header, words("Cluster")], *labelled], words("The table with its clusters")
    )


def _findings(words: Words, segments: TableClustering, elbow: Sweep, own: Sweep) -> list[str]:
    findings = [
        words(
            "Segment {cluster} has {size} customers ({share:.0%}): {name}.",
            name=words.marks(each["marks"]),
            **each,
        )
        for each in segments.clusters()
        if each["size"]
    ]
    if not np.isnan(own.silhouette[0]):
        findings.append(words("The silhouette is {silhouette:.6f}.", silhouette=own.silhouette[0]))
    if elbow.elbow:
        findings.append(
            words(
                "The error curve bends most at k = {elbow}, and the scores suggest k = {k}.",
                elbow=elbow.elbow,
                k=elbow.suggested,
            )
        )
    return findings


def _judge_k(words: Words, elbow: Sweep, k: int) -> str:
    if elbow.suggested == k:
        return words("The scores bear out the choice of k = {k}.", k=k)
    return words("The scores favour k = {best} over k = {k}.", best=elbow.suggested, k=k)
