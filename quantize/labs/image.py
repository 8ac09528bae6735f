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
from quantize.cluster.result import Clustering, Pass
from quantize.fonts import FONT_FILE, SIMPLIFIED_CHINESE_FACE
from quantize.image.sheet import on_checkers
from quantize.kernels.native import Array
from quantize.labs import common
from quantize.labs.common import Choices, Outcome
from quantize.labs.pixels import Pixels
from quantize.report.charts import curves, picture_grid
from quantize.report.page import Report
from quantize.report.words import Words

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


def load(choices: Choices) -> Pixels:
    return Pixels.load(choices.data)


def run(choices: Choices) -> Outcome:
    pixels = load(choices)
    words = choices.words
    rules = choices.rules(max_iter=PASSES)
    colors, counts = pixels.distinct
    ks = list(choices.k or [K])
    ks += [ks[0] + 1] * (len(ks) == 1)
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
        *(report, choices, rules),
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
    findings = _compare(report, trials, passes, counts)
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
    start = chooser.named_start(pixels.points, k, "random", [choices.seed or 0, k, number]).astype(
        float
    )
    colors, counts = pixels.distinct
    cluster = partial(quantize.kmeans, colors, k, counts, start, choices.metric, empty="keep")
    return Trial(start, cluster(max_iter=passes, record=True), cluster())


def _compare(
    report: Report, trials: dict[int, list[Trial]], passes: list[int], counts: Array
) -> list[str]:
    """Add the tables of errors and of differences, and return what they show."""
    words = report.words
    findings = []
    gaps = list[list[Any]]()
    stages = [words("Pass {number}", number=count) for count in passes]
    errors = [
        [
            k,
            n,
            *(round(trial.after(count).sse) for count in passes),
            round(trial.settled.sse),
            trial.settled.n_iter,
        ]
        for k, each in trials.items()
        for n, trial in enumerate(each, 1)
    ]
    report.table(
        [["K", words("Start"), *stages, *words.each("At the end", "Passes")], *errors],
        words("The error by K, start and passes"),
    )
    for k, each in trials.items():
        rows: list[list[Any]] = []
        for (m, a), (n, b) in combinations(enumerate(each, 1), 2):
            labelings = [(a.after(count).labels, b.after(count).labels) for count in passes]
            rows.append(
                [
                    k,
                    f"{m} / {n}",
                    *(
                        _differing(*pair, counts)
                        for pair in [*labelings, (a.settled.labels, b.settled.labels)]
                    ),
                ]
            )
        gaps += rows
        if rows:
            early, late = (
                max(row[at] for row in rows) / counts.sum() for at in (2 + passes.index(PASSES), -1)
            )
            findings.append(
                words(
                    "With K = {k}, two starts disagree on up to {early:.1%} of the pixels after 5 "
                    "passes, and on up to {late:.1%} when left to run to the end.",
                    k=k,
                    early=early,
                    late=late,
                )
            )
        first = each[0]
        stopping = {
            "k": k,
            "count": first.settled.n_iter,
            "share": _differing(first.after(PASSES).labels, first.settled.labels, counts)
            / counts.sum(),
        }
        stopping["excess"] = (
            first.after(PASSES).sse / first.settled.sse - 1 if first.settled.sse else 0
        )
        findings.append(
            words(
                "With K = {k}, the first start runs for {count} passes in all. Stopping after 5 "
                "leaves the error {excess:.1%} higher and {share:.1%} of the pixels in another "
                "class.",
                **stopping,
            )
        )
    if gaps:
        report.table(
            [["K", words("Starts"), *stages, words("At the end")], *gaps],
            words("Pixels that differ between two starts, with their classes paired at best"),
        )
    (low, least), (high, most) = (
        (k, min(t.settled.sse for t in trials[k])) for k in (min(trials), max(trials))
    )
    return [
        *findings,
        words(
            "The lowest error found is {least:,.0f} with K = {low} and {most:,.0f} with K = "
            "{high}.",
            low=low,
            least=least,
            high=high,
            most=most,
        ),
    ]


def _differing(a: Array, b: Array, counts: Array) -> int:
    k = int(max(a.max(), b.max())) + 1
    meetings = np.bincount(a * k + b, counts, k * k).reshape(k, k)
    return int(counts.sum() - meetings[linear_sum_assignment(meetings, maximize=True)].sum())


def _error_curves(trials: dict[int, list[Trial]], words: Words, figure: Figure) -> None:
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
