import base64
import io
import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from string import Formatter

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from PIL import Image

from quantize.report.words import _chinese
from tests.report.phrases import literal_phrases

HOSTILE = "<img src=x onerror=alert(1)> {k} $a^$ 名"


def page_of(path="r.html"):
    page = Path(path).read_text(encoding="utf-8")
    assert not re.search(r"""(src|href)=["']?(?!["']?data:)""", page.replace("&lt;img src=", ""))
    assert "<img src=x" not in page
    return page


def test_every_phrase_has_a_chinese_form_with_the_same_fields():
    assert set(literal_phrases()) <= set(_chinese())
    for phrases in _chinese().items():
        english, chinese = (
            {part[1:3] for part in Formatter().parse(text) if part[1]} for text in phrases
        )
        assert english == chinese


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_verb_reports_and_keeps_names_as_text(cli, samples, photo, language):
    name, scene = (
        re.sub("<img src=|>", "", HOSTILE) + ".png" if os.name == "nt" else f"{HOSTILE}.png",
        samples / "L7_ETMs.tif",
    )
    Image.fromarray(photo).save(name)
    Path("t.csv").write_text(
        f"{HOSTILE},y\n" + "".join(f"{n % 7},{n % 5}\n" for n in range(40)), encoding="utf-8"
    )
    Path("c.csv").write_text(f"1,{HOSTILE}\n2,b\n3,b\n", encoding="utf-8")
    for words in [
        ("segment", name, "-k", "2..4"),
        ("compress", name, "-o", "small.png"),
        ("palette", name),
        ("compare", "small.png", name),
        ("cluster", "t.csv", "-k", 3),
        ("classify", scene, "-k", 3, "--classes", "c.csv", "-o", "m.tif"),
        ("classify", scene, "-k", 3, "--classes", "c.csv", "--tiles", "-o", "tiles"),
        ("change", scene, scene, "-k", 2),
        ("assess", "m.tif", "change.tif"),
    ]:
        cli(*words, "--report", "r.html", "--lang", language, "--overwrite")
        assert ("onerror" in page_of()) == (words[0] not in ("change", "assess"))
    cli("palette", name, "--report", "r.html", status=1)


def test_a_chinese_page_carries_its_own_letters(cli):
    cli("lab", "beverages", "-o", "r.html", "--lang", "zh")
    font = TTFont(io.BytesIO(base64.b64decode(re.search(r"woff;base64,([^)]+)", page_of())[1])))
    assert {ord(letter) for letter in page_of() if letter > "\u2e80"} == set(font.getBestCmap())


@contextmanager
def in_a_browser(path):
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no Chromium on PATH")
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page()
        page.goto(Path(path).absolute().as_uri())
        yield page


def test_chinese_headings_are_drawn_with_the_embedded_font(cli):
    cli("lab", "image", "--lang", "zh", "-o", "r.html")
    with in_a_browser("r.html") as page:
        page.evaluate("document.fonts.ready")
        page.screenshot()
        send = page.context.new_cdp_session(page).send
        send("DOM.enable")
        send("CSS.enable")
        root = send("DOM.getDocument")["root"]["nodeId"]
        headings = send("DOM.querySelectorAll", {"nodeId": root, "selector": "h1, h2"})["nodeIds"]
        used = [send("CSS.getPlatformFontsForNode", {"nodeId": node})["fonts"] for node in headings]
    assert len(used) > 2
    assert all(any(font["isCustomFont"] for font in fonts) for fonts in used)


def test_the_slider_in_a_browser(cli):
    Image.new("RGB", (400, 200), "red").save("a.bmp")
    cli("compress", "a.bmp", "--palette", "blue", "--report", "r.html")
    with in_a_browser("r.html") as page:
        slider = page.locator(".slider")
        for share in (0.25, 0.8):
            slider.click(position={"x": 400 * share, "y": 150})
            row = np.asarray(Image.open(io.BytesIO(slider.screenshot())).convert("RGB"))[150]
            assert (row[:, 0] > row[:, 2]).mean() == pytest.approx(share, abs=0.04)
        page.set_viewport_size({"width": 340, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 340


@pytest.mark.parametrize("count", [1, 2])
def test_the_messages_of_a_run_are_in_chinese_too(cli, samples, count):
    rows = "1,2\n3,4\n" * 3 + "5,\n" * count + "合计,9\n" * count
    Path("t.csv").write_text("标题\n" * count + "甲,乙\n" + rows, encoding="utf-8")
    scene = ["classify", samples / "L7_ETMs.tif", "--bands", f"1-{count}", "--nodata", 60]
    for run in (["cluster", "t.csv"], scene):
        cli(*run, "-k", 3, "--report", "r.html", "--lang", "zh", "--overwrite")
        messages = re.findall(r"<li>(.*?)</li>", page_of())
        assert len(messages) > 1
        assert all(message.endswith("。") for message in messages)
        assert not re.search(r"\b(rows?|lines?|bands|each)\b", " ".join(messages))
