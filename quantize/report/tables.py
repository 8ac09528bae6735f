"""The report of `cluster`."""

from functools import partial
from math import isclose
from typing import Any

from quantize.cluster.selection.sweep import Sweep
from quantize.report.agreement import confusion_rows, describe_agreement
from quantize.report.blocks import Swatch
from quantize.report.charts import clusters_figure, sweep_figure, sweep_panels
from quantize.report.page import Report
from quantize.report.plotting import Drawing, color_of
from quantize.report.words import Words
from quantize.table.agreement import Agreement
from quantize.table.result import TableClustering


def table_report(
    name: str, result: TableClustering, scores: Sweep, own: Sweep | None, words: Words
) -> Report:
    """`scores` are of the best clustering found for each k, and `own` of the result itself."""
    report = Report(
        words("Clusters of a table"),
        words,
        words("{name}: {count:,} rows", name=name, count=len(result.labels)),
    )
    if result.values.numeric_names:
        report.plot(
            clusters_drawing(result),
            words("The clusters, with their centres in black"),
        )
    add_clusters(report, result)
    if result.agreement:
        report.text(add_agreement(report, result.agreement))
    report.heading(words("Choosing k"))
    add_scores(report, scores, own)
    report.notes(result.notes)
    return report


def table_drawings(result: TableClustering, words: Words) -> list[Drawing]:
    """The clusters, and the scores if several k were tried."""
    scores = [partial(sweep_figure, sweep=result.sweep, words=words)] if result.sweep else []
    return [clusters_drawing(result), *scores]


def clusters_drawing(result: TableClustering) -> Drawing:
    legend = [f"{number} ({size:,})" for number, size in enumerate(result.sizes, 1)]
    return partial(clusters_figure, view=result.view(), legend=legend)


def add_clusters(report: Report, result: TableClustering) -> None:
    caption = report.words("Sizes, and centres in the table's own units")
    report.table(cluster_rows(result, report.words), caption)


def cluster_rows(result: TableClustering, words: Words) -> list[list[Any]]:
    rows = []
    for at, each in enumerate(result.clusters()):
        marks = [words.marks(each["marks"])] if each["size"] else []
        if each["likely_outliers"]:
            marks.append(words("tiny, so likely outliers"))
        center = [(each["center"] or {}).get(name) for name in result.columns]
        rows.append([Swatch(color_of(at), str(at + 1)), each["size"], *center, words.listed(marks)])
    header = [*words.each("Cluster", "Size"), *result.columns, words("Marked by")]
    return [header, *rows]


def add_agreement(report: Report, agreement: Agreement) -> str:
    """Add the confusion matrix, and return its scores in words."""
    values, words = agreement.to_dict(), report.words
    report.table(
        confusion_rows(values, words), words("Confusion matrix: known classes by clusters")
    )
    return describe_agreement(values, words)


def add_scores(
    report: Report, scores: Sweep, own: Sweep | None, with_dendrogram: bool = True
) -> None:
    """The scores for each k. Where the clustering shown is another, its `own` stand beside them."""
    words = report.words
    header, *rows = score_rows(scores, words)
    if own is not None:
        _, shown = score_rows(own, words)
        found = [row for row in rows if row[0] == shown[0]]
        if found and isclose(found[0][1], shown[1], rel_tol=1e-9):
            own = None
        else:
            rows = sorted([shown, *rows], key=lambda row: row[0])
            for row in found:
                row[0] = words("{k}, searched anew", k=row[0])
    caption = words("Scores for each k")
    if with_dendrogram:
        report.plot(partial(sweep_figure, sweep=scores, words=words, own=own), caption)
    else:
        report.panels(sweep_panels(scores, words, own), caption)
    report.table([header, *rows], caption)
    if own is not None:
        report.text(
            words(
                "The cross and the row for k = {k} score the clustering shown here. "
                "The other scores are of a new search for the best clustering at each k.",
                k=own.ks[0],
            )
        )
    if scores.silhouette_sample:
        report.text(
            words(
                "The silhouette is that of a sample of {count:,} points.",
                count=scores.silhouette_sample,
            )
        )


def score_rows(scores: Sweep, words: Words) -> list[list[Any]]:
    header = ["k", *words.each("Error", "Silhouette", "Calinski-Harabasz", "Davies-Bouldin")]
    columns = scores.sse, scores.silhouette, scores.calinski_harabasz, scores.davies_bouldin
    return [header, *map(list, zip(scores.ks, *columns, strict=True))]
