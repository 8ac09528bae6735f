"""What a lab returns, and what all labs ask of a finished run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.metrics.base import Metric
from quantize.cluster.points import member_means
from quantize.cluster.result import Clustering, Pass
from quantize.report.page import Report

DECIMALS = 8  # as the assignments print their centres


@dataclass(frozen=True, eq=False)
class Outcome:
    """The result of `labs.run`.

    Attributes
    ----------
    report : Report
        To hand in. It has `save(path)`, `save_parts(folder)` and `to_html()`.
    lines : list of str
        What the command prints: the centres pass by pass, and the result.
    figures : dict
        The same as plain values: "start", "passes", and the lab's own results.
    notes : sequence of str
        On how the table was read.
    """

    report: Report
    lines: list[str]
    figures: dict[str, Any]
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        report: Report,
        start: Array,
        run: Clustering,
        results: dict[str, Any],
        notes: Sequence[str] = (),
        listing: Sequence[str] = (),
    ) -> "Outcome":
        """The passes of a run, then the lab's named `results`, then the lines of a `listing`."""
        passes = [np.round(step.centers, DECIMALS).tolist() for step in run.history]
        lines = [
            f"start {start.tolist()}",
            *(f"pass {number} {centers}" for number, centers in enumerate(passes, 1)),
            *(f"{name} {value}" for name, value in results.items()),
            *listing,
        ]
        return cls(report, lines, {"start": start.tolist(), "passes": passes, **results}, notes)


def sizes_of(step: Pass, weights: Array | None = None) -> list[int]:
    return np.bincount(step.labels, weights, len(step.centers)).astype(int).tolist()


def has_emptied(run: Clustering) -> bool:
    """Whether a cluster had no points in some pass."""
    return not all(all(sizes_of(step)) for step in run.history)


def shown_centers(
    points: Array, step: Pass, metric: type[Metric], weights: Array | None = None
) -> Array:
    """A direction has no place among the points, so its cluster's mean stands in for it."""
    if metric.is_angle:
        return member_means(points, weights, step.labels, len(step.centers))
    return step.centers


def count_agreeing(labels: Array, others: Array, weights: Array | None = None) -> int:
    """How many points two labellings agree on, once their clusters are paired at best."""
    from scipy.optimize import linear_sum_assignment

    k = int(max(labels.max(), others.max())) + 1
    confusion = np.bincount(labels * k + others, weights, k * k).reshape(k, k)
    return int(confusion[linear_sum_assignment(confusion, maximize=True)].sum())
