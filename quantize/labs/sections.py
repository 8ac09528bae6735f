"""The parts that every lab's report has."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from quantize._typing import Array
from quantize.cluster.result import Clustering
from quantize.labs.choices import Choices
from quantize.labs.outcome import DECIMALS, has_emptied, sizes_of
from quantize.report.page import Report
from quantize.support.choices import LabStart


def new_report(choices: Choices, title: str, count: int, notes: Sequence[str] = ()) -> Report:
    """With a line on the data, and the notes on how it was read."""
    words = choices.words
    if choices.data is not None:
        lead = words("Data: {name}, {count:,} points.", name=Path(choices.data).name, count=count)
    elif choices.name == "image":
        lead = words(
            "Data: the sample scene, Landsat 7 over Olinda, Brazil (bands 5, 4 and 3), "
            "{count:,} pixels.",
            count=count,
        )
    else:
        lead = words(
            "Data: {count:,} generated points. They are not real measurements.", count=count
        )
    report = Report(title, words, lead)
    report.points([words.note(note) for note in notes])
    return report


def add_approach(report: Report, choices: Choices, rules: dict[str, Any], *steps: str) -> None:
    words, stops = report.words, []
    if "tol" in rules:
        stops.append(words("no centre moves further than {tol:g}", tol=rules["tol"]))
    if "max_iter" in rules:
        stops.append(words("{count} passes are done", count=rules["max_iter"]))
    report.heading(words("Approach"))
    report.points(
        [
            *steps,
            words(
                "In each pass, every point goes to its nearest centre by {metric} distance on "
                "unscaled values, the lowest on a tie. Then each centre moves to the "
                "{center} of its points.",
                metric=words(choices.metric.capitalize()),
                center=words(choices.distance.center_name),
            ),
            words(
                "The run stops when {rule}.",
                rule=words(" or ").join(stops or [words("nothing changes")]),
            ),
        ]
    )
    report.heading(words("Figures and tables"))


def describe_start(choices: Choices, usual: LabStart) -> str:
    words = choices.words
    if choices.has_typed_start:
        return words("The starting centres were typed in.")
    return {
        "first": words("The first k rows are the starting centres."),
        "random": words("The starting centres are points drawn at random."),
        "k-means++": words("The starting centres are chosen by k-means++."),
    }[choices.init or usual]


def add_passes(
    report: Report,
    start: Array,
    run: Clustering,
    names: Sequence[str],
    weights: Array | None = None,
) -> None:
    """The centres after each pass."""
    words = report.words
    stages: list[tuple[Any, Array, Sequence[int | None]]] = [
        (words("start"), start, [None] * len(start)),
        *((n, step.centers, sizes_of(step, weights)) for n, step in enumerate(run.history, 1)),
    ]
    rows = [
        [stage, at + 1, *(f"{value:.{DECIMALS}f}" for value in center), sizes[at]]
        for stage, centers, sizes in stages
        for at, center in enumerate(centers.tolist())
    ]
    report.table(
        [[*words.each("Pass", "Cluster"), *names, words("Size")], *rows],
        words("The centres, pass by pass"),
    )


def add_analysis(report: Report, run: Clustering, findings: Sequence[str]) -> None:
    """How the run ended, and then the lab's own findings."""
    words, first, last = report.words, run.history[0], run.history[-1]
    facts = {
        "count": run.n_iter,
        "reason": words.stop_reason(run.stop_reason),
        "first": first.sse,
        "last": last.sse,
    }
    general = [
        words(
            "The run ended after pass {count} because {reason}. "
            "Its error went from {first:.8g} after the first pass to {last:.8g}.",
            **facts,
        )
    ]
    if has_emptied(run):
        general.append(words("A cluster had no points in at least one pass, and kept its centre."))
    report.heading(words("Analysis"))
    report.points([*general, *findings])


def add_source(report: Report, script: str) -> None:
    report.heading(report.words("Source code"))
    report.code(script)
