"""matplotlib, set up once: the product's font, and users' text kept as text."""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import matplotlib
from matplotlib import font_manager
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, Formatter, FuncFormatter

from quantize.support.fonts import FONT_FILE
from quantize.support.text import displayable, shortened

Drawing = Callable[[Figure], object]
COLORS = [
    "#2b6cb0",
    "#dd6b20",
    "#2f9e57",
    "#c53030",
    "#805ad5",
    "#8c564b",
    "#d53f8c",
    "#718096",
    "#b7a500",
    "#0bb5c9",
]
DOTS_PER_INCH = 130
LONGEST_TEXT = 120  # A longer line runs off the widest figure.
_settings_lock = threading.Lock()  # matplotlib's settings belong to the whole process.


def color_of(cluster: int) -> str:
    return COLORS[cluster % len(COLORS)]


def rendered(draw: Drawing, file_format: str = "png") -> bytes:
    """A figure's file. `draw` sets the figure's size."""
    return drawn(draw).content(file_format)


def drawn(draw: Drawing) -> "Plot":
    with _own_settings():
        figure = Plot(layout="constrained", dpi=DOTS_PER_INCH)
        draw(figure)
        _make_text_drawable(figure)
    return figure


class Plot(Figure):
    """A figure that a notebook shows without pyplot."""

    def content(self, file_format: str) -> bytes:
        buffer = io.BytesIO()
        with _own_settings():
            self.savefig(buffer, format=file_format, dpi=self.dpi)
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.content("png")


@contextmanager
def _own_settings() -> Iterator[None]:
    settings = {
        "font.family": [_font_name(), "DejaVu Sans"],
        "font.size": 10,
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "svg.hashsalt": "quantize",
    }
    with _settings_lock, matplotlib.rc_context(settings):  # type: ignore[arg-type]
        yield


def _make_text_drawable(figure: Figure) -> None:
    """Users' names may hold what breaks an SVG or the font renderer, or be of any length."""

    def drawable(text: str) -> str:
        return shortened(displayable(text), LONGEST_TEXT)

    def drawable_ticks(names: Formatter) -> Formatter:
        return FuncFormatter(lambda value, place: drawable(names(value, place)))

    for text in figure.findobj(Text):
        text.set_text(drawable(text.get_text()))
    # Named ticks get their text anew each time that they are drawn.
    for axis in figure.findobj(Axis):
        if isinstance(names := axis.get_major_formatter(), FixedFormatter | FuncFormatter):
            axis.set_major_formatter(drawable_ticks(names))


@cache
def _font_name() -> str:
    """Before 3.11, matplotlib sees only the first face of the file, which has the same letters."""
    font_manager.fontManager.addfont(FONT_FILE)
    names = [font.name for font in font_manager.fontManager.ttflist if str(font.fname) == FONT_FILE]
    return "Noto Sans CJK SC" if "Noto Sans CJK SC" in names else names[0]
