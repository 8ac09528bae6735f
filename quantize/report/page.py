"""A report: one HTML file that needs nothing else."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from quantize.report.plotting import Drawing, rendered
from quantize.report.words import Words
from quantize.support.csv_text import write_csv
from quantize.support.files import PathLike, write_bytes
from quantize.support.fonts import FONT_FILE, SIMPLIFIED_CHINESE_FACE
from quantize.support.text import displayable

# A longer table is folded after this many rows, so that the browser need not lay it out.
OPEN_ROWS = 40
FIRST_CHINESE_SIGN = "\u2e80"


@dataclass(frozen=True)
class Swatch:
    """A cell that shows a colour beside its text."""

    color: str
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Block:
    kind: str  # heading, text, points, figure, table, code or slider
    content: Any
    caption: str = ""
    file_name: str = ""  # under which it is saved beside the report


@dataclass(eq=False)
class Report:
    """Blocks in reading order. All text in them is escaped."""

    title: str
    words: Words
    lead: str = ""
    blocks: list[Block] = field(default_factory=list)

    def heading(self, text: str) -> None:
        self.blocks.append(Block("heading", text))

    def text(self, text: str) -> None:
        self.blocks.append(Block("text", text))

    def points(self, items: Sequence[str]) -> None:
        if items:
            self.blocks.append(Block("points", list(items)))

    def notes(self, notes: Sequence[str]) -> None:
        if notes:
            self.heading(self.words("Messages of the run"))
            self.points([self.words.note(note) for note in notes])

    def plot(self, draw: Drawing, caption: str) -> None:
        self.picture(rendered(draw), caption)

    def picture(self, content: bytes, caption: str, file_format: str = "png") -> None:
        number = self._next("figure")
        caption = self.words("Figure {number}. {caption}", number=number, caption=caption)
        self.blocks.append(
            Block("figure", (content, file_format), caption, f"figure-{number}.{file_format}")
        )

    def table(self, rows: Sequence[Sequence[Any]], caption: str) -> None:
        """The first row is the header."""
        number = self._next("table")
        caption = self.words("Table {number}. {caption}", number=number, caption=caption)
        self.blocks.append(Block("table", rows, caption, f"table-{number}.csv"))

    def slider(self, before: bytes, after: bytes, caption: str) -> None:
        """Two WebP pictures of one size."""
        self.blocks.append(Block("slider", (before, after), caption))

    def code(self, source: str) -> None:
        self.blocks.append(Block("code", source, file_name="script.py"))

    def to_html(self) -> str:
        from jinja2 import Environment, PackageLoader, StrictUndefined

        environment = Environment(
            loader=PackageLoader(__package__, "."),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.globals.update(
            address=_address, shown=_shown, is_words=_is_words, open_rows=OPEN_ROWS
        )
        template = environment.get_template("page.html")
        page = displayable(template.render(report=self, words=self.words))
        return page.replace("/* font */", _font_face(page), 1)

    def save(self, path: PathLike) -> None:
        write_bytes(path, self.to_html().encode())

    def part_paths(self, folder: PathLike) -> list[Path]:
        """The files that `save_parts` writes."""
        return [Path(folder, block.file_name) for block in self.blocks if block.file_name]

    def save_parts(self, folder: PathLike) -> None:
        """Write the figures, the tables and the script as files of their own."""
        for block in self.blocks:
            path = Path(folder, block.file_name)
            if block.kind == "table":
                write_csv(path, block.content)
            elif block.kind == "code":
                write_bytes(path, block.content.encode())
            elif block.kind == "figure":
                write_bytes(path, block.content[0])

    def _next(self, kind: str) -> int:
        return 1 + sum(block.kind == kind for block in self.blocks)


def _address(content: bytes, file_format: str) -> str:
    return f"data:image/{file_format};base64,{base64.b64encode(content).decode()}"


def _shown(cell: Any) -> str:
    if cell is None or cell != cell:
        return "–"
    if isinstance(cell, float):
        return f"{cell:,.2f}" if 1e4 <= abs(cell) < 1e15 else f"{cell:.6g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


def _is_words(rows: Sequence[Sequence[Any]]) -> list[bool]:
    """For each column, whether it is aligned as words rather than as figures."""
    columns = zip(*rows[1:20], strict=True)
    return [
        any(
            isinstance(c, Swatch) or (isinstance(c, str) and c[:1] not in "0123456789-")
            for c in column
        )
        for column in columns
    ] or [False] * len(rows[0])


def _font_face(page: str) -> str:
    """The Chinese letters of this page, so that it reads well where no font has them."""
    letters = (
        []
        if page.isascii()
        else [ord(letter) for letter in set(page) if letter >= FIRST_CHINESE_SIGN]
    )
    if not letters:
        return ""
    from fontTools import subset, ttLib

    font = ttLib.TTFont(
        FONT_FILE,
        fontNumber=SIMPLIFIED_CHINESE_FACE,
        lazy=True,
        recalcBBoxes=False,
        recalcTimestamp=False,
    )
    options = subset.Options(layout_features=[], hinting=False, desubroutinize=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "BASE", "VORG", "vhea", "vmtx"]
    cutter = subset.Subsetter(options)
    buffer = io.BytesIO()
    cutter.populate(unicodes=letters)
    cutter.subset(font)
    font.flavor = "woff"
    font.save(buffer)
    font.close()
    source = base64.b64encode(buffer.getvalue()).decode()
    face = f"font-family: Report; unicode-range: U+{ord(FIRST_CHINESE_SIGN):X}-10FFFF"
    return f"@font-face {{ {face}; src: url(data:font/woff;base64,{source}); }}"
