"""A lab's report, in the seven parts that courses ask for, and what the lab prints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from quantize.labs.checking import check
from quantize.labs.experiment import DECIMALS, Experiment
from quantize.labs.outcome import Outcome
from quantize.labs.rows import is_typed
from quantize.labs.writing import analysis, method, programs, results
from quantize.report.agreement import confusion_rows
from quantize.report.page import Report
from quantize.report.plotting import Drawing
from quantize.report.tables import add_agreement

LANGUAGE_NAMES = {"python": "Python", "matlab": "MATLAB", "c": "C"}


@dataclass(frozen=True)
class Account:
    """What is a lab's own in its report."""

    title: str
    aim: str
    steps: tuple[str, str, str]  # reading the data, starting, and showing the result
    add_results: Callable[[Report], object]
    findings: Sequence[str]
    conclusion: str
    figures: dict[str, Any] = field(default_factory=dict)
    listing: Sequence[str] = ()  # lines to print after the figures
    drawing: Drawing | None = None  # of the result, unless it is a scatter plot
    principle: Sequence[tuple[str, str]] = ()  # further sentences, each with its formula


def outcome_of(experiment: Experiment[Any], account: Account) -> Outcome:
    setup, last = experiment.setup, experiment.last
    choices, words = setup.choices, setup.choices.words
    verdict = None if choices.check is None else check(experiment, choices.check)
    checked = [words.note(verdict.message)] if verdict else []
    report, scores = _report(experiment, account, checked)

    start = experiment.start.tolist()
    passes = [np.round(step.centers, DECIMALS).tolist() for step in experiment.run.history]
    totals = {"sizes": setup.sizes(last), "sse": round(last.sse, DECIMALS), **account.figures}
    lines = [
        words("start {centers}", centers=start),
        *(words("pass {number} {centers}", number=n, centers=c) for n, c in enumerate(passes, 1)),
        *(f"{words(name)} {value}" for name, value in totals.items()),
        *account.listing,
    ]
    figures = {"start": start, "passes": passes, **totals}
    if experiment.agreement:
        figures["agreement"] = experiment.agreement.to_dict()
        _, *rows = confusion_rows(figures["agreement"], words)
        lines += [
            words("class {name} by cluster {counts}", name=row[0], counts=row[1:]) for row in rows
        ]
    if verdict:
        figures["check"] = {
            "agrees": verdict.agrees,
            "cause": verdict.cause or None,
            "message": checked[0],
        }
    notes = [words.note(note) for note in setup.data.notes]
    drawing = account.drawing or results.result_drawing(experiment)
    return Outcome(report, [*lines, *scores, *checked], figures, notes, drawing)


def _report(
    experiment: Experiment[Any], account: Account, checked: list[str]
) -> tuple[Report, list[str]]:
    """With its sentence on the known classes, if there are any."""
    setup = experiment.setup
    words = setup.choices.words
    report = Report(account.title, words, _describe_data(experiment))

    report.heading(words("1. Aim"))
    report.points([words("To learn how k-means works, and to write it as a program."), account.aim])

    report.heading(words("2. Principle"))
    method.add_principle(report, experiment)
    for sentence, formula in account.principle:
        report.text(sentence)
        report.formula(formula)

    report.heading(words("3. Steps"))
    report.steps(method.steps_of(experiment, *account.steps))
    if setup.choices.data is not None and setup.data.notes:
        report.text(words.joined(words("On the data:"), *map(words.note, setup.data.notes)))

    report.heading(words("4. Results"))
    account.add_results(report)
    scores = [add_agreement(report, experiment.agreement)] if experiment.agreement else []

    report.heading(words("5. Analysis"))
    report.points([*analysis.describe_run(experiment), *account.findings, *scores, *checked])

    report.heading(words("6. Summary"))
    report.text(words.joined(analysis.summary_of(experiment), account.conclusion))

    report.heading(words("7. Source code"))
    _add_source(report, experiment)
    return report, scores


def _describe_data(experiment: Experiment[Any]) -> str:
    choices, count = experiment.setup.choices, len(experiment.setup.points)
    words = choices.words
    if choices.path and not is_typed(choices.data):
        return words("Data: {name}, {count:,} points.", name=Path(choices.path).name, count=count)
    if choices.data is not None:
        return words("Data: {count:,} given points.", count=count)
    if choices.name != "image":
        return words(
            "Data: {count:,} generated points. They are not real measurements.", count=count
        )
    return words(
        "Data: the sample scene, Landsat 7 over Olinda, Brazil (bands {bands}), {count:,} pixels.",
        bands=words.listed(experiment.setup.data.names if choices.bands else (5, 4, 3)),
        count=count,
    )


def _add_source(report: Report, experiment: Experiment[Any]) -> None:
    language, columns = experiment.setup.choices.source, results.plotted_columns(experiment)
    report.text(
        report.words(
            "This {language} program, {name}, reads the points from data.txt and the starting "
            "centres from starts.txt, and prints the centres of every pass.",
            language=LANGUAGE_NAMES[language],
            name=programs.FILE_NAMES[language],
        )
    )
    report.code(programs.program(experiment, language, columns))
    report.attachments |= programs.program_files(experiment, columns)
