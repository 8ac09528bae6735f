"""Tables in which the numbers to be clustered are easy to mistake."""

import openpyxl
import pandas as pd
import pytest

from quantize import InputError, cluster_table

MARKS = [[80, 90, 70], [60, 50, 55], [85, 95, 90], [55, 52, 50], [70, 72, 71], [64, 61, 88]]
BODY = "".join(
    f"{name},{a},{b},{c}\n" for name, (a, b, c) in zip("甲乙丙丁戊己", MARKS, strict=True)
)
HEADER = "姓名,语文,数学,英语\n"


@pytest.fixture
def read(tmp_path):
    def numbers(text):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return cluster_table(tmp_path / "t.csv", 2).values.numbers.tolist()

    return numbers


@pytest.mark.parametrize(
    "text",
    [
        HEADER + BODY + "合计,1,2,3\n制表人：张三\n",
        HEADER + BODY + "合计（元）,1,2,3\n2024年1月5日\n",
        HEADER + BODY + "平均分,1,2,3\n最高分,1,2,3\n最低分,1,2,3\n",
        HEADER + BODY + "制表人：张三,审核：李四\n",
        HEADER + "小计,1,2,3\n" + BODY,
        HEADER + BODY + ",414,420,424\n",
        HEADER + "全国,414,420,424\n" + BODY,
        HEADER + BODY.replace("己", "Max"),
        "姓名,1,2,3\n" + BODY,
        "姓名,语文,数学,800\n" + BODY,
        "张三,缺考,1,2\n" + BODY,
        HEADER + BODY.replace("己", "Max") + "Total,1,2,3\nMin,1,2,3\n",
        ("marks, class 1\n" + HEADER + BODY).replace(",", "，").replace("s，", "s,"),
        pd.DataFrame(MARKS).to_csv(),
        pd.DataFrame(MARKS).to_csv(index=False),
        "".join(f"{row},\n" for row in MARKS),
        "".join(f"({a},{b},{c})\n" for a, b, c in MARKS),
    ],
)
def test_only_the_marks_are_clustered(read, text):
    assert read(text) == MARKS


@pytest.mark.parametrize(
    "text",
    [
        "学生数据\n2,10\n8,4\n5,8\n",
        "身高，体重\n2,10\n8,4\n5,8\n",
        "(2,10)\n(8,4)\n(5,8)\n",
        "x,y\n2,10\n8，4\n5,8\n",
    ],
)
def test_pairs_are_two_columns(read, text):
    assert read(text) == [[2, 10], [8, 4], [5, 8]]


@pytest.mark.parametrize(
    ("name", "cells", "is_id"),
    [
        ("手机", [13812345678, 15912345678, 18612340000, 13900001111, 13700001111], True),
        ("用户ID", [7, 3, 9, 12, 5], True),
        ("userid", [7, 3, 9, 12, 5], True),
        ("id", [1.0, 2.0, 3.0, 4.0, 5.0], True),
        ("座号", [7, 3, 9, 12, 5], True),
        ("n", [1, 2, 3, 4, 5], True),
        ("鞋号", [37, 43, 39, 42, 35], False),
        ("账号余额", [7, 3, 9, 12, 5], False),
        ("GDP", [471400000000, 578600000000, 395400000000, 688200000000, 100000000000], False),
        ("NO", [22.0, 3.0, 40.0, 9.0, 5.0], False),
        ("paid", [7, 3, 9, 12, 5], False),
        ("x", [1, 2, 3, 4, 5], False),
        ("age", [18, 19, 20, 21, 22], False),
    ],
)
def test_ids_are_told_from_measurements(name, cells, is_id):
    columns = cluster_table(pd.DataFrame({name: cells, "y": [5, 1, 4, 9, 9]}), 2).columns
    assert (name not in columns) == is_id


def test_a_percentage_is_a_share_as_in_a_workbook(read):
    assert read("rate\n5%\n0.06\n50%\n") == [[0.05], [0.06], [0.5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("收入\n50,947\n61,200\n", "--decimal"),
        ("town\tpeople\nA\t1.234\nB\t12.000\nC\t900\n", "--decimal"),
    ],
)
def test_what_cannot_be_settled_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_formulas_without_results_are_not_written_back_empty(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "sum", "remark"], [1, "=A2*2"], [5, "=A3*2"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    frame = cluster_table(tmp_path / "t.xlsx", 2).to_frame()
    assert frame.to_numpy().tolist() == [["1", "=A2*2", "", 1], ["5", "=A3*2", "", 2]]


@pytest.mark.parametrize(
    ("header", "start", "is_id"),
    [
        ("age,y", 18, False),
        ("depth,y", 1, False),
        ("year,y", 2001, False),
        ("x,y", 0, False),
        ("X,Y", 1, False),
        ("温度,产量", 0, False),
        ("", 18, False),
        ("", 2001, False),
        ("", 1, True),
        ("X,score", 1, True),
        ("Row,y", 37, True),
        ("Sample number,y", 1, True),
        (",y", 0, True),
    ],
)
def test_a_column_that_counts_upwards_is_an_id_only_by_its_name(read, header, start, is_id):
    rows = [[start + n, n * n % 11 + 0.5] for n in range(30)]
    text = header + "\n" + "".join(f"{a},{b}\n" for a, b in rows)
    assert read(text) == [row[is_id:] for row in rows]


@pytest.mark.parametrize(
    ("name", "cells", "is_used"),
    [
        *((name, [0, 0, 1, 2, 2], False) for name in ("target", "Label", "class", "类别", "标签")),
        ("true_label", [-1.0, -1.0, 1.0, 1.0, 1.0], False),
        ("Type", [1, 1, 2, 7, 7], False),
        ("order date", [45296, 45333, 45290, 45353, 45355], False),
        ("日期", [20240105, 20240211, 20231230, 20240302, 20240304], False),
        ("target", [10.5, 10.5, 31.2, 8.0, 4.4], True),
        ("class size", [30, 30, 41, 25, 25], True),
        ("candidates", [45296, 45333, 45290, 45353, 45355], True),
    ],
)
def test_known_classes_and_dates_are_no_features(name, cells, is_used):
    frame = pd.DataFrame({"y": [5, 1, 4, 9, 9], name: cells})
    assert (name in cluster_table(frame, 2).columns) == is_used
    assert cluster_table(frame, 2, columns=["y", name]).columns == ("y", name)


def test_known_classes_are_left_out_among_words_too():
    frame = pd.DataFrame({"type": list("aabb"), "class": list("xyxy"), "size": list("ssll")})
    result = cluster_table(frame, 2, algorithm="modes")
    assert result.columns == ("type", "size")
    assert "Left out as known classes: class." in result.notes


@pytest.mark.parametrize(
    "text",
    [
        "depth,flow\n# measured in March, by the river\n2,10\n8,4\n5,8\n",
        "depth,flow\n#metres,litres\n2,10\n8,4\n5,8\n",
        'depth,flow\n"# in March, by the river",\n2,10\n8,4\n5,8\n',
        "# a; b; c\n" * 200 + "depth,flow\n2,10\n# gap\n#7,7\n8,4\n5,8\n#end\n",
        "depth flow\n# in March\n2 10\n8 4\n5 8\n",
        "# depth,flow\n# measured in March, by the river\n2,10\n8,4\n5,8\n",
        "site,depth,flow\n# 2020, 3, 4\n#a1,2,10\nb,8,4\n#c,5,8\n",
        "colour,depth,flow\n#ff0000,2,10\n#00ff00,8,4\n#000,5,8\n",
        "#,depth,flow\n1,2,10\n2,8,4\n3,5,8\n",
    ],
    ids=range(9),
)
def test_a_comment_is_neither_the_header_nor_a_row(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    result = cluster_table(tmp_path / "t.csv", 2)
    assert (result.columns, len(result.labels)) == (("depth", "flow"), 3)
    assert result.values.numbers.tolist() == [[2, 10], [8, 4], [5, 8]]


def test_a_spreadsheets_error_is_no_comment(read):
    with pytest.raises(InputError, match="row 3, column x"):
        read("x,y\n1,2\n#DIV/0!,3\n4,5\n6,7\n")


def test_one_two_three_may_be_data(read):
    assert read("1,2,3\n10,11,13\n20,25,21\n")[0] == [1, 2, 3]
