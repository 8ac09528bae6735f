"""The image lab's comparison of values of K, numbers of passes and starts."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from quantize._typing import Array
from quantize.cluster.result import Clustering, Pass
from quantize.labs.experiment import Setup
from quantize.labs.pixels import Pixels
from quantize.report.charts import curves, panel_axes
from quantize.report.page import Report
from quantize.table.agreement import count_agreeing

K, PASSES = 6, 5  # These are the assignment's.
# Each start is a row of pictures for each K, and a page holds only so many.
STARTS, MOST_STARTS = 3, 6
COMPARED_PASSES, MOST_COMPARED_PASSES = (1, PASSES, 10), 100
NEGLIGIBLE_SHARE = 0.01  # of the pixels; a judgement, which only decides a sentence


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


@dataclass(frozen=True, eq=False)
class Trials:
    setup: Setup[Pixels]
    passes: list[int]
    by_k: dict[int, list[Trial]]

    @classmethod
    def run(cls, setup: Setup[Pixels]) -> "Trials":
        """Several starts for each K. A lone K is compared with the next."""
        choices = setup.choices
        passes = sorted({*COMPARED_PASSES, min(choices.max_iter or PASSES, MOST_COMPARED_PASSES)})
        ks = list(choices.k or [K])
        ks = ks if len(ks) > 1 else [ks[0], ks[0] + 1]
        at_random = setup.changed(init=None, init_rows=())

        def trial(k: int, number: int) -> Trial:
            """The student's own start is the first for its K; the others are random pixels."""
            is_own = number == 0 and (k == ks[0] or not choices.has_typed_start)
            start = (setup if is_own else at_random).start(
                k, "random", [choices.seed_or(), k, number]
            )
            early = _compact(setup.cluster(start, max_iter=passes[-1]))
            return Trial(start, early, _compact(setup.cluster(start, record=False)))

        count = min(choices.restarts or STARTS, MOST_STARTS)
        return cls(setup, passes, {k: [trial(k, number) for number in range(count)] for k in ks})

    @property
    def own(self) -> Trial:
        return next(iter(self.by_k.values()))[0]

    def add_comparison(self, report: Report) -> None:
        words = report.words
        stages = [
            *(words("Pass {number}", number=count) for count in self.passes),
            words("At the end"),
        ]
        report.panels(
            [partial(self._draw_errors, k) for k in self.by_k], words("The error after each pass")
        )
        errors: list[list[Any]] = [
            [
                k,
                number,
                *(round(state.sse) for state in trial.states(self.passes)),
                trial.settled.n_iter,
            ]
            for k, each in self.by_k.items()
            for number, trial in enumerate(each, 1)
        ]
        header = ["K", words("Start"), *stages, words("Passes")]
        report.table([header, *errors], words("The error by K, start and passes"), keys=2)
        if gaps := [[k, f"{m} / {n}", *counts] for (k, m, n), counts in self._gaps.items()]:
            report.table(
                [["K", words("Starts"), *stages], *gaps],
                words("Pixels that differ between two starts, with their classes paired at best"),
                keys=2,
            )

    def findings(self) -> list[str]:
        """What the start, the stopping rule and K changed."""
        words, findings = self.setup.choices.words, []
        for k, each in self.by_k.items():
            if gaps := [counts for key, counts in self._gaps.items() if key[0] == k]:
                shares = np.max(gaps, axis=0) / len(self.setup.points)
                disagreement = words(
                    "With K = {k}, two starts disagree on up to {early:.1%} of the pixels after 5 "
                    "passes, and on up to {late:.1%} when left to run to the end.",
                    k=k,
                    early=shares[self.passes.index(PASSES)],
                    late=shares[-1],
                )
                findings.append(disagreement)
            early, settled = each[0].after(PASSES), each[0].settled
            stopping = words(
                "With K = {k}, the first start runs for {count} passes in all. Stopping after 5 "
                "leaves the error {excess:.1%} higher "
                "and {share:.1%} of the pixels in another class.",
                k=k,
                count=settled.n_iter,
                excess=early.sse / settled.sse - 1 if settled.sse else 0,
                share=self._differing(early, settled) / len(self.setup.points),
            )
            findings.append(stopping)
        lowest = {k: min(trial.settled.sse for trial in each) for k, each in self.by_k.items()}
        effect_of_k = words(
            "The lowest error found is {least:,.0f} with K = {low} "
            "and {most:,.0f} with K = {high}.",
            low=min(lowest),
            least=lowest[min(lowest)],
            high=max(lowest),
            most=lowest[max(lowest)],
        )
        return [*findings, effect_of_k]

    def conclusion(self) -> str:
        words, few = self.setup.choices.words, NEGLIGIBLE_SHARE * len(self.setup.points)
        if self._differing(self.own.after(PASSES), self.own.settled) > few:
            passes = words("Five passes were too few for the classes to settle.")
        else:
            passes = words("Five passes were enough for the classes to settle.")
        if not self._gaps:
            return passes
        if max(counts[-1] for counts in self._gaps.values()) > few:
            starts = words(
                "Even run to the end, different starts gave different classes, "
                "so several should be tried."
            )
        else:
            starts = words("Run to the end, all the starts gave nearly the same classes.")
        return words.joined(passes, starts)

    @cached_property
    def _gaps(self) -> dict[tuple[int, int, int], list[int]]:
        """For each K and pair of starts, the pixels on which they differ at each stage."""
        return {
            (k, m, n): list(map(self._differing, a.states(self.passes), b.states(self.passes)))
            for k, each in self.by_k.items()
            for (m, a), (n, b) in combinations(enumerate(each, 1), 2)
        }

    def _differing(self, a: Pass | Clustering, b: Pass | Clustering) -> int:
        return len(self.setup.points) - count_agreeing(a.labels, b.labels, self.setup.weights)

    def _draw_errors(self, k: int, figure: Figure) -> None:
        words = self.setup.choices.words
        errors = ([step.sse for step in trial.early.history] for trial in self.by_k[k])
        series = [
            (words("Start {number}", number=n), range(1, len(e) + 1), e)
            for n, e in enumerate(errors, 1)
        ]
        curves(panel_axes(figure, f"K = {k}"), series, words("Pass"), words("Error"))


def _compact(run: Clustering) -> Clustering:
    """With a byte for each label, since the trials together hold some seventy for each pixel."""
    kind = np.min_scalar_type(len(run.centers))
    history = tuple(replace(step, labels=step.labels.astype(kind)) for step in run.history)
    return replace(run, labels=run.labels.astype(kind), history=history)
