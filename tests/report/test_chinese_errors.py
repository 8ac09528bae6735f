import ast
import re
from pathlib import Path

import pytest

from quantize.report.words import Words
from tests.report.phrases import PACKAGE

# Only `cluster` can meet these.
NOT_IN_LABS = re.compile("model|prototypes|xlsx|a plot")


def test_every_error_of_the_labs_and_tables_has_a_chinese_form():
    messages = [
        "".join(
            getattr(part, "value", "") if isinstance(part, ast.Constant) else "7" for part in parts
        )
        for path in [*PACKAGE.glob("labs/**/*.py"), *PACKAGE.glob("table/**/*.py")]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call)
        for parts in [getattr(node.exc.args[0], "values", node.exc.args[:1])]
    ]
    assert len(messages) > 40
    left = [
        text
        for text in messages
        if Words("zh").error(text) == text and not NOT_IN_LABS.search(text)
    ]
    # A test below has the one whose place is put together first.
    assert set(left) <= {"7", "77", "7: 7 is not a number"}


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("table t.csv", 1, "t.csv：第 3 行 y 列的 'tall' 不是数值"),
        ("table no.csv", 1, "no.csv：找不到该文件"),
        ("image t.csv", 1, "t.csv：无法识别图像格式"),
        ("table -o t.pdf", 2, "报告的扩展名"),
        ("table --init-rows P1,Q", 2, "找不到样本 'Q'"),
        ("table --max-iter 0", 2, "'--max-iter' 的取值有误：0 不在"),
        ("table --seed x", 2, "'--seed' 的取值有误：'x' 不是"),
        ("tables", 2, "'NAME' 的取值有误：'tables' 无效"),
        ("table --prts", 2, "没有选项"),
        ("table a b", 2, "多余的参数：b"),
    ],
)
def test_a_lab_gives_its_errors_in_chinese(cli, words, status, message):
    Path("t.csv").write_text("x,y\n1,2\n2,tall\n3,4\n5,6\n")
    assert cli("lab", *words.split(), "--lang", "zh", status=status).stderr.startswith(
        f"错误：{message}"
    )
