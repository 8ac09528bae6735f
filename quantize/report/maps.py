"""The reports of the verbs on scenes."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from quantize.raster.assessing.result import Assessment
from quantize.raster.changes.result import Change
from quantize.raster.classifying.result import Classification
from quantize.raster.maps.class_map import ClassMap
from quantize.raster.maps.provenance import Provenance
from quantize.report.blocks import Swatch
from quantize.report.charts import MOST_IN_LEGEND, picture_grid, sweep_figure
from quantize.report.page import Report
from quantize.report.words import Words
from quantize.support.estimates import estimate_rows

MOST_BAND_NAMES, MOST_NUMBERED_CELLS = 16, 15


def classification_report(name: str, result: Classification, words: Words) -> Report:
    report = Report(
        words("Class map"), words, f"{name}: {result.grid.width} × {result.grid.height}"
    )
    report.plot(
        partial(_maps, result, [words("Scene")], words),
        words("The scene and its classes"),
    )
    add_areas(report, result.classes(), result.legend.is_named)
    report.heading(words("Spectral signatures"))
    report.plot(
        partial(_signatures, result, words),
        words("Each class's mean, shaded to one standard deviation"),
    )
    rows = result.means[result.legend.used].tolist()
    means = [[name, *row] for name, row in zip(_names(result, words), rows, strict=True)]
    report.table([[words("Class"), *result.bands], *means], words("Band means"))
    if result.sweep:
        report.heading(words("Choosing k"))
        report.plot(
            partial(sweep_figure, sweep=result.sweep, words=words), words("Scores for each k")
        )
    add_provenance(report, result.provenance)
    report.notes(result.notes)
    return report


def tiles_report(
    records: Sequence[dict[str, Any]],
    classes: list[dict[str, Any]],
    is_named: bool,
    provenance: Provenance,
    words: Words,
) -> Report:
    report = Report(words("Class map"), words, words("Tiles: {count:,}", count=len(records)))
    add_areas(report, classes, is_named)
    rows = [
        [record["input"], words(record["status"]), record.get("error", "")] for record in records
    ]
    report.table([words.each("File", "Result", "Remark"), *rows], words("Files"))
    add_provenance(report, provenance)
    return report


def change_report(names: Sequence[str], result: Change, words: Words) -> Report:
    report = Report(words("Change map"), words, " → ".join(names))
    dates = words.each("First date", "Second date")
    report.plot(partial(_maps, result, dates, words), words("The two dates and what changed"))
    facts = {
        "method": result.method,
        "threshold": result.threshold,
        "share": result.classes()[1]["share"],
    }
    report.text(
        words(
            "By the method {method}, with the threshold {threshold:.4g}, "
            "{share:.1%} of the area changed.",
            **facts,
        )
    )
    add_areas(
        report, [row | {"name": words(row["name"])} for row in result.classes()], is_named=True
    )
    if result.from_to:
        rows = [
            [words("Class {number}", number=n), *row[1:]]
            for n, row in enumerate(result.from_to.rows()[1:], 1)
        ]
        unit = words("Pixels" if result.from_to.hectares is None else "Hectares")
        report.table(
            [[unit, *(row[0] for row in rows)], *rows],
            words("From the class in each row to the class in each column"),
        )
        means = [[row[0], *own] for row, own in zip(rows, result.from_to.means, strict=True)]
        report.table([[words("Class"), *result.from_to.bands], *means], words("Band means"))
    add_provenance(report, result.provenance)
    report.notes(result.notes)
    return report


def assessment_report(names: Sequence[str], result: Assessment, words: Words) -> Report:
    report = Report(words("Accuracy"), words, " / ".join(names))
    figures = {"overall": result.overall, "kappa": result.kappa, "count": int(result.matrix.sum())}
    report.text(
        words(
            "Overall accuracy is {overall:.2%} and kappa is {kappa:.4f}, on {count:,} samples.",
            **figures,
        )
    )
    if other := result.one_to_one:
        report.text(
            words(
                "Matched one to one, it is {overall:.2%} and kappa is {kappa:.4f}.",
                overall=other.overall,
                kappa=other.kappa,
            )
        )
    if result.areas:
        margin = result.overall_margin
        report.text(words("The 95% interval of overall accuracy is ± {margin:.2%}.", margin=margin))
        header = words.each(
            "Class", "Mapped hectares", "Corrected hectares", "Share", "User's", "Producer's"
        )
        report.table(
            [header, *estimate_rows(result.to_dict())],
            words("Areas and accuracy, with 95% intervals ({design})", design=words(result.design)),
        )
    report.plot(
        partial(_confusion, result, words),
        words("The confusion matrix, shaded by the share of each row"),
    )
    header, *rows = result.rows()
    header = [words("Reference"), *header[1:-3], *words.each("Producer's", "User's"), "F1"]
    report.table([header, *rows], words("Counts and accuracy by class"))
    matches = [[value, name] for value, name in result.matches.items()]
    report.table(
        [words.each("Cluster", "Class"), *matches],
        words("Matching: {matching}", matching=words(result.matching)),
    )
    add_provenance(report, result.provenance)
    report.notes(result.notes)
    return report


def add_provenance(report: Report, provenance: Provenance | None) -> None:
    """The inputs, settings and bands, from which the result can be made again."""
    if not provenance:
        return
    words, scenes = report.words, provenance.get("scenes", [])
    report.heading(words("How it was made"))
    rows = [
        [words("Program"), f"quantize {provenance['version']}, {provenance['function']}"],
        *([words("Input"), _listed(each)] for each in provenance["inputs"]),
        *([words("Product"), name] for scene in scenes for name in scene["products"]),
        *([words("Left out"), _listed(s["left_out"])] for s in scenes if s["left_out"]),
        *([name, _listed(value)] for name, value in provenance["settings"].items()),
    ]
    report.table([words.each("Setting", "Value"), *rows], words("Inputs and settings"))
    bands = [
        [f"{band['name']}: {term['name']}" if term is not band else band["name"], term["file"]]
        + [f"{term[key]:.6g}" for key in ("number", "scale", "offset")]
        for scene in scenes
        for band in scene["bands"]
        for term in band.get("of", [band])
    ]
    if bands:
        header = words.each("Band", "File", "Band in the file", "Scale", "Offset")
        report.table([header, *bands], words("The bands that were used"))


def _listed(value: Any) -> str:
    return (
        ", ".join(value)
        if isinstance(value, list) and all(isinstance(v, str) for v in value)
        else str(value)
    )


def add_areas(report: Report, classes: list[dict[str, Any]], is_named: bool) -> None:
    words = report.words
    names = (
        row["name"] if is_named else words("Class {number}", number=row["class"]) for row in classes
    )
    rows = [
        [
            Swatch(row["color"], name),
            row["pixels"],
            f"{row['share']:.1%}",
            row["hectares"] and f"{row['hectares']:,.2f}",
        ]
        for name, row in zip(names, classes, strict=True)
    ]
    report.table(
        [words.each("Class", "Pixels", "Share", "Hectares"), *rows], words("The area of each class")
    )


def _names(result: ClassMap, words: Words) -> list[str]:
    if isinstance(result, Change):
        return words.each(*result.legend.names)
    numbered = (words("Class {number}", number=n + 1) for n in range(len(result.pixels)))
    return list(filter(None, result.legend.names) if result.legend.is_named else numbered)


def _maps(result: ClassMap, names: list[str], words: Words, figure: Figure) -> None:
    scenes = [(name, each.picture()) for name, each in zip(names, result.quicklooks, strict=True)]
    picture_grid(figure, [[*scenes, (words("Result"), result.thumbnail())]], extra_height=0.6)
    if len(result.legend.used) <= MOST_IN_LEGEND:
        patches = [Patch(facecolor=row["color"], edgecolor="#888888") for row in result.classes()]
        figure.legend(patches, _names(result, words), loc="outside lower center", ncols=6)


def _signatures(result: Classification, words: Words, figure: Figure) -> None:
    figure.set_size_inches(8, 4)
    axes = figure.add_subplot()
    places = np.arange(len(result.bands))
    lines = []
    for at in result.legend.used:
        color, means, spreads = result.legend.colors[at], result.means[at], result.spreads[at]
        lines += axes.plot(
            places, means, color=color, marker="o" if len(places) <= MOST_BAND_NAMES else ""
        )
        axes.fill_between(
            places, means - spreads, means + spreads, color=color, alpha=0.12, linewidth=0
        )
    step = -(-len(places) // MOST_BAND_NAMES)
    axes.set_xticks(
        places[::step], result.bands[::step], rotation=30 * (max(map(len, result.bands)) > 7)
    )
    if len(lines) <= MOST_IN_LEGEND:
        figure.legend(lines, _names(result, words), loc="outside right upper")


def _confusion(result: Assessment, words: Words, figure: Figure) -> None:
    counts = result.matrix if result.matrix[:, -1].any() else result.matrix[:, :-1]
    side = min(7.5, 2.4 + 0.55 * len(counts))
    figure.set_size_inches(side + 0.6, side)
    axes = figure.add_subplot()
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set(xlabel=words("Map"), ylabel=words("Reference"))
    if len(counts) <= MOST_NUMBERED_CELLS:
        names = [*result.classes, words("unmatched")][: counts.shape[1]]
        axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
        axes.set_yticks(range(len(counts)), result.classes)
        for (row, column), count in np.ndenumerate(counts):
            ink = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=ink, fontsize=8)
