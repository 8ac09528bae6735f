import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, generic_filter
from skimage.measure import label

from quantize.kernels import sieve
from quantize.spatial import cleaning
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


@given(st.integers(0, 999), shapes, st.integers(2, 40))
def test_each_small_region_in_turn_joins_the_label_that_it_borders_most(seed, shape, min_size):
    labels = np.random.default_rng(seed).integers(6, size=np.minimum(shape, 12), dtype=np.uint8)
    wanted = np.pad(labels, 1)
    for place in zip(*np.nonzero(wanted), strict=True):
        while (
            region := (regions := label(wanted, connectivity=1)) == regions[place]
        ).sum() < min_size:
            beside = (np.roll(region, step, axis) & ~region for step in (-1, 1) for axis in (0, 1))
            votes = sum(np.bincount(wanted[each], minlength=6) for each in beside)[1:]
            if not votes.any():
                break
            wanted[region] = votes.argmax() + 1
    found = np.concatenate(list(without_small_regions([labels], min_size, 5)))
    np.testing.assert_array_equal(found, wanted[1:-1, 1:-1])


@pytest.mark.parametrize("shape", [(1, 600), (600, 1)])
def test_work_on_a_thin_map_does_not_grow_with_the_smallest_size(monkeypatch, shape):
    class Counted(np.ndarray):
        reads = 0

        def __getitem__(self, place):
            Counted.reads += 1
            return super().__getitem__(place)

    def as_python(arrays, *bounds):
        held.append(len(arrays.labels))
        counted = arrays._replace(labels=arrays.labels.view(Counted))
        sieve.absorb_small_regions.__wrapped__(counted, *bounds)

    held, labels = [], np.uint8(1 + np.arange(600) % 2).reshape(shape)
    monkeypatch.setattr(cleaning, "absorb_small_regions", as_python)
    strips = list(without_small_regions(np.split(labels, shape[0]), 300, 2))
    assert np.ptp(np.concatenate(strips)) == 0
    assert Counted.reads < 20 * labels.size
    assert sum(held) < 10 * labels.size
