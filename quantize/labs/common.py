"""What the labs share: the student's choices, and the parts that every report has."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

import quantize
from quantize._typing import Array
from quantize.cluster.points import PointSet, member_means
from quantize.cluster.result import Clustering, Pass
from quantize.cluster.starts import kmeans_plus_plus
from quantize.cluster.validate import checked_points
from quantize.errors import OptionError, require_choice, require_whole
from quantize.report.page import Report
from quantize.report.words import Words
from quantize.support.choices import ANGLES, LAB_METRICS, STARTS, MetricName
from quantize.support.files import PathLike
from quantize.support.limits import MAX_LAB_CLUSTERS

READING = ("columns", "encoding", "decimal", "header", "sheet")


@dataclass(frozen=True, eq=False)
class Choices:
    """What the student chose; None leaves it to the assignment."""

    name: str
    data: PathLike | None = None
    k: Sequence[int] | None = None
    init: Any = None
    metric: MetricName = "euclidean"
    max_iter: int | None = None
    tol: float | None = None
    restarts: int | None = None
    seed: int | None = None
    dimensions: int = 3
    lang: str = "en"
    reading: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, data: PathLike | None, k: Any = None, **options: Any) -> "Choices":
        reading = {key: options.pop(key) for key in READING if key in options}
        for unknown in options.keys() - {each.name for each in fields(cls)}:
            raise OptionError(f"the labs have no option {unknown}")
        require_choice("metric", options.get("metric", "euclidean"), LAB_METRICS)
        if isinstance(options.get("init"), str):
            require_choice("init", options["init"], STARTS[1:])
        elif options.get("init") is not None and k is None:
            k = len(options["init"])
        ks = (
            None
            if k is None
            else [require_whole("k", n, 1, MAX_LAB_CLUSTERS) for n in np.ravel(k).tolist()]
        )
        if ks and len(ks) > (4 if name == "image" else 1):
            raise OptionError(
                f"the lab {name} takes {'up to four values of' if name == 'image' else 'one'} k"
            )
        return cls(name, data, ks, reading=reading, **options)

    @property
    def words(self) -> Words:
        return Words(self.lang)

    @property
    def is_typed(self) -> bool:
        return not (self.init is None or isinstance(self.init, str))

    def clusters(self, otherwise: int) -> int:
        return self.k[0] if self.k else otherwise

    def rules(self, **defaults: Any) -> dict[str, Any]:
        """The options for `kmeans`. A chosen pass limit or threshold replaces the lab's."""
        chosen = {
            name: getattr(self, name)
            for name in ("max_iter", "tol")
            if getattr(self, name) is not None
        }
        metric = {"metric": self.metric} if self.metric != "euclidean" else {}
        return {**metric, **(chosen or defaults), "empty": "keep", "record": True}

    def named_start(self, points: Array, k: int, name: str, seed: Any) -> Array:
        """The start as centres, so that the report can show it and the script repeat it."""
        if len(points) < k:
            raise quantize.InputError(f"there are {len(points)} rows, too few for {k} clusters")
        if self.is_typed:
            return checked_points(self.init, "init").astype(float)
        rng = np.random.default_rng(seed)
        if (self.init or name) == "k-means++":
            return kmeans_plus_plus(PointSet(checked_points(points)), k, rng)
        return (
            points[:k]
            if (self.init or name) == "first"
            else points[rng.choice(len(points), k, replace=False)]
        )


@dataclass(frozen=True, eq=False)
class Outcome:
    report: Report
    lines: list[str]  # the centres pass by pass, and the result
    figures: dict[str, Any]  # the same as plain values
    notes: Sequence[str] = ()  # on how the table was read


def new_report(choices: Choices, title: str, count: int) -> Report:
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
    return Report(title, words, lead)


def add_approach(report: Report, choices: Choices, rules: dict[str, Any], *steps: str) -> None:
    words, stops = report.words, []
    if "tol" in rules:
        stops.append(words("no centre moves further than {tol:g}", tol=rules["tol"]))
    if "max_iter" in rules:
        stops.append(words("{count} passes are done", count=rules["max_iter"]))
    middle = "median" if choices.metric == "manhattan" else "mean"
    center = "mean direction" if choices.metric in ANGLES else middle
    report.heading(words("Approach"))
    report.points(
        [
            *steps,
            words(
                "In each pass, every point goes to its nearest centre by {metric} distance on "
                "unscaled values, the lowest on a tie. Then each centre moves to the "
                "{center} of its points.",
                metric=words(choices.metric.capitalize()),
                center=words(center),
            ),
            words(
                "The run stops when {rule}.",
                rule=words(" or ").join(stops or [words("nothing changes")]),
            ),
        ]
    )
    report.heading(words("Figures and tables"))


def describe_start(choices: Choices, usual: str) -> str:
    words = choices.words
    if choices.is_typed:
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
    stages = [
        (words("start"), start, None),
        *((n, step.centers, step) for n, step in enumerate(run.history, 1)),
    ]
    rows = [
        [
            stage,
            at + 1,
            *(f"{value:.8f}" for value in center),
            None if step is None else int(np.bincount(step.labels, weights, len(centers))[at]),
        ]
        for stage, centers, step in stages
        for at, center in enumerate(centers.tolist())
    ]
    report.table(
        [[*words.each("Pass", "Cluster"), *names, words("Size")], *rows],
        words("The centres, pass by pass"),
    )


def add_ending(report: Report, run: Clustering, findings: Sequence[str], script: str) -> None:
    """The analysis and the source code."""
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
    report.heading(words("Source code"))
    report.code(script)


def has_emptied(run: Clustering) -> bool:
    return any(
        not np.bincount(step.labels, minlength=len(step.centers)).all() for step in run.history
    )


def shown_centers(points: Array, step: Pass, metric: str, weights: Array | None = None) -> Array:
    """A direction has no place among the points, so its cluster's mean stands in for it."""
    is_angle = metric in ANGLES
    return (
        member_means(points, weights, step.labels, len(step.centers)) if is_angle else step.centers
    )


def outcome(
    report: Report,
    start: Array,
    run: Clustering,
    results: dict[str, Any],
    notes: Sequence[str] = (),
) -> Outcome:
    passes = [np.round(step.centers, 8).tolist() for step in run.history]
    lines = [
        f"start {start.tolist()}",
        *(f"pass {n} {centers}" for n, centers in enumerate(passes, 1)),
    ]
    lines += [f"{name} {value}" for name, value in results.items()]
    return Outcome(report, lines, {"start": start.tolist(), "passes": passes, **results}, notes)


def script_of(
    choices: Choices, loading: dict[str, Any], start: str, rules: dict[str, Any], ending: str
) -> str:
    """A program that prints what the lab printed. Names appear in it only as Python literals."""
    source = [] if choices.data is None else [repr(os.fspath(choices.data))]
    arguments = ", ".join([repr(choices.name), *source, keywords(loading)]).rstrip(", ")
    return f"""import numpy as np
import quantize
from quantize import labs

points = labs.load({arguments})


def cluster(start):
    return quantize.kmeans(points, len(start), init=start, {keywords(rules)})


{start}
result = cluster(start)
print("start", start.tolist())
for number, step in enumerate(result.history, 1):
    print("pass", number, step.centers.round(8).tolist())
last = result.history[-1]  # The last assignment, and the centres computed from it.
{ending}
"""


def keywords(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def literal_start(start: Array) -> str:
    return "start = np.array([\n" + "".join(f"    {row},\n" for row in start.tolist()) + "])"
