import numpy as np
import pytest
from PIL import Image, ImageSequence
from skimage.measure import label, regionprops

from quantize import segment

Z, Y, X = np.mgrid[:30, :40, :50]
BALLS = [(Z - z) ** 2 + (Y - 20) ** 2 + (X - x) ** 2 < 60 for z, x in ((8, 12), (21, 12), (15, 36))]
INSIDE = np.any(BALLS, axis=0)


def stack(noise=2):
    noise = np.random.default_rng(0).normal(0, noise, Z.shape)
    return np.uint16(30_000 + 50 * INSIDE + noise)


def test_balls_that_touch_across_pages_are_split_and_measured():
    found = segment(stack(), 2, objects=True, pixel_size="1x1x2mm").objects
    assert [row["z"] for row in found] == pytest.approx([8, 15, 21], abs=0.3)
    lone = found[1]
    assert (lone["pixels"], lone["mm3"]) == (BALLS[2].sum(), 2 * BALLS[2].sum())
    assert (lone["length_mm"], lone["width_mm"]) == pytest.approx((30, 15), abs=1)
    assert lone["red"] == pytest.approx(30_050, abs=1)


def test_smoothing_reaches_across_pages():
    """Averaging the five pixels of a page would leave a tenth of them wrong."""
    wanted = np.repeat([0, 1], 200)[:, None, None]
    pages = np.uint16(np.random.default_rng(0).normal(1000 + 100 * wanted, 90, (400, 1, 5)))
    assert (segment(pages, 2, smooth=2).indices != wanted).mean() < 0.02


def test_a_smallest_size_counts_voxels():
    pages = stack(15)
    pages[:, 2, 45] = 30_060
    labels = segment(pages, 2, min_size=25).label_map()
    assert np.bincount(label(labels, connectivity=1).ravel())[1:].min() >= 25
    assert (labels[:, 2, 45] == 2).all()


@pytest.mark.parametrize("options", [{"merge": "auto"}, {"merge": 3}, {"superpixels": 200}])
def test_regions_are_volumes(options):
    result = segment(stack(), **options)
    assert (
        result.k == label(result.label_map(), connectivity=1).max() == options.get("superpixels", 3)
    )
    assert ((result.centers[result.indices, 0] > 30_025) != INSIDE).mean() < 0.003


def test_the_table_of_regions_equals_scikit_image():
    regions = segment(stack(), 2).regions()
    for at, wanted in enumerate(regionprops(regions.labels)):
        assert tuple(regions.boxes[at, [2, 1, 0, 5, 4, 3]]) == wanted.bbox
        assert tuple(regions.centers[at, ::-1]) == pytest.approx(wanted.centroid)


def test_light_that_fades_with_depth_is_evened_out():
    pages = np.uint16((1000 + 500 * INSIDE) * np.exp(-Z / 25))
    assert (segment(pages, 2, flatten=True).mask(2) == INSIDE).all()


def test_the_command_writes_pages(cli):
    first, *rest = map(Image.fromarray, stack())
    first.save("a.tif", append_images=rest)
    options = "--labels", "tif", "--regions", "npy", "--masks", "--cutouts", "--boundaries"
    cli("segment", "a.tif", "-k", 2, "--objects", *options, "--report", "r.html")
    for name, wanted in (("labels", INSIDE + 1), ("mask2", INSIDE)):
        pages = ImageSequence.all_frames(Image.open(f"a-k2-{name}.tif"))
        np.testing.assert_array_equal(np.array(pages), wanted)
    assert Image.open("a-k2-boundaries.tif").n_frames == 30
    assert np.load("a-k2-regions.npy").max() == 3
