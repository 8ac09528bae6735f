import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from quantize.cluster import points as points_module
from quantize.cluster.cells import cut_into_cells, merged
from quantize.cluster.points import PointSet, nearest_centers
from quantize.cluster.screening import passes_over
from tests import reference


@given(st.integers(0, 999), st.integers(1, 400), st.integers(1, 7), st.integers(1, 70))
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_pass_equals_the_reference_even_on_ties(dtype, seed, count, columns, k):
    rng = np.random.default_rng(seed)
    # Sorted whole numbers give many ties, and tight blocks that prune most centres.
    rows = np.sort(rng.integers(12, size=(count, columns)), axis=0).astype(dtype)
    centers, weights = rng.integers(12, size=(k, columns)).astype(float), rng.random(count)
    found = PointSet(rows, weights).assign(centers)
    distances = reference.squared_distances(rows, centers)
    members = np.eye(k)[distances.argmin(axis=1)].T * weights
    np.testing.assert_array_equal(found.labels, distances.argmin(axis=1))
    np.testing.assert_array_equal(nearest_centers(rows, centers), found.labels)
    np.testing.assert_array_equal(found.distances, distances.min(axis=1))
    np.testing.assert_allclose(found.sums, members @ rows)
    np.testing.assert_allclose(found.masses, members.sum(axis=1))
    np.testing.assert_allclose(found.errors, members @ distances.min(axis=1))


def test_machine_code_equals_the_same_kernels_run_as_python(monkeypatch):
    rows = reference.blobs(0, 200, 4)
    compiled = PointSet(rows).assign(rows[:20])
    for name in ("pack_blocks", "assign_blocks", "add_up_clusters"):
        monkeypatch.setattr(points_module, name, getattr(points_module, name).__wrapped__)
    plain = PointSet(rows).assign(rows[:20])
    np.testing.assert_array_equal(plain.distances, compiled.distances)
    np.testing.assert_array_equal(plain.sums, compiled.sums)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("columns", "k"), [(3, 9), (7, 40), (31, 21)])
def test_screening_first_gives_the_numbers_of_a_careful_pass(dtype, columns, k):
    rows = reference.blobs(0, 70_001 // columns, columns).round(1).astype(dtype)
    points = PointSet(rows, np.arange(len(rows)) % 3 / 2)
    _, assign_fully = passes_over(points)
    assert assign_fully != points.assign
    centers = rows[:k].astype(float, order="F")
    np.testing.assert_equal(vars(assign_fully(centers)), vars(points.assign(centers)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("columns", "k"), [(32, 1), (33, 5), (130, 21), (1001, 7)])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-8, 0), (1e9, 0), (1, 1e4)])
def test_wide_points_are_screened_to_the_labels_of_a_careful_pass(dtype, columns, k, scale, shift):
    rng = np.random.default_rng(columns)
    rows = reference.blobs(0, 70_001 // columns + 1, columns)
    centers = rows[:k].copy()
    # A tenth of the points lie so near a border that 16 bits cannot tell their side.
    count = len(rows) // 10
    pairs = centers[rng.integers(k, size=(2, count))]
    rows[-count:] = pairs.mean(axis=0) + rng.normal(0, 1e-4, (count, columns))
    rows[k] *= 1000
    rows, centers = (rows * scale + shift).astype(dtype), centers * scale + shift
    points = PointSet(rows, np.arange(len(rows)) % 3 / 2)
    assign, assign_fully = passes_over(points)
    assert assign != points.assign
    assign(rows[-k:].astype(float))
    quick, full, careful = assign(centers), assign_fully(centers), points.assign(centers)
    for found in (quick, full):
        np.testing.assert_array_equal(found.labels, careful.labels)
        np.testing.assert_allclose(found.sums, careful.sums, 1e-9, 1e-9 * scale)
        np.testing.assert_allclose(found.masses, careful.masses)
        assert found.sse == pytest.approx(careful.sse, rel=1e-6, abs=0)
    np.testing.assert_allclose(full.distances, careful.distances, 1e-12)


@given(st.integers(0, 999), st.integers(1, 30))
def test_merging_is_wards_method(seed, k):
    rows = reference.blobs(seed, 40, 2)
    labels = fcluster(linkage(rows, "ward"), k, "maxclust")
    wanted = sorted(rows[labels == label].mean(axis=0).tolist() for label in set(labels))
    np.testing.assert_allclose(sorted(merged(rows, np.ones(40), k).tolist()), wanted)


def test_cells_order_every_row_and_put_weightless_ones_last():
    rows, weights = reference.blobs(1, 1000, 2), np.arange(1000.0) % 5
    order, means = cut_into_cells(rows, weights, 4)
    assert sorted(order) == list(range(1000))
    assert not weights[order[800:]].any()
    assert reference.squared_distances(rows, means).min(axis=1).mean() < 0.2
