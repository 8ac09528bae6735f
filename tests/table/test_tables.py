import csv
import datetime
import io
import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from quantize import InputError, OptionError, QuantizeError, cluster_table
from quantize.cluster.models.saved import SavedModel
from quantize.cluster.models.scaling import Scaling
from quantize.table.io.delimited import _may_hold_formula
from quantize.table.io.numbers import to_number

ROWS = [
    ["id", "name", "height", "income"],
    ["0001", "Ann", "172.5", "12500"],
    ["0002", "Bob", "160.25", "-8300.5"],
    ["0003", "Cy", "181", "21000"],
    ["0004", "Di", "158.7", "1250000"],
]
VALUES = [[172.5, 12500], [160.25, -8300.5], [181, 21000], [158.7, 1250000]]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def table(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return tmp_path / "t.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "，"),
        CLEAN.replace("\n", ",\n,,,,\n\n"),
        CLEAN.partition("\n")[2],
        "Survey of 2024, final\n\n" + CLEAN + "Source: us\n",
        "Survey,,,\n" + CLEAN,
        CLEAN + "Total,,672.45,1275199.5\n",
        CLEAN.replace("Ann", '"Ann,\nsenior"').replace("1250000", '"$1,250,000"'),
        GERMAN,
        "sep=;\n" + GERMAN,
        GERMAN.replace("12500\n", "12.500\n").replace("1250000", "1.250.000"),
        GERMAN.replace("12500\n", "12\xa0500\n").replace("-8300", "−8 300"),
        GERMAN.replace(";", " "),
    ],
)
def test_files_as_people_save_them(table, text):
    assert cluster_table(table(text), 2).values.numbers.tolist() == VALUES


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *(
            (code, ["身高", "收入"])
            for code in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk")
        ),
        ("gbk", ["体重", "价格"]),
        ("cp1252", ["Größe", "Gehalt in €"]),
        ("cp1252", ["Année", "Durée"]),
        ("cp1252", ["Año", "income"]),
        ("cp1252", ["Temp °C", "Länge"]),
        ("utf-8", ["Année", "x"]),
    ],
)
def test_encodings(table, encoding, names):
    text = CLEAN.replace("height", names[0]).replace("income", names[1])
    assert list(cluster_table(table(text, encoding), 2).columns) == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("181", "tall"), "row 4, column height: 'tall' is not a number"),
        (CLEAN.replace("181", "inf"), "row 4, column height"),
        (CLEAN.replace("Bob", "Bob,Jr"), "row 3 has 5 cells"),
        (CLEAN.replace("Bob", '"Bob'), "line 3 opens a quote"),
        ("a;b\n1,234;5\n2,500;7\n", "1,234 in a may have a decimal mark"),
        ("a,b\n", "no rows"),
        ("", "empty"),
        ("a,b\nx,y\nz,w\n", "no column holds numbers"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(table, text, message):
    with pytest.raises(InputError, match=message):
        cluster_table(table(text), 2)


def test_options_settle_what_is_ambiguous(table):
    path = table("a;b\n1,234;5\n2,500;7\n")
    assert cluster_table(path, 1, decimal=",", columns="a").centers.item() == pytest.approx(1.867)
    assert cluster_table(path, 1, decimal=".", columns=[1]).centers.item() == 1867
    years = table("land,2019,2020\nA,1.5,2\nB,3,4\n")
    assert cluster_table(years, 1).columns == ("2019", "2020")
    assert len(cluster_table(years, 1, header=False).labels) == 3
    with pytest.raises(OptionError, match="land, 2019, 2020"):
        cluster_table(years, 1, columns="x")


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_numbers(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert to_number(text, marks[1]) == cents / 100


@given(st.text('0123456789,;.\t "\n-#ab中'))
def test_any_text_gives_a_result_or_a_clear_error(table, text):
    try:
        result = cluster_table(table(text), 2)
    except QuantizeError as error:
        assert str(error)
    else:
        assert result.sizes.sum() == (result.labels >= 0).sum() > 0


def test_cells_come_back_as_typed_and_text_is_never_a_formula(table, tmp_path):
    names = ["=1+1", "@SUM(A1)", "-2+3", "张三"]
    text = CLEAN.replace("181", "").replace("172.5", "172.50")
    for old, new in zip(("Ann", "Bob", "Cy", "Di"), names, strict=True):
        text = text.replace(old, new)
    result = cluster_table(table(text), 2)
    assert "1 row with a missing value left unlabelled: 4." in result.notes
    result.save(tmp_path / "out.csv")
    content = (tmp_path / "out.csv").read_bytes().decode()
    assert list(csv.reader(io.StringIO(content))) == [
        ["\ufeffid", "name", "height", "income", "cluster"],
        ["0001", "'=1+1", "172.50", "12500", "1"],
        ["0002", "'@SUM(A1)", "160.25", "-8300.5", "1"],
        ["0003", "'-2+3", "", "21000", ""],
        ["0004", "张三", "158.7", "1250000", "2"],
    ]
    result.save(tmp_path / "out.xlsx")
    page = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in page[2]] == ["0001", "=1+1", 172.5, 12500, 1]
    assert (page["B2"].data_type, page["C2"].number_format) == ("s", "0.00")


def test_a_workbook_keeps_its_dates_and_formats(tmp_path):
    book, day = openpyxl.Workbook(), datetime.datetime(2024, 5, 6)
    page = book.create_sheet("数据")
    for row in [["Title"], [], ["no", "day", "x"], [1, day, 0.5], [2, day, "9.5"], [3, day, 9]]:
        page.append(row)
    page["A4"].number_format = "0000"
    book.save(tmp_path / "in.xlsx")
    result = cluster_table(tmp_path / "in.xlsx", 2)
    result.save(tmp_path / "out.xlsx")
    result.save(tmp_path / "out.csv")
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]] == [
        1,
        day,
        0.5,
        1,
    ]
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "0001,2024-05-06,0.5,1"


def test_a_frame_with_marks_and_outliers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": np.r_[rng.normal(0, 1, 99), rng.normal(50, 1, 99), 900, np.nan], "y": 7.0}
    )
    result = cluster_table(frame.set_axis(range(500, 700)), 3)
    assert [each["likely_outliers"] for each in result.clusters()] == [False, False, True]
    assert result.clusters()[2]["marks"] == [{"column": "x", "value": "high"}]
    assert result.centers[1].tolist() == pytest.approx([frame.x[99:198].mean(), 7])
    assert result.to_frame().cluster[[500, 698, 699]].tolist() == [1, 3, pd.NA]
    assert "cluster" not in frame


def test_scalings_follow_their_definitions():
    rows = np.random.default_rng(0).integers(1, 30, (50, 2)).astype(float)
    ranks = stats.rankdata(rows, axis=0)
    wanted = {
        "standard": stats.zscore(rows),
        "range": (rows - rows.min(axis=0)) / np.ptp(rows, axis=0),
        "rank": ranks / 50,
        "normal": stats.norm.ppf((ranks - 1 / 3) / (50 + 1 / 3)),
        "log": np.log(rows),
    }
    for kind, values in wanted.items():
        np.testing.assert_allclose(Scaling.fitted(kind, rows, "ab").apply(rows), values, atol=1e-12)
    with pytest.raises(InputError, match="a has negative"):
        Scaling.fitted("log", -rows, "ab")


@pytest.mark.parametrize(
    "words", ["--scale normal", "--algorithm prototypes", "--algorithm modes", "--metric cosine"]
)
def test_a_saved_model_labels_new_rows(cli, words):
    Path("a.csv").write_text("x,y,pet\n1,9,cat\n2,8,cat\n9,1,dog\n8,2,dog\n9,2,dog\n")
    Path("b.csv").write_text("pet;y;x\ndog;2;8\ncat;9;1\n")
    cli("cluster", "a.csv", "-k", 2, "--save-model", "m.json", *words.split())
    cli("cluster", "b.csv", "--model", "m.json")
    fitted = pd.read_csv("a-clusters.csv").cluster
    assert pd.read_csv("b-clusters.csv", sep=";").cluster.tolist() == [fitted[3], fitted[0]]
    assert fitted[3] != fitted[0]


VERSION_1 = {
    "format": "quantize-model",
    "version": 1,
    "kind": "table",
    "names": ["height", "income"],
    "scaling": {"kind": "standard", "offsets": [170, 0], "spreads": [10, 1e6], "curves": []},
    "projection": None,
    "smoothing": {},
    "metric": {"name": "euclidean"},
    "centers": [[1, 0], [-1, 0]],
    "colors": [],
}


def test_a_model_of_version_1_opens(table, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(VERSION_1))
    assert cluster_table(table(CLEAN), model=tmp_path / "m.json").labels.tolist() == [0, 1, 0, 1]


@given(
    st.sampled_from(sorted(VERSION_1)),
    st.sampled_from(
        [None, 2, "x", [], [[]], [[1]], [1, "a"], {}, {"name": "kernel"}, [[1, 2, 3]], [[1e999, 0]]]
    ),
)
def test_a_damaged_model_is_refused_or_still_whole(tmp_path, key, value):
    (tmp_path / "m.json").write_text(json.dumps(VERSION_1 | {key: value}))
    try:
        saved = SavedModel.load(tmp_path / "m.json", "table")
    except InputError as error:
        assert "model" in str(error)
    else:
        assert saved.model.centers.tolist() == VERSION_1["centers"]


@pytest.mark.parametrize("columns", ["1", "1-2", "1-3", "1-5"])
def test_plots_in_any_number_of_dimensions(cli, columns):
    np.savetxt(
        "a.txt",
        np.random.default_rng(0).normal(size=(40, 5)),
        header="身高 $b$ c d e",
        encoding="utf-8",
    )
    [record] = cli(
        "cluster", "a.txt", "-k", "2..4", "--columns", columns, "--plot", "--json"
    ).records
    assert record["columns"][0] == "身高"
    assert record["sweep"]["suggested"] == len(record["clusters"])
    assert {path.name for path in Path().glob("*.png")} == {"a-clusters.png", "a-clusters-k.png"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,x,y\nA,n.d.,3\nB,1,2\nC,3,4\nD,8,9\nE,9,9", "row 2, column x"),
        ("name,x\nA,n.d.\nB,1\nC,3\nD,8\nE,9", "row 2, column x"),
        ("x,y\n1,oops\n1,2\n3,4\n8,9", "row 2, column y"),
        ("name,x,y\n,cm,kg\nB,1,2\nC,3,4\nD,8,9", "row 2, column x"),
        ("Name,Sales\nA,1,200\nB,2,300\nC,9,100\nD,3,400", "hold the delimiter"),
    ],
)
def test_a_slip_near_the_header_is_named(table, text, message):
    with pytest.raises(InputError, match=message):
        cluster_table(table(text), 2)


@pytest.mark.parametrize(
    ("text", "columns", "labels"),
    [
        ('x,y\n"A",1,2\n"B",2,3\n"C",8,9', ["x", "y"], 3),
        ("land,2022,2021,total\nA,1,2,3\nB,2,3,5\nC,8,9,17", ["2022", "2021", "total"], 3),
        ("Report,,\nYear,2024,\nname,x,y\nA,1,2\nB,2,3\nC,8,9", ["x", "y"], 3),
        ("name,x,Price Index\nA,1,100\nB,2,120\nC,8,130\n#4 Di,,", ["x", "Price Index"], 4),
        ("name,x\nA,1\nB,2\nC,9\n合  计,12\n平均分,4", ["x"], 5),
    ],
)
def test_headers_and_last_rows(table, text, columns, labels):
    result = cluster_table(table(text), 2)
    assert list(result.columns) == columns
    assert len(result.labels) == labels
    assert (result.labels >= 0).sum() == 3


@pytest.mark.parametrize("decimal", [None, ","])
def test_stored_numbers_take_no_decimal_mark_from_text(tmp_path, decimal):
    frame = pd.DataFrame({"x": ["1,5", "2,5"], "y": [2.125, 3.375], "note": ["a\rb", "c"]})
    frame[["x", "y"]].to_excel(tmp_path / "t.xlsx", index=False)
    for source in (frame, tmp_path / "t.xlsx"):
        np.testing.assert_allclose(cluster_table(source, 1, decimal=decimal).centers, [[2, 2.75]])
    np.testing.assert_allclose(cluster_table(frame.y, 1).centers, [[2.75]])


def test_a_formula_with_a_comma_stays_text(table, tmp_path):
    cluster_table(table("name;x;y\n-1,2+3;1;2\nb;2;3\nd;8;9"), 2).save(tmp_path / "out.csv")
    assert "'-1,2+3;" in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize(
    "around", ["{}", "调查表\n{}", "{}来源：我们\n", "Survey\n\n{}Total,345\n"]
)
def test_two_columns_of_whole_numbers_are_not_one_of_decimals(table, around):
    result = cluster_table(table(around.format("height,weight\n170,60\n165,55\n180,80\n")), 1)
    assert result.values.numbers.tolist() == [[170, 60], [165, 55], [180, 80]]


def test_a_lone_column_of_decimal_commas_is_asked_about_unless_one_number_has_none(table):
    path = table("Höhe\n170,6\n165,55\n180,8\n")
    with pytest.raises(InputError, match="170,6 may be one number or two"):
        cluster_table(path, 1)
    assert cluster_table(path, 1, decimal=",").values.numbers[0].tolist() == [170.6]
    assert cluster_table(path, 1, decimal=".").values.numbers[0].tolist() == [170, 6]
    assert cluster_table(table("Höhe\n170,6\n165\n"), 1).values.numbers[0].tolist() == [170.6]


@pytest.mark.parametrize(
    ("first", "rows"), [("482,561,655", 2), ("1,2,3", 3), ("900,400,500", 3), ("0.2,0.1,0.1", 3)]
)
def test_wavelengths_are_a_header(table, first, rows):
    assert len(cluster_table(table(f"{first}\n0.1,0.2,0.3\n0.4,0.3,0.1\n"), 1).labels) == rows


@given(st.lists(st.text("-+=@1.,e \t", max_size=4), min_size=1, max_size=5), st.sampled_from(";|"))
def test_the_quick_search_for_formulas_misses_no_sum(cells, delimiter):
    if any(re.match(r" *([=@]|[+-]1+[+-]1)", cell) for cell in cells):
        assert _may_hold_formula(delimiter.join(cells), delimiter)


def test_columns_of_one_name_are_all_used(table):
    path = table("a,a,a 2\nx,y,p\nx,z,p\nx,z,p\nx,y,p\n")
    result = cluster_table(path, 2, algorithm="modes", header=True)
    assert (len(set(result.columns)), result.labels.tolist()) == (3, [0, 1, 1, 0])
