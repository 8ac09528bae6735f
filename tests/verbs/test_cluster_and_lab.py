import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import quantize
from quantize.report.plotting import rendered
from quantize.support.text import NOT_XML

TABLE = "x,y\n1,2\n2,1\n8,9\n9,8\n9,9\n"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("t.csv", "cluster t.csv -k 2 -o t.csv"),
        ("t.csv", "cluster t.csv -k 2 -o no/../t.csv"),
        ("t.csv", "cluster t.csv -k 2 --save-model t.csv"),
        ("t.svg", "cluster t.svg -k 2 --plot t.svg"),
        ("t-k.png", "cluster t-k.png -k 2..3 --plot t.png"),
        ("t.html", "cluster t.html -k 2 --report t.html"),
        ("t.html", "lab beverages t.html -o t.html"),
        ("t.docx", "lab table --check t.docx -o t.docx"),
        ("r-parts/table-1.csv", "lab beverages r-parts/table-1.csv -o r.html --parts"),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_no_output_replaces_the_table(cli, name, words, flags):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(TABLE)
    assert "is an input" in cli(*words.split(), *flags, status=2).stderr
    assert [path.read_text() for path in Path().rglob("*.*")] == [TABLE]


def test_no_output_replaces_the_model_under_another_name(cli):
    Path("t.csv").write_text(TABLE)
    quantize.cluster_files("t.csv", 2, save_model="m.json")
    os.link("m.json", "out.csv")
    done = cli("cluster", "t.csv", "--model", "m.json", "-o", "out.csv", "--overwrite", status=2)
    assert "is an input" in done.stderr


def test_data_may_lie_among_the_parts(cli):
    Path("r-parts").mkdir()
    Path("r-parts/mine.csv").write_text(TABLE)
    [record] = quantize.lab_files("beverages", "r-parts/mine.csv", output="r.html", parts=True)
    files = {str(path) for path in Path().rglob("*.*") if path.name != "mine.csv"}
    assert set(record["written"]) == files


def test_control_characters_leave_plots_and_reports_valid(cli):
    Path("t.csv").write_text(TABLE.replace("x,y", "a\x01b,c\uffff--d"), encoding="utf-8")
    cli("cluster", "t.csv", "-k", 2, "--plot", "p.svg", "--report", "r.html")
    assert ElementTree.parse("p.svg").getroot().tag.endswith("svg")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "a\ufffdb" in page
    assert not NOT_XML.search(page)


def test_any_name_can_be_drawn():
    def draw(figure):
        axes = figure.subplots()
        axes.plot([0, 1], label="a\udcff")
        axes.set_xticks([0, 1], ["b\udcff", "c\x02"])
        axes.legend()
        axes.set_title("d" * 100_000)

    content = rendered(draw, "svg")
    assert "c\ufffd" in content.decode()
    ElementTree.fromstring(content)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8(cli):
    name = os.fsdecode("成绩.csv".encode("gbk"))
    Path(name).write_text(TABLE)
    [record] = cli("cluster", name, "-k", 2, "--plot", "--report", "r.html", "--json").records
    assert all(Path(path).exists() for path in record["written"])
    cli("lab", "beverages", name, "-o", f"{name}.html", "--parts")
    assert "\ufffd" in Path(f"{name}.html").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the size of files")
@pytest.mark.parametrize("words", ["-o o.csv", "-o o.xlsx"])
def test_a_write_that_runs_out_of_room_is_named_and_leaves_nothing(cli, words):
    Path("t.csv").write_text("x,y\n" + "".join(f"{n % 7},{n % 5}\n" for n in range(3000)))
    program = (
        "import resource, quantize; from quantize.cli.main import run;"
        "quantize.cluster_table('t.csv', 2);"  # Loading the kernels may write their cache.
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); run()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "cluster", "t.csv", "-k", "2", *words.split()],
        env=os.environ | {"PYTHONPATH": str(Path(quantize.__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (
        1,
        f"Error: cannot write {words[3:]}: File too large\n",
    )
    assert [path.name for path in Path().iterdir()] == ["t.csv"]
