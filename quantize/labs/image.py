"""Classify a picture's pixels, and see what K, the passes and the start change."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import imageio.v3 as imageio
import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont
from scipy.optimize import linear_sum_assignment

import quantize
from quantize._typing import Array
from quantize.cluster.result import Clustering, Pass
from quantize.image.comparing.sheet import on_checkers
from quantize.labs import common
from quantize.labs.common import Choices, Outcome
from quantize.labs.pixels import Pixels
from quantize.report.charts import curves, picture_grid
from quantize.report.page import Report
from quantize.report.words import Words
from quantize.support.fonts import FONT_FILE, SIMPLIFIED_CHINESE_FACE

K, PASSES, GRID_PASSES, STARTS, MOST_STARTS = 6, 5, (1, 5, 10), 3, 6
MOST_FRAMES, FRAME_MILLISECONDS = 20, 700
ENDING = """print("sizes", np.bincount(last.labels, minlength=len(start)).tolist())
print("error", round(last.sse))
painted = np.floor(last.centers + 0.5)[last.labels]  # A row for each pixel."""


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


def load(choices: Choices) -> Pixels:
    return Pixels.load(choices.data)


def run(choices: Choices) -> Outcome:
    pixels = load(choices)
    words = choices.words
    rules = choices.rules(max_iter=PASSES)
    colors, counts = pixels.distinct
    ks = list(choices.k or [K])
    if len(ks) == 1:
        ks.append(ks[0] + 1)
    passes = sorted({*GRID_PASSES, min(choices.max_iter or PASSES, 100)})
    trials = {
        k: [
            _trial(choices, pixels, k, n, passes[-1])
            for n in range(min(choices.restarts or STARTS, MOST_STARTS))
        ]
        for k in ks
    }
    start = trials[ks[0]][0].start
    result = quantize.kmeans(colors, ks[0], counts, start, **rules)
    last = result.history[-1]

    def paint(step: Pass) -> Array:
        return pixels.painted(
            step.labels, common.shown_centers(colors, step, choices.metric, counts)
        )

    report = common.new_report(
        choices, words("Classifying a picture with k-means"), len(pixels.points)
    )
    common.add_approach(
        report,
        choices,
        rules,
        words("Every pixel is a point (R, G, B), and K is {k}.", k=ks[0]),
        common.describe_start(choices, "random"),
    )
    title = words("K = {k}, passes: {count}", k=ks[0], count=result.n_iter)
    pair = [[(words("Original"), pixels.shown), (title, paint(last))]]
    report.plot(
        partial(picture_grid, rows=pair),
        words("Each pixel painted with the centre of its last assignment, rounded"),
    )
    report.picture(
        _animation([paint(step) for step in result.history[:MOST_FRAMES]], words),
        words("The passes in turn"),
        "gif",
    )
    common.add_passes(report, start, result, "RGB", counts)
    for k, each in trials.items():
        rows = [
            [
                (
                    words("Start {number}, passes: {count}", number=n, count=count),
                    paint(trial.after(count)),
                )
                for count in passes
            ]
            for n, trial in enumerate(each, 1)
        ]
        report.plot(
            partial(picture_grid, rows=rows), words("K = {k}, by start and number of passes", k=k)
        )
    report.plot(partial(_error_curves, trials, words), words("The error after each pass"))
    _add_errors(report, trials, passes)
    findings = _compare_starts(report, trials, passes, counts)
    common.add_ending(
        report,
        result,
        findings,
        common.script_of(choices, {}, common.literal_start(start), rules, ENDING),
    )
    sizes = np.bincount(last.labels, counts, ks[0]).astype(int).tolist()
    return common.outcome(report, start, result, {"sizes": sizes, "error": round(last.sse)})


def _trial(choices: Choices, pixels: Pixels, k: int, number: int, passes: int) -> Trial:
    """The student's own start is the first for its K; the others are random pixels."""
    is_own = number == 0 and (
        not choices.is_typed or len(choices.init) == k or k == choices.clusters(K)
    )
    chooser = choices if is_own else replace(choices, init=None)
    seed = [choices.seed or 0, k, number]
    start = chooser.named_start(pixels.points, k, "random", seed).astype(float)
    colors, counts = pixels.distinct
    cluster = partial(quantize.kmeans, colors, k, counts, start, choices.metric, empty="keep")
    return Trial(start, cluster(max_iter=passes, record=True), cluster())


def _add_errors(report: Report, trials: Trials, passes: list[int]) -> None:
    words, rows = report.words, []
    for k, each in trials.items():
        for number, trial in enumerate(each, 1):
            errors = [round(state.sse) for state in trial.states(passes)]
            rows.append([k, number, *errors, trial.settled.n_iter])
    header = ["K", words("Start"), *_stages(words, passes), words("Passes")]
    report.table([header, *rows], words("The error by K, start and passes"))


def _compare_starts(report: Report, trials: Trials, passes: list[int], counts: Array) -> list[str]:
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
    k = int(max(a.max(), b.max())) + 1
    meetings = np.bincount(a * k + b, counts, k * k).reshape(k, k)
    return int(counts.sum() - meetings[linear_sum_assignment(meetings, maximize=True)].sum())


def _error_curves(trials: Trials, words: Words, figure: Figure) -> None:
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


def _animation(pictures: list[Array], words: Words) -> bytes:
    font = ImageFont.truetype(FONT_FILE, 16, SIMPLIFIED_CHINESE_FACE)
    frames = []
    for number, picture in enumerate(pictures, 1):
        frame = Image.new("RGB", (max(picture.shape[1], 120), picture.shape[0] + 28), "white")
        frame.paste(on_checkers(Image.fromarray(picture)), (0, 28))
        pen = ImageDraw.Draw(frame)
        pen.fontmode = "1"  # Soft edges would use up colours that the picture needs.
        pen.text((2, 1), words("Pass {number}", number=number), "black", font)
        frames.append(np.asarray(frame))
    return imageio.imwrite(
        "<bytes>",
        np.array(frames),
        extension=".gif",
        duration=FRAME_MILLISECONDS,
        loop=0,
        is_batch=True,
    )
