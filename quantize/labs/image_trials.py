"""The image lab's comparison of values of K, numbers of passes and starts."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import quantize
from quantize._typing import Array
from quantize.cluster.result import Clustering, Pass
from quantize.labs.choices import Choices
from quantize.labs.outcome import count_agreeing
from quantize.labs.pixels import Pixels
from quantize.report.charts import curves
from quantize.report.page import Report
from quantize.report.words import Words

K, PASSES = 6, 5  # These are the assignment's.
# Each start is a row of pictures for each K, and a page holds only so many.
STARTS, MOST_STARTS = 3, 6


@dataclass(frozen=True, eq=False)
class Trial:
    """One K from one start: its first passes, and where it ends if it is left to run."""

    start: Array
    early: Clustering
    settled: Clustering

    def after(self, passes: int) -> Pass:
        return self.early.history[:passes][-1]

    def states(self, passes: list[int]) -> list[Pass | Clustering]:
        """After each number of passes, and at the end."""
        return [*map(self.after, passes), self.settled]


Trials = dict[int, list[Trial]]  # by K


def run_trials(choices: Choices, pixels: Pixels, passes: int) -> Trials:
    """Several starts for each K. A lone K is compared with the next."""
    ks = list(choices.k or [K])
    ks = ks if len(ks) > 1 else [ks[0], ks[0] + 1]
    count = min(choices.restarts or STARTS, MOST_STARTS)
    return {k: [_trial(choices, pixels, k, n, passes) for n in range(count)] for k in ks}


def _trial(choices: Choices, pixels: Pixels, k: int, number: int, passes: int) -> Trial:
    """The student's own start is the first for its K; the others are random pixels."""
    is_own = number == 0 and (
        not choices.has_typed_start or len(choices.init) == k or k == choices.k_or(K)
    )
    chooser = choices if is_own else replace(choices, init=None)
    seed = [choices.seed_or(), k, number]
    start = chooser.start(pixels.points, k, "random", seed).astype(float)
    colors, counts = pixels.distinct
    cluster = partial(quantize.kmeans, colors, k, counts, start, choices.metric, empty="keep")
    return Trial(start, cluster(max_iter=passes, record=True), cluster())


def add_errors(report: Report, trials: Trials, passes: list[int]) -> None:
    words, rows = report.words, []
    for k, each in trials.items():
        for number, trial in enumerate(each, 1):
            errors = [round(state.sse) for state in trial.states(passes)]
            rows.append([k, number, *errors, trial.settled.n_iter])
    header = ["K", words("Start"), *_stages(words, passes), words("Passes")]
    report.table([header, *rows], words("The error by K, start and passes"))


def compare_starts(report: Report, trials: Trials, passes: list[int], counts: Array) -> list[str]:
    """Add the table of differences between starts, and return what the trials show."""
    words, findings, rows = report.words, [], list[list[Any]]()
    for k, each in trials.items():
        gaps = []
        for (m, a), (n, b) in combinations(enumerate(each, 1), 2):
            pairs = zip(a.states(passes), b.states(passes), strict=True)
            gaps.append([_differing(one.labels, other.labels, counts) for one, other in pairs])
            rows.append([k, f"{m} / {n}", *gaps[-1]])
        if gaps:
            shares = np.max(gaps, axis=0) / counts.sum()
            disagreement = words(
                "With K = {k}, two starts disagree on up to {early:.1%} of the pixels after 5 "
                "passes, and on up to {late:.1%} when left to run to the end.",
                k=k,
                early=shares[passes.index(PASSES)],
                late=shares[-1],
            )
            findings.append(disagreement)
        findings.append(_cost_of_stopping(words, k, each[0], counts))
    if rows:
        report.table(
            [["K", words("Starts"), *_stages(words, passes)], *rows],
            words("Pixels that differ between two starts, with their classes paired at best"),
        )
    lowest = {k: min(trial.settled.sse for trial in each) for k, each in trials.items()}
    effect_of_k = words(
        "The lowest error found is {least:,.0f} with K = {low} and {most:,.0f} with K = {high}.",
        low=min(lowest),
        least=lowest[min(lowest)],
        high=max(lowest),
        most=lowest[max(lowest)],
    )
    return [*findings, effect_of_k]


def _cost_of_stopping(words: Words, k: int, trial: Trial, counts: Array) -> str:
    early, settled = trial.after(PASSES), trial.settled
    return words(
        "With K = {k}, the first start runs for {count} passes in all. Stopping after 5 "
        "leaves the error {excess:.1%} higher and {share:.1%} of the pixels in another class.",
        k=k,
        count=settled.n_iter,
        excess=early.sse / settled.sse - 1 if settled.sse else 0,
        share=_differing(early.labels, settled.labels, counts) / counts.sum(),
    )


def _stages(words: Words, passes: list[int]) -> list[str]:
    return [*(words("Pass {number}", number=count) for count in passes), words("At the end")]


def _differing(a: Array, b: Array, counts: Array) -> int:
    return int(counts.sum()) - count_agreeing(a, b, counts)


def error_curves(trials: Trials, words: Words, figure: Figure) -> None:
    figure.set_size_inches(8.4, 3.2)
    for axes, (k, each) in zip(
        figure.subplots(1, len(trials), sharey=True, squeeze=False)[0], trials.items(), strict=True
    ):
        errors = ([step.sse for step in trial.early.history] for trial in each)
        series = [
            (f"{words('Start')} {n}", range(1, len(e) + 1), e) for n, e in enumerate(errors, 1)
        ]
        curves(axes, series, words("Pass"), words("Error"))
        axes.set_title(f"K = {k}")
