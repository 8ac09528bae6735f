import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage.measure import regionprops
from sklearn.metrics import adjusted_rand_score

from quantize import segment
from quantize.image.segmenting import superpixels


def test_position_has_the_same_effect_at_any_resolution(photo):
    small = segment(photo, 6, position=0.6)
    large = segment(photo.repeat(3, 0).repeat(3, 1), 6, position=0.6)
    assert adjusted_rand_score(small.indices.ravel(), large.indices[1::3, 1::3].ravel()) > 0.9
    assert len(small.regions().areas) < len(segment(photo, 6).regions().areas)


def test_smoothing_and_a_smallest_size_remove_speckle(cutout):
    truth = np.arange(80)[:, None] + np.zeros(90) >= 40
    noisy = np.random.default_rng(0).normal(100 + 50 * truth, 20).clip(0, 255).astype(np.uint8)
    assert (segment(noisy, 2).indices != truth).mean() > 0.08
    for options in ({"smooth": 1.5}, {"min_size": 50}):
        assert (segment(noisy, 2, **options).indices != truth).mean() < 0.015
    cleaned = segment(cutout, 5, min_size=30, smooth=1)
    assert cleaned.regions().areas.min() >= 30
    np.testing.assert_array_equal(cleaned.label_map() == 0, cutout[..., 3] == 0)


def test_superpixels_of_a_reduced_copy_follow_the_true_edges(monkeypatch):
    monkeypatch.setattr(superpixels, "WORKING_PIXELS", 10_000)
    rows, columns = np.mgrid[:400, :500]
    disc = np.hypot(rows - 203, columns - 241) < 150
    picture = np.where(disc[..., None], [220, 40, 40], [20, 60, 160])
    assert len(segment(picture, superpixels=50).regions().areas) == 50
    assert (segment(picture, 2, superpixels=50).mask(2) != disc).mean() < 0.001


def test_the_table_of_regions_equals_scikit_image(photo):
    regions = segment(photo, 3, min_size=20).regions(photo)
    for at, wanted in enumerate(regionprops(regions.labels, photo)):
        assert regions.areas[at] == wanted.area
        assert tuple(regions.boxes[at, [1, 0, 3, 2]]) == wanted.bbox
        assert tuple(regions.centers[at, ::-1]) == pytest.approx(wanted.centroid)
        np.testing.assert_allclose(regions.colors[at], wanted.intensity_mean, atol=0.5)


def test_the_command_writes_each_kind_of_output(cli, photo):
    Image.fromarray(photo).save("a.png")
    cli(
        "segment",
        "a.png",
        "-k",
        2,
        "--min-size",
        30,
        "--regions",
        "png",
        "--boundaries",
        "--masks",
        "--cutouts",
    )
    regions, mask = (
        np.asarray(Image.open("a-k2-regions.png")),
        np.asarray(Image.open("a-k2-mask2.png")),
    )
    rows = list(csv.DictReader(Path("a-k2-regions.csv").read_text().splitlines()))
    np.testing.assert_array_equal(
        np.array([row["cluster"] == "2" for row in rows])[regions - 1], mask
    )
    np.testing.assert_array_equal(
        Image.open("a-k2-cutout2.png"), np.dstack([photo, mask * 255]) * mask[..., None]
    )
    outlined = (np.asarray(Image.open("a-k2-boundaries.png")) != photo).any(axis=2)
    assert outlined[1:][mask[1:] != mask[:-1]].all()
    assert outlined.mean() < 0.15
