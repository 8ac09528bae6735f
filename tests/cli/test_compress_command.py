import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from quantize.image.copying.copy import without_location

XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF><rdf:Description exif:GPSLatitude="48,51N"
dc:format="kept"><photoshop:City>Paris</photoshop:City></rdf:Description></rdf:RDF></x:xmpmeta>"""
GPS, MAKE, ORIENTATION = 0x8825, 0x010F, 0x0112


def located(photo, file_format, **options):
    tags, buffer, texts = Image.Exif(), io.BytesIO(), PngImagePlugin.PngInfo()
    tags[MAKE], tags[ORIENTATION], tags[GPS] = (
        "Maker",
        6,
        {1: "N", 2: (48.0, 51.0, 7.0), 28: b"Secret place"},
    )
    texts.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
    extra = {"pnginfo": texts} if file_format == "PNG" else {"xmp": XMP}
    Image.fromarray(photo).save(buffer, file_format, exif=tags.tobytes(), **extra, **options)
    return buffer.getvalue()


def test_a_lossy_file_is_kept_unless_something_is_named(cli, photo):
    Path("in").mkdir()
    Path("in/a.webp").write_bytes(located(photo, "WEBP", quality=40))
    Image.fromarray(photo).save("in/a.png")
    run = cli("compress", "in", "-o", "out", "--json", "--compare")
    assert [record["status"] for record in run.records] == ["done", "kept"]
    assert "Total:" in run.stderr
    assert Path("out/a.webp").read_bytes() == without_location(Path("in/a.webp").read_bytes())
    assert Path("out/a-compare.png").exists()
    cli("compress", "in", "-o", "tags", "--keep-metadata")
    assert Path("tags/a.webp").read_bytes() == Path("in/a.webp").read_bytes()
    for named in (("-k", 200), ("--format", "gif"), ("-o", "named.png")):
        assert "larger" in cli("compress", "in/a.webp", *named).stderr


@pytest.mark.parametrize("suffix", ["png", "webp"])
def test_tags_reach_a_new_file_only_on_request(cli, photo, suffix):
    Path("a.png").write_bytes(located(photo, "PNG"))
    cli("compress", "a.png", "-o", f"plain.{suffix}")
    cli("compress", "a.png", "-o", f"tagged.{suffix}", "--keep-metadata")
    plain, tagged = Image.open(f"plain.{suffix}"), Image.open(f"tagged.{suffix}")
    assert not plain.getexif()
    assert (tagged.size, tagged.getexif().get(ORIENTATION)) == ((100, 150), None)
    assert tagged.getexif().get_ifd(GPS)[1] == "N"
    assert b"Paris" in tagged.info["xmp"]


def test_in_place_replaces_only_with_a_smaller_file_of_the_same_format(cli, photo):
    Image.fromarray(photo).save("a.png")
    Image.fromarray(photo).save("b.bmp")
    Image.fromarray(photo).save("fake.png", "WEBP", quality=100)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    cli("compress", ".", "--in-place")
    after = {path: path.read_bytes() for path in Path().iterdir()}
    assert len(after.pop(Path("a.png"))) < len(before.pop(Path("a.png"))) / 2
    assert after == before
    assert cli("compress", "a.png", "--in-place", "--json").records[0]["status"] == "kept"


def test_standard_input_and_output(cli, samples):
    cli("compress", samples / "chelsea.png", "-o", "a.png")
    run = cli("compress", "-", stdin=(samples / "chelsea.png").read_bytes())
    assert run.stdout_bytes == Path("a.png").read_bytes()
    assert "nope.png: No such" in cli("compress", "nope.png", "-o", "-", status=1).stderr
    assert "not a picture" in cli("compress", "-", stdin=b"words", status=1).stderr


def test_a_shared_palette_serves_all_and_is_stable(cli, photo, cutout):
    Path("in").mkdir()
    for name, pixels in {"a": photo, "b": ~photo, "c": cutout}.items():
        Image.fromarray(pixels).save(f"in/{name}.png")
    cli("compress", "in", "-o", "one", "--shared-palette", "-k", 48)
    cli("compress", "one", "-o", "two", "--shared-palette", "-k", 48)
    [palette] = {tuple(Image.open(path).getpalette()) for path in Path("one").iterdir()}
    assert len(palette) == 3 * 48
    assert (
        np.abs(np.asarray(Image.open("one/b.png").convert("RGBA"), int)[..., :3] - ~photo).mean()
        < 9
    )
    for name in ("a.png", "b.png", "c.png"):
        np.testing.assert_array_equal(
            *(Image.open(f"{f}/{name}").convert("RGBA") for f in ("one", "two"))
        )


def test_an_animation_keeps_its_format(cli, photo):
    frames = [Image.fromarray(np.roll(photo, shift, axis=1)) for shift in (0, 9, 18)]
    frames[0].save("a.gif", save_all=True, append_images=frames[1:], duration=[30, 60, 90], loop=2)
    cli("compress", "a.gif", "--quality", 40)
    result = Image.open("a-compressed.gif")
    assert (result.n_frames, result.info["loop"], result.info["duration"]) == (3, 2, 30)


@pytest.mark.parametrize(
    "words",
    [
        "--in-place -o x",
        "--max-size big",
        "--palette nope.gpl",
        "-k 2 --palette red,blue,tan",
    ],
)
def test_wrong_usage(cli, samples, words):
    cli("compress", samples / "rocket.jpg", *words.split(), status=2)


def test_palette_prints_and_exports(cli, samples):
    run = cli("palette", samples / "coffee.png", "-k", 5, "-o", "p.json")
    saved = json.loads(Path("p.json").read_text())
    assert [line.split()[0] for line in run.stdout.splitlines()[1:]] == [
        c["hex"] for c in saved["colors"]
    ]
    assert len(saved["colors"]) == 5


def test_numbered_outputs_are_not_taken_for_inputs(cli, photo):
    Path("in").mkdir()
    for name in ("a.jpg", "a.png", "a.jpg.png"):
        Image.fromarray(photo).save(f"in/{name}")
    cli("compress", "in")
    before = set(Path("in").iterdir())
    cli("compress", "in", "--skip-existing")
    assert set(Path("in").iterdir()) == before


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_an_output_that_is_a_loop_of_links_is_an_error(cli, samples):
    Path("loop").symlink_to("loop")
    assert "cannot write" in cli("compress", samples / "coffee.png", "-o", "loop", status=1).stderr


@pytest.mark.parametrize(("verb", "name"), [("compress", "a.gif"), ("segment", "a.png")])
def test_a_misnamed_animation_does_not_become_a_gif(cli, cutout, verb, name):
    first, second = Image.fromarray(cutout), Image.fromarray(cutout[::-1])
    first.save("a.gif", "PNG", save_all=True, append_images=[second])
    cli(verb, "a.gif", "-k", 64, "-o", "out/")
    assert [path.name for path in Path("out").iterdir()] == [name]
    result = Image.open(f"out/{name}")
    assert (result.format, result.n_frames) == ("PNG", 2)


def test_sixteen_bits_are_not_lost_in_place_nor_called_exact(cli):
    Image.fromarray(np.random.default_rng(0).integers(120, size=(99, 99), dtype="u2")).save("a.png")
    before = Path("a.png").read_bytes()
    cli("compress", "a.png", "--in-place")
    assert Path("a.png").read_bytes() == before
    assert "after scaling to 8 bits" in cli("compress", "a.png").output
