"""Small files that stand for huge tables, and text that a spreadsheet must not run or choke on."""

import csv
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from quantize import InputError, OutputError, cluster_table
from quantize.support.csv_text import write_csv
from quantize.support.text import shared_start

SHEET = "xl/worksheets/sheet1.xml"
FORMULAS = ["\n=1+1", "\r\n@A1", " \n -A1", "\xa0=1", "\u200b+A1", "\x01=1", "＝1+1", "\t=1"]


@pytest.fixture
def workbook(tmp_path):
    def edited(old, new):
        book, stored = openpyxl.Workbook(), io.BytesIO()
        for row in (["x", "y"], [1, 2], [3, 5], [9, 9]):
            book.active.append(row)
        book.save(stored)
        with (
            zipfile.ZipFile(stored) as source,
            zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as target,
        ):
            assert old.encode() in source.read(SHEET)
            for name in source.namelist():
                target.writestr(name, source.read(name).replace(old.encode(), new.encode()))
        return tmp_path / "t.xlsx"

    return edited


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('<row r="4"', '<row r="2000000000"', "beyond 1,048,576"),
        ('r="B4"', 'r="ZZZZZZZ4"', "it is damaged"),
        ("</sheetData>", "<row/>" * 2_000_000 + "</sheetData>", "above the limit"),
        ("</sheetData>", '<row><c r="XFD1"/></row>' * 50_000 + "</sheetData>", "above the limit"),
    ],
    ids=["far row", "far column", "bomb", "wide empty rows"],
)
def test_a_workbook_out_of_all_proportion_is_refused(workbook, old, new, message):
    with pytest.raises(InputError, match=message):
        cluster_table(workbook(old, new), 2)


def test_a_workbooks_stated_size_is_ignored(workbook):
    assert cluster_table(workbook('"A1:B4"', '"A1:XFD1048576"'), 2).labels.tolist() == [0, 0, 1]


def test_short_rows_under_a_wide_header_are_not_filled_in_without_bound(tmp_path):
    header, full = ",".join(f"c{n}" for n in range(500)), ",".join("1" * 500)
    (tmp_path / "t.csv").write_text(f"{header}\n" + f"{full}\n" * 120 + "1\n" * 1_000_000)
    with pytest.raises(InputError, match="above the limit"):
        cluster_table(tmp_path / "t.csv", 2)


# A search that backtracks would take minutes over any of these.
@pytest.mark.parametrize(
    ("start", "run"),
    [
        ("-1", " "),
        ("", " "),
        ("(", ","),
        ("(1,", "）"),
        ("+", "1"),
        ("id", "-"),
        ("a", "\u0315\u0300"),
    ],
)
def test_a_very_long_cell_is_read_and_written(tmp_path, start, run):
    cell = start + run * (100_000 // len(run)) + "x"
    quoted = f'"{cell}"' if "," in cell else cell
    lines = [f"{quoted},x,y", *(f"{quoted},{n},{n}.5" for n in (1, 2, 9))]
    (tmp_path / "t.csv").write_text("\n".join(lines), encoding="utf-8")
    cluster_table(tmp_path / "t.csv", 2).save(tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").cluster.tolist() == [1, 1, 2]
    assert shared_start([f"a_{cell}", "a_b"]) == "a_"


def test_a_cell_beyond_the_limit_is_named_wherever_it_is(tmp_path):
    frame = pd.DataFrame({"x": range(300), "note": ["a"] * 299 + ["b" * 200_000]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    for table in (frame, tmp_path / "t.csv"):
        with pytest.raises(InputError, match="a cell is too long"):
            cluster_table(table, 2)


@pytest.mark.parametrize("cell", FORMULAS)
@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "side.csv"])
def test_every_csv_defuses_a_formula_behind_blanks(tmp_path, cell, name):
    rows = [[cell, "x"], [cell, 1], ["a\r=1", -2], ["-5", 9]]
    if name == "side.csv":
        write_csv(tmp_path / name, rows)
    else:
        cluster_table(pd.DataFrame(rows[1:], columns=rows[0]), 2, columns="x").save(tmp_path / name)
    with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
        written = [row[0] for row in csv.reader(file, delimiter="\t" if "tsv" in name else ",")]
    assert [text[0] for text in written[:2]] == ["'", "'"]
    assert written[2:] == ["a\r=1", "-5"]


@pytest.mark.parametrize("text", ["a\x01b", "a\ufffe", "a\uffff", "a\udcff"])
def test_xlsx_refuses_text_that_xml_cannot_hold(tmp_path, text):
    frame = pd.DataFrame({"x": [1, 9], "note": pd.Series([text, "b"], dtype=object)})
    with pytest.raises(OutputError, match=r"write \.csv"):
        cluster_table(frame, 2).save(tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_xlsx_refuses_a_16385th_column(tmp_path):
    np.savetxt(tmp_path / "t.csv", np.full((2, 16_384), 7) * [[1], [2]], "%d", ",")
    with pytest.raises(OutputError, match="16,384 columns"):
        cluster_table(tmp_path / "t.csv", 2, columns="1-2").save(tmp_path / "out.xlsx")


@pytest.mark.parametrize(("encoding", "word"), [("utf-8", "张三"), ("cp1252", "Größe")])
def test_letters_that_come_late_are_decoded(tmp_path, encoding, word):
    (tmp_path / "t.csv").write_bytes(
        ("name,x\n" + "ab,1\n" * 60_000 + f"{word},9").encode(encoding)
    )
    assert cluster_table(tmp_path / "t.csv", 2).to_frame().name.iloc[-1] == word
