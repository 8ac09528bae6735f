"""matplotlib, set up once: the product's font, and users' text kept as text."""

import io
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from quantize.errors import require_choice
from quantize.support.files import PathLike, write_bytes
from quantize.support.fonts import FONT_FILE
from quantize.support.formats import PLOT_FORMATS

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
_settings_lock = threading.Lock()  # matplotlib's settings belong to the whole process.


def color_of(cluster: int) -> str:
    return COLORS[cluster % len(COLORS)]


def rendered(draw: Drawing, file_format: str = "png") -> bytes:
    """A figure's file. `draw` sets the figure's size."""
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
        figure = Figure(layout="constrained", dpi=DOTS_PER_INCH)
        buffer = io.BytesIO()
        draw(figure)
        figure.savefig(buffer, format=file_format)
    return buffer.getvalue()


def save_figure(draw: Drawing, path: PathLike) -> None:
    file_format = require_choice("a plot's suffix", Path(path).suffix[1:].lower(), PLOT_FORMATS)
    write_bytes(path, rendered(draw, file_format))


@cache
def _font_name() -> str:
    """Before 3.11, matplotlib sees only the first face of the file, which has the same letters."""
    font_manager.fontManager.addfont(FONT_FILE)
    names = [font.name for font in font_manager.fontManager.ttflist if str(font.fname) == FONT_FILE]
    return "Noto Sans CJK SC" if "Noto Sans CJK SC" in names else names[0]
