from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from quantize import cluster_table
from quantize.table.agreement import Agreement

ROWS = "1.0,a\n1.1,a\n1.2,b\n9.0,b\n9.1,b\n9.2,\n"


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 3)), min_size=1))
def test_the_adjusted_rand_index(pairs):
    known, labels = zip(*pairs, strict=True)
    index = Agreement.of("class", known, np.array(labels), 4).adjusted_rand
    assert index == pytest.approx(adjusted_rand_score(known, labels))


@pytest.mark.parametrize("verb", [["cluster"], ["lab", "table"]])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"x,species\n{ROWS}", []),
        (ROWS, []),
        (f"x,grade\n{ROWS}".replace("a\n", "1\n").replace("b\n", "2\n"), ["--truth", "grade"]),
    ],
)
def test_known_classes_are_scored_and_not_clustered(cli, verb, text, options):
    Path("t.csv").write_text(text)
    [record] = cli(*verb, "t.csv", "-k", 2, *options, "--json").records
    assert record["agreement"]["matrix"] == [[2, 0], [1, 2]]
    assert record["agreement"]["accuracy"] == 0.8


def test_cluster_prints_and_reports_the_scores(cli):
    Path("t.csv").write_text(f"x,species\n{ROWS}")
    assert "accuracy is 80.00%" in cli("cluster", "t.csv", "-k", 2, "--report", "r.html").stdout
    assert "Confusion matrix" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("typed", "classes"),
    [
        (["Café", "cafe\u0301", "café.", "café", "café", "ｃａｆé"], ["café", "tea"]),
        (["AA", "AA", "Aa", "aa", "AA", "AA"], ["AA", "Aa", "aa", "tea"]),
    ],
)
def test_spellings_of_a_word_are_one_class_but_codes_keep_their_case(tmp_path, typed, classes):
    rows = [f"{n / 10 + 9 * (n > 5)},{name}" for n, name in enumerate([*typed, "tea", "tea"])]
    (tmp_path / "t.csv").write_text("\n".join(["size,label", *rows]), encoding="utf-8")
    assert cluster_table(tmp_path / "t.csv", 2).agreement.classes == classes
