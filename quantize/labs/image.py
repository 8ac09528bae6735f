"""Classify a picture's pixels, and see what K, the passes and the start change."""

from functools import partial
from typing import Any

import imageio.v3 as imageio
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import quantize
from quantize._typing import Array
from quantize.cluster.result import Clustering, Pass
from quantize.image.comparing.sheet import on_checkers
from quantize.labs import image_trials, sections
from quantize.labs.choices import Choices
from quantize.labs.image_trials import PASSES, Trials
from quantize.labs.outcome import Outcome, shown_centers, sizes_of
from quantize.labs.pixels import Pixels
from quantize.labs.script import PRINT_SIZES, script_of
from quantize.report.charts import picture_grid
from quantize.report.page import Report
from quantize.report.words import Words
from quantize.support.fonts import FONT_FILE, SIMPLIFIED_CHINESE_FACE

COMPARED_PASSES, MOST_COMPARED_PASSES = (1, PASSES, 10), 100
MOST_FRAMES, FRAME_MILLISECONDS = 20, 700
ENDING = f"""{PRINT_SIZES}
print("error", round(last.sse))
painted = np.floor(last.centers + 0.5)[last.labels]  # A row for each pixel."""


def run(choices: Choices) -> Outcome:
    pixels, rules = load(choices), choices.rules(max_iter=PASSES)
    colors, counts = pixels.distinct
    passes = sorted({*COMPARED_PASSES, min(choices.max_iter or PASSES, MOST_COMPARED_PASSES)})
    trials = image_trials.run_trials(choices, pixels, passes[-1])
    start = trials[choices.k_or(image_trials.K)][0].start
    result = quantize.kmeans(colors, len(start), counts, start, **rules)

    report = _report(choices, pixels, rules, start, result)
    _add_trials(report, choices, pixels, trials, passes)
    findings = image_trials.compare_starts(report, trials, passes, counts)
    sections.add_analysis(report, result, findings)
    sections.add_source(report, script_of(choices, start, rules, ENDING))
    last = result.history[-1]
    results = {"sizes": sizes_of(last, counts), "error": round(last.sse)}
    return Outcome.of(report, start, result, results)


def load(choices: Choices) -> Pixels:
    return Pixels.load(choices.data)


def _report(
    choices: Choices, pixels: Pixels, rules: dict[str, Any], start: Array, result: Clustering
) -> Report:
    """As far as the student's own run."""
    words, paint = choices.words, partial(_painted, choices, pixels)
    title = words("Classifying a picture with k-means")
    report = sections.new_report(choices, title, len(pixels.points))
    sections.add_approach(
        report,
        choices,
        rules,
        words("Every pixel is a point (R, G, B), and K is {k}.", k=len(start)),
        sections.describe_start(choices, "random"),
    )
    caption = words("K = {k}, passes: {count}", k=len(start), count=result.n_iter)
    pair = [(words("Original"), pixels.shown), (caption, paint(result.history[-1]))]
    report.plot(
        partial(picture_grid, rows=[pair]),
        words("Each pixel painted with the centre of its last assignment, rounded"),
    )
    frames = [paint(step) for step in result.history[:MOST_FRAMES]]
    report.picture(_animation(frames, words), words("The passes in turn"), "gif")
    sections.add_passes(report, start, result, "RGB", pixels.distinct[1])
    return report


def _add_trials(
    report: Report, choices: Choices, pixels: Pixels, trials: Trials, passes: list[int]
) -> None:
    words = report.words
    for k, each in trials.items():
        rows = [
            [
                (
                    words("Start {number}, passes: {count}", number=number, count=count),
                    _painted(choices, pixels, trial.after(count)),
                )
                for count in passes
            ]
            for number, trial in enumerate(each, 1)
        ]
        report.plot(
            partial(picture_grid, rows=rows), words("K = {k}, by start and number of passes", k=k)
        )
    report.plot(
        partial(image_trials.error_curves, trials, words), words("The error after each pass")
    )
    image_trials.add_errors(report, trials, passes)


def _painted(choices: Choices, pixels: Pixels, step: Pass) -> Array:
    colors, counts = pixels.distinct
    return pixels.painted(step.labels, shown_centers(colors, step, choices.distance, counts))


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
