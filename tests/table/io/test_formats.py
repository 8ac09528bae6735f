import numpy as np
import pytest
import xlwt
from scipy.io import savemat

from quantize import InputError, cluster_table

POINTS = [[2, 10], [2.5, -5], [8, 4]]
ARFF = """% 注释
@RELATION points

@attribute 'the name' string
@ATTRIBUTE x NUMERIC
@attribute\ty real
@attribute class {甲, 'b, c'}
@DATA
'O\\'Neil, A',2,10,甲
% between
"B" , 2.5 , -5 , 'b, c' % beside
{0 C, 1 8, 2 4}
D,?,1,甲
"""


def read(path, **options):
    return cluster_table(path, 1, **options)


@pytest.mark.parametrize(
    "text",
    [
        "A1(2, 10), A2(2.5, -5), A3(8, 4)",
        "Split these 3 points into 2 clusters:\nA1(2,10) A2(2.5,-5)\nA3(8,4).\nStart at A1(2,10).",
        "设有样本A₁（2，10）、A₂（2.5，−5）、A₃（8，4），取k=2。",
        "x1 = (2 10)^T\nx2 = (2.5 -5)^T\nx3 = (8 4)^T\n",
        "x1=[2;10]; x2=[2.5;-5]; x3=[8;4];",
        "(2, 10), (2.5, -5), (8, 4)",
        "X = [2 10; 2.5 -5; 8 4];",
        "array([[ 2. , 10. ],\n       [ 2.5, -5. ],\n       [ 8. ,  4. ]])",
        "1. (2, 10)\n2. (2.5, -5)\n3. (8, 4)\n",
        "A1\t(2, 10)\nA2\t(2.5, -5)\nA3\t(8, 4)\n",
        ARFF,
    ],
)
def test_typed_points_and_arff(tmp_path, text):
    (tmp_path / "t.txt").write_text(text, encoding="utf-8")
    assert read(tmp_path / "t.txt").values.numbers.tolist() == POINTS


def test_arff_keeps_its_words(tmp_path):
    (tmp_path / "t.arff").write_text(ARFF, encoding="utf-8")
    frame = read(tmp_path / "t.arff").to_frame()
    assert frame["the name"].tolist() == ["O'Neil, A", "B", "C", "D"]
    assert frame["class"].tolist() == ["甲", "b, c", "甲", "甲"]


@pytest.mark.parametrize("cell", ["(18, 25]", "(18, 25)\tyes", '"[0.5, 0.25]"'])
def test_cells_with_brackets_stay_words(tmp_path, cell):
    (tmp_path / "t.tsv").write_text(f"a\t{cell}\nb\t{cell}\n" * 3)
    assert read(tmp_path / "t.tsv", algorithm="modes").values.words[0, 0] == "a"


def test_amounts_in_brackets_are_no_points(tmp_path):
    (tmp_path / "t.tsv").write_text("a\tb\n(1,200)\t5.5\n(2,300)\t6.5\n")
    assert read(tmp_path / "t.tsv").values.numbers.tolist() == [[-1200, 5.5], [-2300, 6.5]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"A(1, 2), B(3, 4), C(5, 6", "line 1: 'C.5, 6' is not a point"),
        (b"A(1, 2)\nB(3, 4)\nC(5.6)\n", "line 3: 'C.5.6.' is not a point"),
        (b"A(1, 2)\nB(3, 4)\nC(5, 6, 7)", "line 3 has a point of 3 numbers, not 2"),
        (b"@relation r\n@attribute x real\n@data\n1,2\n", "row 4 has 2 cells"),
        (b"MATLAB 7.3 MAT-file", "-v7"),
        (b"MATLAB 5.0 MAT-file", "damaged"),
        (b"\x93NUMPY\x01", "damaged"),
        (b"\xd0\xcf\x11\xe0", "damaged"),
    ],
)
def test_a_slip_is_named(tmp_path, content, message):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t")


def test_xls(tmp_path):
    book = xlwt.Workbook()
    book.add_sheet("说明").write(0, 0, "标题")
    page = book.add_sheet("数据")
    for at, row in enumerate([["学号", "x", "y"], *([n + 7, *p] for n, p in enumerate(POINTS))]):
        for column, value in enumerate(row):
            page.write(at, column, value)
    book.save(tmp_path / "t.xls")
    result = read(tmp_path / "t.xls")
    assert (result.columns, result.values.numbers.tolist()) == (("x", "y"), POINTS)


def test_npy_never_unpickles(tmp_path):
    np.save(tmp_path / "t.npy", np.array(POINTS, np.float32))
    assert read(tmp_path / "t.npy").values.numbers.tolist() == POINTS
    np.save(tmp_path / "t.npy", np.array(POINTS, object))
    with pytest.raises(InputError, match="pickle"):
        read(tmp_path / "t.npy")


@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({"k": 2, "meas": POINTS, "species": np.array(["a", "b", "a"], object)}, {}),
        ({"X": POINTS, "y": [1, 2, 1]}, {}),
        (dict(zip("xy", np.transpose(POINTS), strict=True)), {}),
        ({"X": POINTS, "larger": np.eye(9)}, {"sheet": "X"}),
    ],
)
def test_mat(tmp_path, variables, options):
    savemat(tmp_path / "t.mat", variables)
    result = read(tmp_path / "t.mat", **options)
    assert result.values.numbers.tolist() == POINTS
    assert bool(result.agreement) == ("meas" in variables or variables.keys() == {"X", "y"})


@pytest.mark.parametrize(("encoding", "name"), [("gbk", "张三"), ("cp1252", "Müller")])
def test_the_first_telling_letter_may_come_late(tmp_path, encoding, name):
    (tmp_path / "t.csv").write_text("who,x\n" + f"{'a' * 300},1\n" * 1000 + f"{name},2\n", encoding)
    assert read(tmp_path / "t.csv").to_frame()["who"].iloc[-1] == name
