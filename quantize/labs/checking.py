"""Compare a student's own centres or labels with the lab's, and find why they differ.

A cause is found by making that mistake too, and seeing whether it gives the student's result.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

import quantize
from quantize._typing import Array
from quantize.cluster.points import member_means
from quantize.cluster.result import Pass
from quantize.labs.answers import Answer, read_answers
from quantize.labs.experiment import Experiment, Setup
from quantize.support.phrases import phrase
from quantize.table.agreement import count_agreeing

SINGLE_ROUNDING = 1e-5  # of the largest value
FLAWED_PASSES = 20  # A flawed loop may never come to rest.
# A result that one more pass betters by less than this share is taken for the end of a run.
NEARLY_AT_REST = 0.15
FEWEST_TELLING_LABELS = 30  # Fewer would fit one of the many flawed runs by chance.


@dataclass(frozen=True)
class Verdict:
    agrees: bool
    cause: str  # a key for programs; empty if they agree
    message: str


def check(experiment: Experiment[Any], source: Any) -> Verdict:
    """`source` is a table in any form that `read_table` takes."""
    setup = experiment.setup
    answers = read_answers(source, setup, experiment.k)
    if any(answer.fits(setup, experiment.last) for answer in answers):
        if answers[0].labels is None:
            return Verdict(
                True, "", phrase("Your centres agree with the lab's, to the digits given.")
            )
        return Verdict(True, "", phrase("Your labels agree with the lab's."))
    cause, reason = next(_causes(experiment, answers))
    return Verdict(
        False, cause, phrase("Your result differs from the lab's. {reason}", reason=reason)
    )


def _causes(experiment: Experiment[Any], answers: list[Answer]) -> Iterator[tuple[str, str]]:
    """Those that explain an answer, the surest first."""
    setup, first = experiment.setup, answers[0]
    if first.centers is not None and np.isnan(first.centers).any():
        yield (
            "empty",
            phrase("A centre is missing or NaN: likely an empty cluster divided by zero."),
        )
    if first.centers is not None and first.k != experiment.k:
        yield "k", _other_k(first, experiment)
    if _either_deviation(first, setup)[-1].fits(setup, experiment.last):
        slip = phrase("The deviation was likely divided by n - 1, whereas the lab divides by n.")
        yield "scale", slip
    for cause, reason, other, step in _other_runs(experiment):
        if any(each.fits(other, step) for a in answers for each in _either_deviation(a, other)):
            yield cause, reason
    is_right_k = first.k == experiment.k
    at_rest = (_rest_error(setup, answer) for answer in answers if is_right_k)
    for error in (error for error in at_rest if error is not None):
        yield "start", phrase(
            "It is a valid k-means result, likely from another start: its error is {own:,.10g}, "
            "and the lab's is {lab:,.10g}. Give your start with --init or --init-rows.",
            own=error, lab=experiment.last.sse,
        )  # fmt: skip
    if _are_bytes(setup) and (first.labels is None or len(first.labels) >= FEWEST_TELLING_LABELS):
        flawed = (answer.fits(setup, step) for step in _byte_runs(experiment) for answer in answers)
        if any(flawed) or (len(setup.points) > 255 and _misses_the_mean(setup, first)):
            yield "overflow", phrase(
                "The likely cause is 8-bit overflow: uint8 cannot hold the differences, squares "
                "or sums. Convert the data to double or float first."
            )  # fmt: skip
    if not is_right_k:
        yield "k", _other_k(first, experiment)
    size = np.abs(experiment.last.centers).max()
    if replace(first, margins=2 * first.margins + SINGLE_ROUNDING * size).has_centers(
        experiment.last.centers
    ):
        yield "rounding", phrase(
            "Only the last digits differ. They were likely cut off instead of rounded, "
            "or computed in single precision."
        )  # fmt: skip
    for other in _other_scalings(setup):
        if any(_rest_error(other, each) is not None for each in _either_deviation(first, other)):
            yield "scale", phrase(
                "It likely comes from another start, on data that is {scaled}; see --scale.",
                scaled=other.scaling.describe(),
            )  # fmt: skip
    yield _distance_from_lab(experiment, first)


def _either_deviation(answer: Answer, setup: Setup[Any]) -> list[Answer]:
    """As it is, and as if its z-scores had divided by n - 1, as MATLAB and pandas do."""
    if answer.centers is None or setup.choices.scale != "standard" or len(setup.points) < 2:
        return [answer]
    factor = (1 - 1 / len(setup.points)) ** -0.5
    return [answer, Answer(None, answer.centers * factor, answer.margins * factor)]


def _other_k(answer: Answer, experiment: Experiment[Any]) -> str:
    return phrase(
        "It has {own} clusters, and the lab has {k}; see -k.", own=answer.k, k=experiment.k
    )


def _other_runs(experiment: Experiment[Any]) -> Iterator[tuple[str, str, Setup[Any], Pass]]:
    """What the lab's start leads to under other rules."""
    setup, run, start = experiment.setup, experiment.run, experiment.own_start
    if run.stop_reason != "converged":
        reason = phrase(
            "The points were likely assigned once more at the end, as scikit-learn does."
        )
        yield "reassigned", reason, setup, replace(experiment.last, labels=run.labels)
    for number, step in enumerate(setup.cluster(start).history, 1):
        reason = phrase(
            "It likely stopped after pass {number}, whereas the lab stops after pass {last}.",
            number=number,
            last=run.n_iter,
        )
        yield "passes", reason, setup, step
    reason = phrase("It is the start itself: the centres were never updated.")
    yield "passes", reason, setup, replace(run.history[0], centers=experiment.start)
    for other in _other_scalings(setup):
        reason = phrase(
            "It likely comes from data that is {scaled}, whereas the lab's is {own}; see --scale.",
            scaled=other.scaling.describe(),
            own=setup.scaling.describe(),
        )
        for step in _ends(other, experiment):
            yield "scale", reason, other, step
    for metric, name in (("euclidean", phrase("Euclidean")), ("manhattan", phrase("Manhattan"))):
        if metric != setup.choices.metric:
            reason = phrase(
                "It likely comes from the {metric} distance; see --metric.", metric=name
            )
            for step in _ends(setup.changed(metric=metric), experiment):
                yield "metric", reason, setup, step


def _other_scalings(setup: Setup[Any]) -> list[Setup[Any]]:
    kinds = (kind for kind in ("none", "standard", "range") if kind != setup.choices.scale)
    return [setup.changed(scale=kind) for kind in kinds]


def _ends(setup: Setup[Any], experiment: Experiment[Any]) -> list[Pass]:
    """After as many passes as the lab ran, and at rest."""
    history = setup.cluster(experiment.own_start).history
    return [history[: experiment.run.n_iter][-1], history[-1]]


def _next_pass(setup: Setup[Any], centers: Array) -> Pass:
    """From centres in the scaled values."""
    options: dict[str, Any] = {"max_iter": 1, "record": True, "empty": "keep"}
    metric = setup.choices.metric
    return quantize.kmeans(
        setup.distinct, len(centers), setup.weights, centers, metric, **options
    ).history[0]


def _centers_of(setup: Setup[Any], answer: Answer) -> list[Array]:
    """What the answer may mean in the scaled values."""
    if answer.labels is not None:
        return [member_means(setup.points, None, answer.labels, answer.k)]
    assert answer.centers is not None
    may_scale = setup.is_scaled and (setup.choices.scale != "log" or (answer.centers > 0).all())
    return [answer.centers, setup.scaled(answer.centers)] if may_scale else [answer.centers]


def _rest_error(setup: Setup[Any], answer: Answer) -> float | None:
    """The answer's error, if one more pass leaves it as it is."""
    steps = (_next_pass(setup, centers) for centers in _centers_of(setup, answer))
    return next((s.sse for s in steps if all(setup.sizes(s)) and answer.fits(setup, s)), None)


def _distance_from_lab(experiment: Experiment[Any], answer: Answer) -> tuple[str, str]:
    setup, last = experiment.setup, experiment.last
    step = _next_pass(setup, _centers_of(setup, answer)[0])
    labels = setup.data.for_each_point(step.labels) if answer.labels is None else answer.labels
    count = len(labels) - count_agreeing(labels, setup.data.for_each_point(last.labels))
    is_settling = _next_pass(setup, step.centers).sse >= (1 - NEARLY_AT_REST) * step.sse
    if (
        count
        and is_settling
        and all(setup.sizes(step))
        and experiment.run.stop_reason != "converged"
    ):
        return "start", phrase(
            "It likely comes from another start: {count:,} points fall in other clusters. "
            "Give your start with --init or --init-rows.",
            count=count,
        )
    if not count:
        return "update", phrase(
            "It groups the points alike, so look at how the centres are computed."
        )
    return "unknown", phrase(
        "No usual mistake explains it, and {count:,} points fall in other clusters. "
        "Compare your start, and then your centres pass by pass.",
        count=count,
    )


def _are_bytes(setup: Setup[Any]) -> bool:
    values = setup.distinct
    return bool(values.min() >= 0 and values.max() <= 255 and not (values % 1).any())


def _misses_the_mean(setup: Setup[Any], answer: Answer) -> bool:
    """True centres surround the mean of the data. Sums that overflow leave them all far below."""
    return answer.centers is not None and bool(
        answer.centers.min() >= 0
        and (answer.centers.max(axis=0) < setup.points.mean(axis=0) / 2).all()
    )


def _byte_runs(experiment: Experiment[Any]) -> Iterator[Pass]:
    """Passes in 8 bits: numpy and C wrap around, and MATLAB rounds and clips."""
    points, weights = experiment.setup.distinct, experiment.setup.weights
    small = points.astype(np.uint8)
    errors = [
        lambda center: (small - center.astype(np.uint8)) ** 2,
        lambda center: np.square(small - center.astype(np.uint8), dtype=float),
        lambda center: np.floor(points - center + 0.5).clip(0, 15.97) ** 2 // 1,
        lambda center: np.floor(points - center + 0.5).clip(0) ** 2,
    ]
    # Centres that become floats after the first pass end the overflow; others are cut to bytes.
    for error, storage in product(errors, ("first pass", "floats", "bytes")):
        centers = experiment.start.clip(0, 255)
        for number in range(experiment.rules.get("max_iter", FLAWED_PASSES)):
            is_sound = number and storage == "first pass"
            terms = ((points - c) ** 2 if is_sound else error(c) for c in centers)
            labels = np.argmin([term.sum(axis=1) for term in terms], axis=0)
            is_filled = np.bincount(labels, minlength=len(centers))[:, None] > 0
            means = np.where(
                is_filled, member_means(points, weights, labels, len(centers)), centers
            )
            before, centers = centers, np.floor(means) if storage == "bytes" else means
            yield Pass(labels, centers, 0, 0)
            if (before == centers).all():
                break
