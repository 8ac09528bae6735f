"""A report: one HTML file that needs nothing else, or a Word file."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from html import escape
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from quantize.report.blocks import Block, Rows, shown, table_parts
from quantize.report.formulas import MATHML, typeset
from quantize.report.plotting import Drawing, rendered
from quantize.report.words import Words
from quantize.support.csv_text import csv_bytes
from quantize.support.files import PathLike, write_bytes
from quantize.support.fonts import FONT_FILE, SIMPLIFIED_CHINESE_FACE
from quantize.support.text import displayable

# A longer table is folded after this many rows, so that the browser need not lay it out.
OPEN_ROWS = 40
FIRST_CHINESE_SIGN = "\u2e80"


@dataclass(eq=False)
class Report:
    """Blocks in reading order. All text in them is escaped."""

    title: str
    words: Words
    lead: str = ""
    blocks: list[Block] = field(default_factory=list)
    # Parts that are not shown, by name. They are made only when they are saved.
    attachments: dict[str, Callable[[], bytes]] = field(default_factory=dict)

    def heading(self, text: str) -> None:
        self.blocks.append(Block("heading", text))

    def subheading(self, text: str) -> None:
        self.blocks.append(Block("subheading", text))

    def formula(self, formula: str) -> None:
        self.blocks.append(Block("formula", formula))

    def steps(self, items: Sequence[str]) -> None:
        self.blocks.append(Block("steps", list(items)))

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

    def panels(self, drawings: Sequence[Drawing], caption: str) -> None:
        """One figure of small plots, which stand side by side as far as the page allows."""
        self._numbered("panels", [rendered(draw) for draw in drawings], caption, "png")

    def picture(self, content: bytes, caption: str, file_format: str = "png") -> None:
        self._numbered("figure", (content, file_format), caption, file_format)

    def animation(self, gif: bytes, caption: str) -> None:
        """It has no number, since it is left out on paper."""
        self.blocks.append(Block("animation", (gif, "gif"), caption, "animation.gif"))

    def table(self, rows: Rows, caption: str, keys: int = 1) -> None:
        """The first row is the header, and the first `keys` columns name the rows."""
        number = 1 + sum(block.kind == "table" for block in self.blocks)
        caption = self.words("Table {number}. {caption}", number=number, caption=caption)
        self.blocks.append(Block("table", rows, caption, f"table-{number}.csv", keys))

    def slider(self, before: bytes, after: bytes, caption: str) -> None:
        """Two WebP pictures of one size."""
        self.blocks.append(Block("slider", (before, after), caption))

    def code(self, source: str) -> None:
        self.blocks.append(Block("code", source))

    def to_html(self) -> str:
        template = templates(__package__, autoescape=True).get_template("page.html")
        page = template.render(
            report=self, words=self.words, address=_address, shown=shown, table_parts=table_parts,
            typeset=partial(typeset, markup=MATHML), open_rows=OPEN_ROWS,
        )  # fmt: skip
        page = displayable(page)
        return page.replace("/* font */", _font_face(page), 1)

    def to_docx(self) -> bytes:
        from quantize.report.word_file import word_file

        return word_file(self.title, self.lead, self.blocks, self.words)

    def save(self, path: PathLike) -> None:
        """As a Word file if the name ends in .docx, and otherwise as HTML."""
        is_word = Path(path).suffix.lower() == ".docx"
        write_bytes(path, self.to_docx() if is_word else self.to_html().encode())

    def part_paths(self, folder: PathLike) -> list[Path]:
        """The files that `save_parts` writes."""
        return [Path(folder, name) for name in self._parts()]

    def save_parts(self, folder: PathLike) -> None:
        """Write the figures, the tables and the attachments as files of their own."""
        for name, content in self._parts().items():
            write_bytes(Path(folder, name), content())

    def _repr_html_(self) -> str:
        """In a frame, so that the page's style stays out of the notebook's."""
        style = "width:100%;height:40rem;border:1px solid #d8dde3;resize:vertical"
        return f'<div><iframe srcdoc="{escape(self.to_html())}" style="{style}"></iframe></div>'

    def _parts(self) -> dict[str, Callable[[], bytes]]:
        parts: dict[str, Callable[[], bytes]] = {}
        for block in self.blocks:
            if block.kind == "table":
                parts[block.file_name] = partial(csv_bytes, block.content)
            elif block.kind == "panels":
                for letter, panel in zip(ascii_lowercase, block.content, strict=False):
                    parts[block.file_name.replace(".", f"{letter}.")] = partial(bytes, panel)
            elif block.file_name:
                parts[block.file_name] = partial(bytes, block.content[0])
        return parts | self.attachments

    def _numbered(self, kind: str, content: Any, caption: str, suffix: str) -> None:
        number = 1 + sum(block.kind in ("figure", "panels") for block in self.blocks)
        caption = self.words("Figure {number}. {caption}", number=number, caption=caption)
        self.blocks.append(Block(kind, content, caption, f"figure-{number}.{suffix}"))


def templates(package: str, autoescape: bool) -> Any:
    """Jinja's environment for the templates in a package's folder."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader(package, "."),
        autoescape=autoescape,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def _address(content: bytes, file_format: str) -> str:
    return f"data:image/{file_format};base64,{base64.b64encode(content).decode()}"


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
