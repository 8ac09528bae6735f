import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from quantize import segment
from quantize.image.segmenting.units import PixelSize

Y, X = np.mgrid[:240, :320]


def ellipse(y, x, long, short=None, angle=0):
    along = (X - x) * np.cos(angle) + (Y - y) * np.sin(angle)
    across = (Y - y) * np.cos(angle) - (X - x) * np.sin(angle)
    return np.hypot(along / long, across / (short or long)) < 1


def objects(mask, **options):
    return segment(np.where(mask, 40, 220), 2, objects=True, **options).objects


def test_a_packed_pile_of_seeds_is_split():
    places = [(40 + 26 * r, 40 + 30 * c + 15 * (r % 2)) for r in range(6) for c in range(7)]
    found = objects(np.any([ellipse(y, x, 15.6) for y, x in places], axis=0))
    assert [row["pixels"] for row in found] == pytest.approx([750] * 42, rel=0.06)


@pytest.mark.parametrize("zoom", [1, 6])
def test_overlapping_discs_are_split_at_any_size(zoom):
    mask = ellipse(120, 100, 50) | ellipse(120, 165, 30)
    assert len(objects(mask.repeat(zoom, 0).repeat(zoom, 1))) == 2


@pytest.mark.parametrize(
    "mask",
    [
        ellipse(120, 160, 120, 9, 0.5),
        ellipse(120, 160, 80) & ~ellipse(120, 160, 50),
        ellipse(120, 160, 80, 45) & ~ellipse(120, 160, 12),
        ellipse(120, 120, 80, 50) | ellipse(120, 230, 60, 2) | ellipse(120, 290, 5),
    ],
    ids=["needle", "ring", "seed with an eye", "leaf with a stalk"],
)
def test_one_object_stays_whole(mask):
    assert [row["pixels"] for row in objects(mask)] == [mask.sum()]


def test_specks_and_pinholes_are_ignored_unless_a_size_is_given():
    disc, speck = ellipse(100, 100, 40), ellipse(200, 250, 3)
    found = objects(disc & ~ellipse(100, 110, 2) | speck)
    assert ([row["pixels"] for row in found], found.specks) == ([disc.sum()], 1)
    assert len(objects(disc | speck, min_size=10)) == 2


def test_seeds_beside_a_large_card_are_no_specks():
    assert len(objects((abs(X - 110) < 90) & (abs(Y - 120) < 100) | ellipse(50, 270, 8))) == 2


@pytest.mark.parametrize("angle", [0, 0.4, 2])
def test_measurements(angle):
    [row] = objects(ellipse(100, 150, 60, 20, angle), pixel_size="0.5 mm")
    assert (row["x"], row["y"], row["hex"], row["at_edge"]) == (150, 100, "#282828", False)
    assert (row["length_mm"], row["width_mm"]) == pytest.approx((60, 20), abs=0.6)
    assert row["mm2"] == pytest.approx(np.pi * 300, rel=0.01)


def test_a_square_is_measured_by_its_sides():
    [row] = objects((X < 50) & (Y < 50))
    assert (row["length"], row["width"], row["at_edge"]) == (50, 50, True)


@pytest.mark.parametrize("text", ["0.1mm", "100 µm", "0.01CM", "254dpi", ".1x.1x.1mm"])
def test_pixel_sizes(text):
    assert PixelSize.parse(text).spacing == pytest.approx([0.1] * 3)


def test_the_background_is_what_holds_the_border_however_small():
    picture = np.select([ellipse(120, 160, 20), ellipse(120, 160, 150, 110)], [120, 40], 220)
    [leaf] = segment(picture, 3, objects=True).objects
    assert leaf["class 2 share"] == pytest.approx(400 / 16_500, rel=0.02)
    [spot] = segment(picture, 3, objects=True, background=[1, 3]).objects
    assert spot["hex"] == "#787878"
    cut_out = np.dstack([picture, (picture < 220) * 255])
    assert segment(cut_out, 2, objects=True).objects[0]["pixels"] == leaf["pixels"]


@pytest.mark.parametrize("light", ["shade", "glare"])
def test_uneven_light_is_evened_out_without_hollowing_large_objects(light):
    mask = ellipse(120, 110, 80) | ellipse(40, 270, 20) | ellipse(200, 280, 20)
    fall = np.exp(-((X - 300) ** 2 + (Y - 60) ** 2) / 60_000)
    picture = np.where(mask, 110, 230) * fall if light == "shade" else mask * 60 + 170 * fall + 10
    picture = np.uint8(picture + np.random.default_rng(0).normal(0, 1.5, mask.shape))
    wanted = mask if light == "glare" else ~mask
    assert (segment(picture, 2).mask(2) != wanted).mean() > 0.1
    assert (segment(picture, 2, flatten=True).mask(2) != wanted).mean() < 0.001


def test_colour_alone_ignores_a_shadow():
    disc = ellipse(120, 160, 70)
    picture = (
        np.where(disc[..., None], [150, 200, 140], [220, 170, 160]) * (1 - (X > 160) / 2)[..., None]
    )
    assert (segment(np.uint8(picture), 2, space="ab").mask(1) == disc).all()
    assert segment(np.uint8(X % 256), 4, space="ab").k == 1


def test_the_command_writes_the_table_and_the_numbers(cli):
    Path("in").mkdir()
    Image.fromarray(ellipse(60, 60, 30) | ellipse(150, 200, 40)).save("in/two.png")
    Image.new("L", (9, 9)).save("in/none.png")
    cli("segment", "in", "-k", 2, "--objects", "--labels", "png", "-o", "out")
    rows = list(csv.DictReader(Path("out/two-objects.csv").read_text().splitlines()))
    numbers = np.asarray(Image.open("out/two-numbers.png"))
    assert [int(row["pixels"]) for row in rows] == np.bincount(numbers.ravel())[1:].tolist()
    assert Image.open("out/two-objects.png").size == (320, 240)
    counts = csv.DictReader(Path("out/classes.csv").read_text().splitlines())
    assert [row["objects"] for row in counts] == ["0", "2"]
