"""The lab as a short program in Python, MATLAB and C, with the files that they read."""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.labs.experiment import Experiment, mean_distances
from quantize.labs.pixels import Pixels
from quantize.report.charts import widest_view
from quantize.report.page import templates
from quantize.support.choices import SourceLanguage
from quantize.support.limits import DEFAULT_MAX_ITER

# MATLAB has a kmeans of its own, which a file of that name would hide.
FILE_NAMES = {"python": "kmeans_lab.py", "matlab": "kmeans_lab.m", "c": "kmeans_lab.c"}
# Other names would need quoting in each language, and fonts that its plots may lack.
PLAIN_NAME = re.compile(r"[A-Za-z0-9 ()$%./-]{1,40}")


def program(experiment: Experiment[Any], language: SourceLanguage, columns: list[int]) -> str:
    """`columns` are those that it plots."""
    setup, rules = experiment.setup, experiment.rules
    data, (count, width) = setup.data, setup.points.shape
    is_plain = [bool(PLAIN_NAME.fullmatch(name)) and name.count("$") < 2 for name in data.names]
    template = templates(__package__, autoescape=False).get_template(
        f"{FILE_NAMES[language]}.jinja"
    )
    return template.render(
        words=setup.choices.words,
        n=count,
        m=width,
        k=experiment.k,
        starts=len(experiment.starts),
        metric=setup.choices.metric,
        is_angle=setup.choices.distance.is_angle,
        is_scaled=setup.is_scaled,
        max_iter=rules.get("max_iter", DEFAULT_MAX_ITER),
        tol=float(rules.get("tol", 0)),
        has_cost=experiment.cost is mean_distances,
        picture=_picture(data) if isinstance(data, Pixels) else None,
        columns=columns,
        axes=[data.names[at] if is_plain[at] else f"x{at + 1}" for at in columns],
        view=widest_view(setup.points[:1000]) if len(columns) == 3 else None,
    )


def program_files(
    experiment: Experiment[Any], columns: list[int]
) -> dict[str, Callable[[], bytes]]:
    def source(language: SourceLanguage) -> bytes:
        text = program(experiment, language, columns)
        # Without the mark, Visual C++ reads Chinese comments as GBK, and may lose a line's end.
        return text.encode("utf-8-sig" if language == "c" and not text.isascii() else "utf-8")

    setup = experiment.setup
    matrices = {"data.txt": setup.points, "starts.txt": setup.scaled(np.vstack(experiment.starts))}
    if whitening := getattr(experiment.run.model.metric, "whitening", np.empty(0)).tolist():
        matrices["inverse_covariance.txt"] = np.dot(whitening, np.transpose(whitening))
    if isinstance(setup.data, Pixels) and not setup.data.visible.all():
        matrices["visible.txt"] = setup.data.visible.view(np.uint8)
    sources = {name: partial(source, language) for language, name in FILE_NAMES.items()}  # type: ignore[arg-type]
    return {**sources, **{name: partial(_as_text, rows) for name, rows in matrices.items()}}


def _picture(pixels: Pixels) -> dict[str, Any]:
    height, width = pixels.visible.shape
    return {
        "height": height,
        "width": width,
        "is_masked": not pixels.visible.all(),
        "are_colors": pixels.are_colors,
        "bands": pixels.shown_bands,
    }


def _as_text(rows: Array) -> bytes:
    """Each number with as few digits as read back exactly."""
    text = io.BytesIO()
    for row in rows:
        text.write(" ".join(map(repr, row.tolist())).encode() + b"\n")
    return text.getvalue()
