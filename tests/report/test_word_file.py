import io

import docx
import pytest

from quantize import labs
from quantize.report.blocks import TABLE_WIDTH, table_parts


@pytest.fixture(scope="module")
def report():
    return labs.run("beverages", lang="zh").report


def test_word_has_the_pages_content_in_its_own_styles(report):
    document = docx.Document(io.BytesIO(report.to_docx()))

    def texts(style):
        found = [each._p for each in document.paragraphs if each.style.name == style]
        return ["".join(each.xpath(".//w:t/text()")) for each in found]

    def blocks(kind):
        return [block for block in report.blocks if block.kind == kind]

    assert texts("Heading 1") == [block.content for block in blocks("heading")]
    assert texts("Caption") == [block.caption for block in report.blocks if block.caption]
    assert texts("Source Code") == blocks("code")[0].content.splitlines()
    assert len(document.inline_shapes) == sum(len(block.content) for block in blocks("panels"))
    assert len(document.element.xpath("//m:oMath")) == len(blocks("formula")) > 3
    cells = [[cell.text for cell in row.cells] for row in document.tables[0].rows]
    assert [row[-1] for row in cells] == [str(row[-1]) for row in blocks("table")[0].content]


def test_the_same_report_gives_the_same_bytes(report, monkeypatch):
    first = report.to_docx()
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert report.to_docx() == first


def test_a_wide_table_goes_on_below_with_its_keys():
    rows = [["pass", "cluster", *(f"x{n}" for n in range(20))], [1, 2, *["123.45678901"] * 20]]
    parts = table_parts(rows, 2)
    assert all(part.rows[1][:2] == [1, 2] and sum(part.widths) <= TABLE_WIDTH for part in parts)
    assert [name for part in parts for name in part.rows[0][2:]] == rows[0][2:]
