import numpy as np
import pytest

import quantize
from quantize.image.color.spaces import SPACES
from quantize.image.palettes.distinct import FEWEST_PIXELS, DistinctColors
from quantize.image.palettes.repaint import nearest_indices, tally
from tests import reference


def pixels_of(count, levels=256):
    """Random colours, with the corners of the cube at the end."""
    pixels = np.random.default_rng(count).integers(levels, size=(count, 3)) * (255 // (levels - 1))
    pixels[-8:] = (np.arange(8)[:, None] >> np.arange(3) & 1) * 255
    return pixels.astype(np.uint8)


@pytest.mark.parametrize("count", [16, 1025, 5000])
@pytest.mark.parametrize("levels", [2, 16, 256])
def test_each_colour_is_listed_once_with_its_count(count, levels):
    pixels = pixels_of(count, levels)
    distinct = DistinctColors.of(pixels)
    colors, counts = np.unique(pixels, axis=0, return_counts=True)
    order = np.lexsort(distinct.colors.T[::-1])
    np.testing.assert_array_equal(distinct.colors[order], colors)
    np.testing.assert_array_equal(distinct.counts[order], counts)
    places = distinct.for_pixels(np.arange(len(colors)))
    np.testing.assert_array_equal(distinct.colors[places], pixels)


def test_bins_are_the_boxes_that_hold_the_colours():
    corners = pixels_of(8) // 255 * 250
    steps = np.array([[0, 0, 0], [0, 0, 0], [0, 0, 0], [4, 4, 0]], np.uint8)
    distinct = DistinctColors.of((corners[:, None] + steps).reshape(-1, 3))
    colors, counts = distinct.binned(8)
    assert sorted(colors.tolist()) == sorted(np.add(corners, [1, 1, 0]).tolist())
    assert counts.tolist() == [4] * 8
    assert all(distinct.binned(most)[1].sum() == 32 for most in range(1, 18))


def test_thinning_noise_keeps_each_colour_its_share():
    pixels = pixels_of(600_000)
    pixels[:100_000] = 77
    colors, counts = DistinctColors.of(pixels).thinned()
    assert len(colors) < 200_000
    assert counts[(colors == 77).all(axis=1)].sum() / counts.sum() == pytest.approx(1 / 6, rel=1e-3)
    np.testing.assert_allclose(np.average(colors, 0, counts), pixels.mean(axis=0), atol=0.1)


@pytest.mark.parametrize("k", [1, 16, 64, 65, 300])
def test_many_pixels_get_the_nearest_colour_and_the_first_on_a_tie(k):
    pixels, palette = pixels_of(FEWEST_PIXELS + 5, 16), pixels_of(k + 8, 6)[-k:]
    distances = reference.squared_distances(pixels.astype(float), palette.astype(float))
    indices = nearest_indices(pixels, palette, SPACES["rgb"])
    np.testing.assert_array_equal(indices, distances.argmin(axis=1))
    counts, error = tally(pixels, palette, indices)
    np.testing.assert_array_equal(counts, np.bincount(indices, minlength=k))
    assert error == pytest.approx(distances.min(axis=1).mean() / 3, rel=1e-12)


@pytest.mark.parametrize("space", ["rgb", "lab"])
def test_a_large_palette_is_fitted_to_all_the_colours(space):
    picture = np.random.default_rng(0).normal(128, 20, (200, 200, 3)).astype(np.uint8)
    result = quantize.segment(picture, 100, space=space)
    # A rule for stopping leaves the fit to a histogram.
    assert result.mse < quantize.segment(picture, 100, space=space, min_gain=0.01).mse
    assert len(result.palette) == 100
    assert result.counts.all()


@pytest.mark.parametrize("side", [200, 1100])
def test_a_large_picture_of_few_colours_is_kept(side):
    picture = pixels_of(side * side, 6).reshape(side, side, 3)
    picture[7, :20] = np.arange(1, 21)[:, None]  # A sample would miss some of these.
    result = quantize.segment(picture, 256)
    np.testing.assert_array_equal(result.to_array(), picture)
    assert len(result.palette) == 6**3 + 20


def test_a_sampled_picture_is_repainted_whole_and_alike_on_any_threads():
    picture = np.random.default_rng(0).integers(100, 132, (1100, 1100, 3), np.uint8)
    one, three = (quantize.segment(picture, 70, jobs=jobs) for jobs in (1, 3))
    np.testing.assert_array_equal(one.to_array(), three.to_array())
    some = picture.reshape(-1, 3)[::101].astype(float)
    distances = reference.squared_distances(some, one.palette.astype(float))
    np.testing.assert_array_equal(one.indices.ravel()[::101], distances.argmin(axis=1))
