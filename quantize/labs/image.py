"""Classify a picture's pixels, and see what K, the passes and the start change."""

from functools import partial

import imageio.v3 as imageio
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from quantize._typing import Array
from quantize.cluster.result import Pass
from quantize.image.comparing.sheet import on_checkers
from quantize.labs.choices import Choices
from quantize.labs.experiment import Experiment, Setup
from quantize.labs.image_trials import PASSES, Trials
from quantize.labs.outcome import Outcome
from quantize.labs.pixels import Pixels
from quantize.labs.writing import results
from quantize.labs.writing.method import describe_start
from quantize.labs.writing.report import Account, outcome_of
from quantize.report.charts import picture_grid, picture_panel
from quantize.report.page import Report
from quantize.report.words import Words
from quantize.support.fonts import FONT_FILE, SIMPLIFIED_CHINESE_FACE
from quantize.table.selection import LISTED_NAMES

MOST_FRAMES, FRAME_MILLISECONDS = 20, 700


def run(choices: Choices) -> Outcome:
    setup, words = Setup(choices, load(choices)), choices.words
    trials = Trials.run(setup)
    experiment = Experiment(setup, choices.rules(max_iter=PASSES), [trials.own.start])
    title = words("K = {k}, passes: {count}", k=experiment.k, count=experiment.run.n_iter)
    pair = [(words("Original"), setup.data.shown), (title, _painted(setup, experiment.last))]
    account = Account(
        title=words("Classifying a picture with k-means"),
        aim=words(
            "To classify a picture's pixels, and to see what K, the passes and the start change."
        ),
        steps=(
            words(
                "Read the picture. Every pixel is a point of {names}.",
                names=words.listed(setup.data.names, LISTED_NAMES),
            ),
            describe_start(experiment, "random"),
            words(
                "Paint each pixel with its centre. "
                "Repeat with other K, passes and starts, and compare."
            ),
        ),
        add_results=partial(_add_results, experiment, trials, pair),
        findings=trials.findings(),
        conclusion=trials.conclusion(),
        drawing=partial(picture_grid, rows=[pair]),
    )
    return outcome_of(experiment, account)


def load(choices: Choices) -> Pixels:
    return Pixels.load(choices)


def _add_results(
    experiment: Experiment[Pixels], trials: Trials, pair: list[tuple[str, Array]], report: Report
) -> None:
    words, paint = report.words, partial(_painted, experiment.setup)
    report.panels(
        [partial(picture_panel, *each) for each in pair],
        words("The original, and each pixel painted with its centre"),
    )
    frames = [paint(step) for step in experiment.run.history[:MOST_FRAMES]]
    report.animation(_animation(frames, words), words("The passes in turn"))
    results.add_passes(report, experiment)
    for k, each in trials.by_k.items():
        rows = [
            [
                (
                    words("Start {number}, passes: {count}", number=number, count=count),
                    paint(trial.after(count)),
                )
                for count in trials.passes
            ]
            for number, trial in enumerate(each, 1)
        ]
        report.plot(
            partial(picture_grid, rows=rows), words("K = {k}, by start and number of passes", k=k)
        )
    trials.add_comparison(report)


def _painted(setup: Setup[Pixels], step: Pass) -> Array:
    return setup.data.painted(step.labels, setup.own_centers(step))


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
