import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, generic_filter
from skimage.measure import label

from quantize.spatial.cleaning import by_majority, without_small_regions
from quantize.spatial.smoothing import reach_of, smoothed

shapes = st.tuples(st.integers(1, 30), st.integers(1, 30))


@given(st.integers(0, 999), shapes, st.sampled_from([0.5, 2]))
def test_without_edges_it_is_a_gaussian_blur_that_ignores_nodata(seed, shape, sigma):
    planes = np.random.default_rng(seed).random((2, *shape), np.float32)
    blur = {"sigma": sigma, "mode": "constant", "radius": reach_of(sigma), "axes": (-2, -1)}
    wanted = gaussian_filter(planes, **blur) / gaussian_filter(np.ones(shape), **blur)
    np.testing.assert_allclose(smoothed(planes, np.ones(shape, bool), sigma), wanted, atol=1e-5)
    valid = planes[0] > 0.3
    np.testing.assert_allclose(
        smoothed(np.where(valid, 7, 999)[None], valid, sigma)[0, valid], 7, rtol=1e-5
    )


@given(st.integers(0, 999), shapes, st.sampled_from([3, 5]))
def test_majority_equals_the_reference(seed, shape, side):
    def vote(square):
        own, votes = int(square[len(square) // 2]), np.bincount(square.astype(int), minlength=5)
        votes[0] = 0
        return own if not own or votes[own] == votes.max() else votes.argmax()

    labels = np.random.default_rng(seed).integers(5, size=shape, dtype=np.uint8)
    np.testing.assert_array_equal(
        by_majority(labels, side), generic_filter(labels, vote, side, mode="constant")
    )


@given(st.integers(0, 999), shapes, st.integers(2, 12), st.integers(1, 9))
def test_no_small_region_is_left_however_the_map_is_cut(seed, shape, min_size, cuts):
    labels = np.random.default_rng(seed).choice(np.uint8([0, 1, 1, 1, 1, 2, 2, 3]), shape)
    strips = [strip for strip in np.array_split(labels, cuts) if len(strip)]
    whole, cut = (
        np.concatenate(list(without_small_regions(s, min_size, 3))) for s in ([labels], strips)
    )
    np.testing.assert_array_equal(cut, whole)
    np.testing.assert_array_equal(whole == 0, labels == 0)

    def sizes(of):
        regions = label(of, connectivity=1)
        return np.bincount(regions.ravel())[regions]

    assert (sizes(whole) >= np.minimum(min_size, sizes(labels > 0)))[labels > 0].all()
    np.testing.assert_array_equal(
        whole[sizes(labels) >= min_size], labels[sizes(labels) >= min_size]
    )
