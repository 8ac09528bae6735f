"""The report of `cluster`."""

from functools import partial

from quantize.cluster.selection.sweep import Sweep
from quantize.report.charts import clusters_figure, sweep_figure
from quantize.report.page import Report, Swatch
from quantize.report.plotting import Drawing, color_of
from quantize.report.words import Words
from quantize.table.result import TableClustering


def table_report(name: str, result: TableClustering, scores: Sweep | None, words: Words) -> Report:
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
    if scores:
        report.heading(words("Choosing k"))
        add_scores(report, scores)
    report.notes(result.notes)
    return report


def clusters_drawing(result: TableClustering) -> Drawing:
    legend = [f"{number} ({size:,})" for number, size in enumerate(result.sizes, 1)]
    return partial(clusters_figure, view=result.view(), legend=legend)


def add_clusters(report: Report, result: TableClustering) -> None:
    words, rows = report.words, []
    for at, each in enumerate(result.clusters()):
        marks = [words.marks(each["marks"])] if each["size"] else []
        if each["likely_outliers"]:
            marks.append(words("tiny, so likely outliers"))
        center = [(each["center"] or {}).get(name) for name in result.columns]
        rows.append([Swatch(color_of(at), str(at + 1)), each["size"], *center, words.listed(marks)])
    header = [*words.each("Cluster", "Size"), *result.columns, words("Marked by")]
    report.table([header, *rows], words("Sizes, and centres in the table's own units"))


def add_scores(report: Report, scores: Sweep, with_dendrogram: bool = True) -> None:
    words = report.words
    report.plot(
        partial(sweep_figure, sweep=scores, words=words, with_dendrogram=with_dendrogram),
        words("Scores for each k"),
    )
    columns = (
        scores.ks,
        scores.sse,
        scores.silhouette,
        scores.calinski_harabasz,
        scores.davies_bouldin,
    )
    header = ["k", *words.each("Error", "Silhouette"), "Calinski-Harabasz", "Davies-Bouldin"]
    report.table([header, *zip(*columns, strict=True)], words("Scores for each k"))
    if scores.silhouette_sample:
        report.text(
            words(
                "The silhouette is that of a sample of {count:,} points.",
                count=scores.silhouette_sample,
            )
        )
