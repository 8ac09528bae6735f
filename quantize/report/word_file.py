"""A report as a Word file: A4, with Word's own headings, lists, captions and equations."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor
from PIL import Image

from quantize.report.blocks import TABLE_WIDTH, Block, Swatch, TablePart, shown, table_parts
from quantize.report.formulas import OFFICE_MATH, typeset
from quantize.report.plotting import DOTS_PER_INCH
from quantize.report.words import Words
from quantize.support.text import displayable

TEXT_WIDTH, TALLEST_FIGURE = 16, 14  # cm
# A longer table is cut to its first rows, since nobody hands in pages of data.
LONGEST_TABLE, FIRST_ROWS = 120, 30
SERIF, SONG, HEI = "Times New Roman", "宋体", "黑体"
# For each style: its Latin and Chinese fonts, its size, and the space before and after, in points.
STYLES = {
    "Normal": (SERIF, SONG, 11, 0, 6),
    "Title": (SERIF, HEI, 18, 0, 8),
    "Subtitle": (SERIF, SONG, 10.5, 0, 10),
    "Heading 1": (SERIF, HEI, 14, 14, 6),
    "Heading 2": (SERIF, HEI, 12, 10, 4),
    "Caption": (SERIF, HEI, 9.5, 6, 6),
    "Table Text": (SERIF, SONG, 9, 1.5, 1.5),
    "Source Code": ("Consolas", SONG, 8.5, 0, 0),
}
CENTRED = WD_ALIGN_PARAGRAPH.CENTER


def word_file(title: str, lead: str, blocks: Sequence[Block], words: Words) -> bytes:
    document = _empty_document(words)
    document.core_properties.title = displayable(title)
    _add(document, title, "Title")
    _add(document, lead, "Subtitle")
    for block in blocks:
        _add_block(document, block, words)
    packed = io.BytesIO()
    document.save(packed)
    return _undated(packed)


def _add_block(document: Any, block: Block, words: Words) -> None:
    match block.kind:
        case "heading" | "subheading":
            _add(document, block.content, "Heading 1" if block.kind == "heading" else "Heading 2")
        case "text":
            _add(document, block.content, "Body Text")
        case "points" | "steps":
            for item in block.content:
                _add(document, item, "List Bullet" if block.kind == "points" else "List Number")
        case "formula":
            document.paragraphs[-1].paragraph_format.keep_with_next = True
            document.add_paragraph()._p.append(parse_xml(typeset(block.content, OFFICE_MATH)))
        case "code":
            for line in block.content.splitlines():
                _add(document, line, "Source Code")
        case "figure" | "panels":
            _add_pictures(document, block.content if block.kind == "panels" else block.content[:1])
            _add_caption(document, block.caption)
        case "table":
            _add_caption(document, block.caption).paragraph_format.keep_with_next = True
            rows = block.content
            kept = rows if len(rows) <= LONGEST_TABLE else rows[: FIRST_ROWS + 1]
            for part in table_parts(kept, block.keys):
                _add_table(document, part)
                _add(document, "", "Table Text")
            if left := len(rows) - len(kept):
                note = words(
                    "{count:,} more rows are in {name}, which --parts saves.",
                    count=left,
                    name=block.file_name,
                )
                _add(document, note, "Body Text")


def _empty_document(words: Words) -> Any:
    document: Any = Document()
    document.core_properties.author = document.core_properties.comments = ""
    for name, (latin, chinese, size, before, after) in STYLES.items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = document.styles[name]
        style.element.remove_all("w:rPr")  # Its theme's fonts would outrank those named here.
        style.font.name, style.font.size, style.font.color.rgb = latin, Pt(size), RGBColor(0, 0, 0)
        style.font.bold = name.startswith(("Title", "Heading"))
        style.element.rPr.rFonts.set(qn("w:eastAsia"), chinese)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.2 if name == "Normal" else 1
        spacing.alignment = CENTRED if name in ("Title", "Subtitle", "Caption") else None
    document.styles["Title"].element.pPr.remove_all("w:pBdr")
    for language in document.styles.element.iter(qn("w:lang")):
        language.set(qn("w:eastAsia"), "zh-CN")
    if words.language == "zh":
        document.styles["Body Text"].paragraph_format.first_line_indent = Pt(22)
    [page] = document.sections
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = Cm((21 - TEXT_WIDTH) / 2)
    page.footer.paragraphs[0].alignment = CENTRED
    _add_field(page.footer.paragraphs[0], "PAGE", "1")
    return document


def _add(document: Any, text: str, style: str) -> Any:
    paragraph = document.add_paragraph(displayable(text))
    paragraph._p.style = style.replace(" ", "")  # Looking a style up by its name is slow.
    return paragraph


def _add_caption(document: Any, caption: str) -> Any:
    """Its number is a field, which Word counts on when the student adds figures."""
    label, number, text = re.split(r"(\d+)", displayable(caption), maxsplit=1)
    paragraph = _add(document, label, "Caption")
    _add_field(paragraph, f"SEQ {label.strip()} \\* ARABIC", number)
    paragraph.add_run(text)
    return paragraph


def _add_field(paragraph: Any, instruction: str, value: str) -> None:
    field = _element("fldSimple", instr=instruction)
    field.append(paragraph.add_run(value)._r)
    paragraph._p.append(field)


def _add_pictures(document: Any, pictures: Sequence[bytes]) -> None:
    """Two abreast. A page may end between the rows, but not before the caption."""
    for at in range(0, len(pictures), 2):
        paragraph = document.add_paragraph()
        paragraph.alignment, paragraph.paragraph_format.line_spacing = CENTRED, 1
        paragraph.paragraph_format.keep_with_next = at + 2 >= len(pictures)
        for picture in pictures[at : at + 2]:
            width, height = Image.open(io.BytesIO(picture)).size
            widest = TEXT_WIDTH / min(len(pictures), 2) - 0.3
            size = min(widest, TALLEST_FIGURE * width / height, width / DOTS_PER_INCH * 2.54)
            shape = paragraph.add_run().add_picture(io.BytesIO(picture), Cm(size))
            shape._inline.attrib.update({"distL": "0", "distR": "0"})  # Or LibreOffice adds a gap.


def _add_table(document: Any, part: TablePart) -> None:
    """With three rules, as journals set tables, and its header again on each page."""
    table = document.add_table(0, len(part.widths))
    table.alignment, table.autofit = 1, False
    unit = TEXT_WIDTH / max(sum(part.widths), TABLE_WIDTH * 0.8)
    for column, width in zip(table.columns, part.widths, strict=True):
        column.width = Cm(width * unit)
    for number, values in enumerate(part.rows):
        row = table.add_row()
        row._tr.get_or_add_trPr().extend(
            map(_element, ["cantSplit", "tblHeader"][: 1 + (not number)])
        )
        rules = {"top": 12, "bottom": 6} if not number else {"bottom": 12}
        for cell, value, is_words in zip(row.cells, values, part.are_words, strict=True):
            [paragraph] = cell.paragraphs
            paragraph._p.style = "TableText"
            paragraph.alignment = WD_ALIGN_PARAGRAPH.LEFT if is_words else WD_ALIGN_PARAGRAPH.RIGHT
            is_short = len(part.rows) <= FIRST_ROWS
            paragraph.paragraph_format.keep_with_next = is_short or number < 2
            if isinstance(value, Swatch):
                paragraph.add_run("■ ").font.color.rgb = RGBColor.from_string(value.color[1:7])
            paragraph.add_run(displayable(shown(value))).bold = not number
            if number in (0, len(part.rows) - 1):
                borders = _element("tcBorders")
                borders.extend(
                    _element(side, val="single", sz=size) for side, size in rules.items()
                )
                cell._tc.get_or_add_tcPr().append(borders)


def _element(name: str, **attributes: object) -> Any:
    return OxmlElement(
        f"w:{name}", {qn(f"w:{key}"): str(value) for key, value in attributes.items()}
    )


def _undated(packed: io.BytesIO) -> bytes:
    """Without the time of packing, so that the same run gives the same bytes."""
    repacked = io.BytesIO()
    with zipfile.ZipFile(packed) as dated, zipfile.ZipFile(repacked, "w") as archive:
        for name in dated.namelist():
            archive.writestr(zipfile.ZipInfo(name), dated.read(name), zipfile.ZIP_DEFLATED)
    return repacked.getvalue()
