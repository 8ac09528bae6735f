import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage.color import rgb2lab

from quantize import OptionError, kmeans, segment
from quantize.image.color.spaces import SPACES
from quantize.image.palettes.histogram import exact_histogram, sampled_histogram
from tests import reference


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("k", [1, 5, 64, 300])
def test_each_pixel_gets_its_nearest_colour(photo, k, space):
    result = segment(photo, k, space=space)
    points, centers = (SPACES[space].points(p) for p in (photo.reshape(-1, 3), result.palette))
    distances = reference.squared_distances(points, centers)
    chosen = np.take_along_axis(distances, result.indices.reshape(-1, 1), axis=1)[:, 0]
    np.testing.assert_allclose(chosen, distances.min(axis=1), rtol=1e-5)
    assert len(result.palette) == k
    assert result.mse == pytest.approx(
        np.square(result.to_array() - photo.astype(float)).mean(), 1e-4
    )
    np.testing.assert_array_equal(result.counts, np.bincount(result.indices.ravel(), minlength=k))


def test_the_default_is_as_good_as_textbook_passes_on_every_pixel(photo):
    assert segment(photo, 32).mse < 1.02 * segment(photo, 32, init="k-means++", restarts=3).mse


def test_a_given_start_clusters_every_pixel_and_keeps_its_order(photo):
    start = [[255, 255, 255], [0, 0, 0], [200, 0, 0]]
    wanted = kmeans(photo.reshape(-1, 3), 3, init=start, max_iter=4)
    result = segment(photo, 3, init="white, #000, rgb(200, 0, 0)", max_iter=4)
    np.testing.assert_array_equal(result.palette, np.floor(wanted.centers + 0.5))
    assert (result.n_iter, result.stop_reason) == (4, "max_iter")


@given(st.integers(0, 999), st.integers(1, 300), st.sampled_from([3, 4]), st.integers(1, 40))
def test_few_colours_come_back_exact_through_a_file(seed, colors, channels, width):
    rng = np.random.default_rng(seed)
    palette = rng.integers(1, 256, (colors, channels), np.uint8)
    pixels = palette[rng.integers(colors, size=(30, width))]
    content = segment(pixels, colors, space="lab").to_bytes()
    shown = Image.open(io.BytesIO(content)).convert("RGBA"[:channels])
    np.testing.assert_array_equal(shown, pixels)


def test_one_odd_pixel_in_a_large_flat_picture_is_kept():
    pixels = np.zeros((1500, 1500, 3), np.uint8)
    pixels[701, 13] = 1, 2, 3
    assert segment(pixels, 2).mse == 0


@pytest.mark.parametrize(
    ("k", "depth", "kind"), [(2, 1, 3), (3, 2, 3), (16, 4, 3), (17, 8, 3), (257, 8, 2)]
)
def test_png_has_the_smallest_depth(photo, k, depth, kind):
    assert tuple(segment(photo, k).to_bytes()[24:26]) == (depth, kind)


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("k", [1, 2, 16, 256])
def test_clear_and_opaque_pixels_stay_so(cutout, k, space):
    result = segment(cutout, k, space=space)
    before, after = cutout[..., 3], result.to_array()[..., 3]
    np.testing.assert_array_equal(after == 0, before == 0)
    assert (after[before == 255] == 255).all()
    assert len(result.palette) == min(k + 1, 256)
    np.testing.assert_array_equal(result.label_map() == 0, before == 0)


def test_colours_under_clear_pixels_take_no_part(cutout):
    blanked = cutout * (cutout[..., 3:] > 0)
    np.testing.assert_array_equal(segment(cutout, 8).to_array(), segment(blanked, 8).to_array())


def test_a_fully_transparent_picture():
    result = segment(np.zeros((3, 3, 4), np.uint8), 4)
    assert (result.k, result.palette.tolist()) == (0, [[0, 0, 0, 0]])


def test_any_thread_count_gives_the_same_file(samples):
    assert len({segment(samples / "coffee.png", 99, jobs=n).to_bytes() for n in (1, 2, 7)}) == 1


@pytest.mark.parametrize("options", [{"k": 4097}, {"space": "hsv"}, {"init": "red"}, {"init": "x"}])
def test_bad_options(photo, options):
    with pytest.raises(OptionError):
        segment(photo, **{"k": 2} | options)


def test_histograms_equal_numpy():
    pixels = np.random.default_rng(0).integers(0, 70, (200_000, 3), np.uint8)
    colors, counts = np.unique(pixels, axis=0, return_counts=True)
    exact = exact_histogram(pixels)
    order = np.lexsort(exact.colors.T[::-1])
    np.testing.assert_array_equal(exact.colors[order, :3], colors)
    np.testing.assert_array_equal(exact.counts[order], counts)
    binned = sampled_histogram(pixels, 500, len(pixels))
    assert len(binned.colors) <= 500
    assert binned.counts.sum() == len(pixels)
    np.testing.assert_allclose(binned.counts @ binned.colors[:, :3] / 200_000, 34.5, atol=0.3)


def test_spaces_match_their_definitions_and_invert():
    colors = np.random.default_rng(0).integers(256, size=(999, 4), dtype=np.uint8)
    rgb = np.vstack([colors[:, :3], [[0] * 3, [255] * 3, [1, 0, 0]]]).astype(np.uint8)
    np.testing.assert_allclose(SPACES["lab"].points(rgb), rgb2lab(rgb), atol=0.02)
    red = SPACES["oklab"].points(np.array([[255, 0, 0]], np.uint8))
    np.testing.assert_allclose(red, [[0.62796, 0.22486, 0.12585]], atol=1e-4)
    colors[:, 3] |= 1
    for space in SPACES.values():
        for rows in (rgb, colors):
            np.testing.assert_array_equal(space.colors(space.points(rows).astype(float)), rows)


@pytest.mark.parametrize("options", [{}, {"smooth": 0.5}, {"position": 0.01}])
@pytest.mark.parametrize("turns", range(4))
def test_the_sample_reaches_every_side_of_the_picture(options, turns):
    pixels = np.random.default_rng(0).integers(0, 60, (600, 600, 3), np.uint8)
    pixels[-30:] += 190
    labels = np.rot90(segment(np.rot90(pixels, turns), 2, **options).label_map(), -turns)
    assert (labels[-29:] == 2).all()
    assert (labels[:-31] == 1).all()


def test_an_unknown_option_is_named_before_the_picture_is_read():
    with pytest.raises(OptionError, match="smoth"):
        segment("missing.png", 2, smoth=1)
