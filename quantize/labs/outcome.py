"""What a lab returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from matplotlib.figure import Figure

from quantize.report.page import Report
from quantize.report.plotting import Drawing, drawn


@dataclass(frozen=True, eq=False)
class Outcome:
    """The result of `labs.run`. A notebook shows its report.

    Attributes
    ----------
    report : Report
        To hand in. It has `save(path)` for .html or .docx, `save_parts(folder)` and `to_html()`.
    lines : list of str
        What the command prints: the centres pass by pass, and the result.
    figures : dict
        The same as plain values: "start", "passes", "sizes", "sse", the lab's own results, and
        "agreement" and "check" where they apply.
    notes : sequence of str
        On how the data was read.
    """

    report: Report = field(repr=False)
    lines: list[str]
    figures: dict[str, Any] = field(repr=False)
    notes: Sequence[str]
    drawing: Drawing = field(repr=False)

    def plot(self) -> Figure:
        """The clusters, or the painted picture, as a matplotlib figure."""
        return drawn(self.drawing)

    def _repr_html_(self) -> str:
        return self.report._repr_html_()
