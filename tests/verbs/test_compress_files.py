"""`compress` left to run on a site's folder."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

import quantize
from quantize.image.jobs import compress_outcome


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def pixels(path):
    return np.asarray(Image.open(path).convert("RGBA"))


@pytest.fixture
def site(cli, photo):
    for name in (
        "raw/e.png",
        ".well-known/f.png",
        "a.png",
        "a.jpg",
        "a.jpg.png",
        "a.gif",
        "a.avif",
        "a.webp",
    ):
        Path("site", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(photo).save(Path("site", name))
    Image.fromarray(photo).save("site/exact.webp", lossless=True)
    Path("site/index.html").write_text("<img src=a.jpg>")
    Path("site/.git").mkdir()
    Path("site/.git/config").write_text("secret")
    return contents("site")


def test_a_site_keeps_its_names_and_lossy_files_their_pixels(cli, site):
    cli("compress", "site", "-o", "dist", "--copy-others", "--exclude", "raw/")
    dist = contents("dist")
    assert dist.keys() == site.keys() - {".git/config"}
    for name in ("raw/e.png", ".well-known/f.png", "index.html"):
        assert dist[name] == site[name]
    for name in ("a.jpg", "a.avif", "a.webp"):
        np.testing.assert_array_equal(pixels(f"dist/{name}"), pixels(f"site/{name}"))
    for name in ("a.png", "a.jpg.png", "exact.webp"):
        assert len(dist[name]) < 0.6 * len(site[name])
    assert len(dist["a.jpg"]) < len(site["a.jpg"])
    cli("compress", "dist", "--check", "--exclude", "raw")


@pytest.mark.parametrize(
    ("patterns", "done"),
    [
        (["*", "!*/", "!e.png"], ["raw/e.png"]),
        (["/a.*", "raw"], ["exact.webp"]),
        (["**/*.png", "a.[!g]*", "exact*"], ["a.gif"]),
    ],
)
def test_patterns_are_those_of_gitignore(cli, site, patterns, done):
    cli("compress", "site", "-o", "dist", *(f"--exclude={pattern}" for pattern in patterns))
    assert list(contents("dist")) == done


def test_bitmaps_become_png_even_if_that_is_larger(cli):
    for name in ("a.bmp", "b.tif", "c.ppm"):
        Image.new("RGB", (1, 1)).save(name)
    cli("compress", ".", "-o", "dist")
    assert contents("dist").keys() == {"a.png", "b.png", "c.png"}


@pytest.mark.parametrize("quality", [95, 50])
def test_a_check_fails_until_the_folder_is_compressed(cli, site, quality):
    words = "compress", "site", "--quality", quality
    assert "nothing was written" in cli(*words, "--in-place", "--dry-run").stderr
    cli(*words, "-o", "dist", "--dry-run", "--copy-others", "--skip-existing")
    assert "a.png: it would shrink from" in cli(*words, "--check", status=1).stderr
    assert (contents("site"), Path("dist").exists()) == (site, False)
    cli(*words, "--in-place")
    once = contents("site")
    cli(*words, "--check")
    cli(*words, "--in-place")
    assert contents("site") == once != site


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and modes")
def test_in_place_touches_only_what_was_plainly_meant(cli, photo):
    Path("site").mkdir()
    text = PngImagePlugin.PngInfo()
    text.add_text("Copyright", "Example Studio")
    for name in ("master.png", "backup.png", "site/locked.png", "site/own.png"):
        Image.fromarray(photo).save(name, pnginfo=text)
    Path("site/link.png").symlink_to("../master.png")
    os.link("backup.png", "site/twin.png")
    Path("site/locked.png").chmod(0o444)
    before = contents(".")
    for inputs in (["site"], sorted(Path("site").iterdir())):
        cli("compress", *inputs, "--in-place")
    assert [name for name, content in contents(".").items() if content != before[name]] == [
        "site/own.png"
    ]
    assert Path("site/twin.png").samefile("backup.png")
    assert Image.open("site/own.png").text == {"Copyright": "Example Studio"}


def test_a_jpeg_in_place_keeps_its_pixels_and_all_its_tags(cli, photo):
    tags = Image.Exif()
    tags[0x010F] = "Maker"
    Image.fromarray(photo).save("a.jpg", exif=tags)
    before = pixels("a.jpg")
    assert cli("compress", "a.jpg", "--in-place", "--json").records[0]["status"] == "done"
    np.testing.assert_array_equal(pixels("a.jpg"), before)
    assert Image.open("a.jpg").getexif()[0x010F] == "Maker"


def test_a_cut_jpeg_is_reported(cli, samples):
    Path("a.jpg").write_bytes((samples / "rocket.jpg").read_bytes()[:50_000])
    assert "cut short" in cli("compress", "a.jpg", status=1).stderr


def test_a_size_never_spoils_a_picture_in_silence(cli, samples):
    words = "compress", samples / "rocket.jpg", "--max-size", "12kB"
    assert "--format png" in cli(*words, "-o", "out/", status=1).stderr
    run = cli(*words, "-o", "a.png", "--json")
    assert run.records[0]["spoiled"]
    assert "visibly spoiled" in run.stderr


@pytest.mark.parametrize(
    "words", ["", "--quality 0", "-k 4", "--shared-palette", "--palette tan,teal"]
)
def test_the_markers_of_a_nine_patch_stay_exact(cli, photo, words):
    picture = np.dstack([photo, np.full(photo.shape[:2], 255, np.uint8)])
    picture[[0, -1]] = picture[:, [0, -1]] = 0
    picture[0, 70:73] = picture[40:42, 0] = (0, 0, 0, 255)
    picture[-1, 1:3] = (255, 0, 0, 255)
    Image.fromarray(picture).save("button.9.png")
    cli("compress", "button.9.png", "-o", "out", *words.split())
    for side in (np.s_[[0, -1]], np.s_[:, [0, -1]]):
        np.testing.assert_array_equal(pixels("out/button.9.png")[side], picture[side])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-o a.jpg -k 8", "must end in .png, .gif or .webp"),
        ("-o a.avif", "must end in .png, .gif or .webp"),
        ("-o a.png --format gif", "does not end in .gif"),
        ("--lossless --quality 50", "lossless keeps every pixel"),
        ("--check -o out", "--check cannot be used with --output"),
        ("--copy-others", "needs -o"),
    ],
)
def test_conflicts_get_one_message(cli, samples, words, cause):
    assert cause in cli("compress", samples / "rocket.jpg", *words.split(), status=2).stderr


def test_a_size_is_never_passed_by_a_copy(cli, photo):
    page = Image.fromarray(photo)
    page.save("pages.tif", save_all=True, append_images=[page])
    result = cli("compress", "pages.tif", "-o", "out/", "--max-size", "2kB", status=1)
    assert "cannot fit in 2 kB" in result.stderr


def test_the_report_says_what_a_size_has_spoiled(cli, photo):
    Image.fromarray(photo).save("a.png")
    cli("compress", "a.png", "--max-size", "700", "--report", "page.html")
    assert "visibly spoiled" in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize(("stored", "words"), [("BMP", []), ("JPEG", ["-k", 8])])
def test_a_misnamed_file_that_is_repainted_becomes_what_its_name_says(cli, photo, stored, words):
    Image.fromarray(photo).save("a.png", stored)
    cli("compress", "a.png", "-o", "out/", *words)
    assert Image.open("out/a.png").format == "PNG"


def test_a_gradient_that_packs_better_whole_loses_nothing(cli):
    down, across = np.mgrid[:256, :256].astype(np.uint8)
    Image.fromarray(np.dstack([down, across, down])).save("a.png", compress_level=1)
    [record] = cli("compress", "a.png", "--json").records
    assert record["status"] == "done"
    np.testing.assert_array_equal(pixels("a-compressed.png"), pixels("a.png"))


@pytest.mark.parametrize(("share", "is_exact"), [(0.95, True), (0.85, False)])
def test_a_palette_must_save_a_tenth_over_an_exact_file(cli, photo, monkeypatch, share, is_exact):
    Image.fromarray(photo).save("a.png", compress_level=1)
    padded = bytes(round(share * len(quantize.compress(photo, lossless=True).content)))
    lossy = replace(quantize.compress(photo), content=padded)
    monkeypatch.setattr(compress_outcome, "compress_picture", lambda *_: lossy)
    [record] = quantize.compress_files(["a.png"], dry_run=True)
    assert record["lossless"] == is_exact


def test_a_gif_shares_a_palette_with_a_translucent_picture(cli, photo):
    Image.fromarray(photo).save("a.gif")
    Image.fromarray(np.dstack([photo, photo[..., 0]])).save("b.png")
    cli("compress", "a.gif", "b.png", "--shared-palette", "-o", "out")
    assert (pixels("out/a.gif")[..., 3] == 255).all()


def test_a_copy_is_skipped_though_it_has_no_comparison(cli, site):
    words = "compress", "site", "-o", "dist", "--compare", "--skip-existing", "--json"
    cli(*words)
    assert {record["status"] for record in cli(*words).records} == {"skipped"}


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_copied_link_follows_its_original_to_another_folder(cli):
    for name in ("v1", "v2"):
        Path("site", name).mkdir(parents=True)
        Path("site", name, "version.txt").write_text(name)
        Path("site/latest").unlink(missing_ok=True)
        Path("site/latest").symlink_to(name)
        cli("compress", "site", "-o", "dist", "--copy-others", "--skip-existing")
        assert Path("dist/latest/version.txt").read_text() == name


@pytest.mark.parametrize("words", [["-", "-o", "."], [".", "-o", "-"]])
def test_a_pipe_takes_no_folder(cli, words):
    assert "folder" in cli("compress", *words, status=2, stdin=b"").stderr


def test_a_misnamed_file_never_grows_in_place(cli, photo):
    Image.fromarray(photo).save("a.png", "JPEG", quality=5, optimize=True)
    before = Path("a.png").read_bytes()
    cli("compress", "a.png", "--in-place", "-k", 256)
    assert Path("a.png").read_bytes() == before
