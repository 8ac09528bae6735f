import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quantize import InputError, OptionError, kmeans
from tests import reference
from tests.reference import blobs

seeds = st.integers(0, 9999)
starts = st.sampled_from(["auto", "k-means++", "random", "first"])


@given(seeds, st.integers(1, 6), st.integers(1, 9))
def test_textbook_passes_equal_the_reference(seed, columns, k):
    points = blobs(seed, 300, columns)
    result = kmeans(points, k, init="first", empty="keep", record=True)
    wanted = reference.lloyd_passes(points, points[:k], result.n_iter)
    for step, (labels, centers) in zip(result.history, wanted, strict=True):
        np.testing.assert_array_equal(step.labels, labels)
        np.testing.assert_allclose(step.centers, centers)
        assert step.sse == pytest.approx(np.square(points - centers[labels]).sum())
    assert (result.stop_reason, result.history[-1].shift) == ("converged", 0)


@given(seeds, st.integers(1, 8))
def test_weights_equal_repetition(seed, k):
    points, repeats = blobs(seed, 120, 3), np.random.default_rng(seed).integers(4, size=120)
    start = blobs(seed + 1, k, 3)
    weighted = kmeans(points, k, repeats, init=start)
    repeated = kmeans(points.repeat(repeats, axis=0), k, init=start)
    np.testing.assert_allclose(weighted.centers, repeated.centers)
    np.testing.assert_array_equal(weighted.sizes, repeated.sizes)
    assert weighted.sse == pytest.approx(repeated.sse)


@given(seeds, st.integers(2, 12), st.sampled_from(["refill", "keep"]))
def test_the_error_never_rises_in_textbook_passes(seed, k, empty):
    result = kmeans(blobs(seed, 200, 2), k, init=blobs(seed + 1, k, 2), empty=empty, record=True)
    errors = np.array([step.sse for step in result.history] + [result.sse])
    assert (np.diff(errors) <= 1e-9 * errors[0]).all()


@given(seeds, st.integers(1, 20), starts, st.sampled_from([1, 3, 300]), st.booleans())
def test_labels_are_nearest_and_the_error_is_theirs(seed, k, init, max_iter, single):
    points = blobs(seed, 150, 3).round().astype(np.float32 if single else float)
    result = kmeans(points, k, init=init, max_iter=max_iter, seed=seed)
    distances = reference.squared_distances(points, result.centers)
    np.testing.assert_array_equal(result.labels, distances.argmin(axis=1))
    np.testing.assert_array_equal(result.labels, result.predict(points))
    np.testing.assert_array_equal(result.sizes, np.bincount(result.labels, minlength=k))
    assert result.sse == pytest.approx(distances.min(axis=1).sum())
    assert result.n_iter <= max_iter


@pytest.mark.parametrize("init", ["auto", "k-means++"])
def test_any_thread_count_gives_the_same_bytes(init):
    points = blobs(0, 90_000, 10, spread=4)
    results = [kmeans(points, 7, init=init, max_iter=8, jobs=jobs) for jobs in (1, 2, 5)]
    assert len({(r.centers.tobytes(), r.labels.tobytes(), r.sse) for r in results}) == 1


@pytest.mark.parametrize("init", ["auto", "first"])
def test_float32_far_from_the_origin(init):
    far = (blobs(3, 3000, 2, clusters=3) + 1e6).astype(np.float32)
    near = far.astype(float) - 1e6
    result, wanted = kmeans(far, 3, init=init), kmeans(near, 3, init=init)
    np.testing.assert_array_equal(result.labels, wanted.labels)
    np.testing.assert_allclose(result.centers - 1e6, wanted.centers, atol=1e-6)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_float32_of_extreme_size(scale):
    points = (np.array([0, 1, 10, 11]) * scale).astype(np.float32)
    assert kmeans(points, 2).labels.tolist() == [0, 0, 1, 1]


def test_automatic_clusters_are_ordered_by_their_sum_and_history_follows():
    points = blobs(5, 500, 3)
    result = kmeans(points, 5, record=True)
    assert (np.diff(result.centers.sum(axis=1)) > 0).all()
    np.testing.assert_array_equal(result.history[-1].labels, result.labels)
    np.testing.assert_array_equal(result.history[-1].centers, result.centers)


def test_stop_reasons():
    points = blobs(2, 500, 2, spread=5)
    assert kmeans(points, 6, init="first", max_iter=2).stop_reason == "max_iter"
    loose = kmeans(points, 6, init="first", tol=0.5, record=True)
    assert loose.stop_reason == "tol"
    assert loose.history[-1].shift <= 0.5 < loose.history[-2].shift


def test_an_empty_cluster_takes_the_worst_served_point_or_stays():
    points, start = [0, 1, 2, 30], [1, 500]
    assert kmeans(points, 2, init=start).centers.ravel().tolist() == [1, 30]
    kept = kmeans(points, 2, init=start, empty="keep")
    assert (kept.centers.ravel().tolist(), kept.sizes.tolist()) == ([8.25, 500], [4, 0])


@pytest.mark.parametrize("init", ["auto", "random"])
def test_fewer_distinct_points_than_k(init):
    result = kmeans([[5, 5], [0.0, 1], [5, 5], [-0.0, 1], [9, 9]], 4, [1, 1, 1, 1, 0], init=init)
    assert result.centers.tolist() == [[0, 1], [5, 5]]
    assert (result.stop_reason, result.sse) == ("few_points", 0)


def test_restarts_keep_the_best():
    points = blobs(4, 400, 2, clusters=12, spread=0.3)
    one, many = (kmeans(points, 12, init="random", restarts=count).sse for count in (1, 30))
    assert many < 0.8 * one


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"points": [[1, 2], [3, np.nan]]}, InputError, "NaN at row 1, column 1"),
        ({"points": [[1], [2], [-np.inf]]}, InputError, "infinity at row 2"),
        ({"points": [1, 1e200]}, InputError, "too large .* row 1"),
        ({"points": np.ma.masked_equal([1, 2, 3], 2)}, InputError, "masked value at row 1"),
        ({"points": []}, InputError, "empty"),
        ({"points": [["a"]]}, InputError, "numbers"),
        ({"points": [[1, 2], [3]]}, InputError, "numbers"),
        ({"points": np.ones((2, 2, 2))}, InputError, "one row for each point"),
        ({"weights": [1, -1, 1]}, InputError, "negative value at row 1"),
        ({"weights": [1, 1]}, InputError, "3 weights"),
        ({"weights": [0, 0, 0]}, InputError, "all zero"),
        ({"k": 0}, OptionError, "k must be"),
        ({"k": 2.5}, OptionError, "k must be"),
        ({"init": "best"}, OptionError, "k-means\\+\\+"),
        ({"init": [[1, 2]]}, OptionError, "shape"),
        ({"tol": float("nan")}, OptionError, "tol"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        kmeans(**{"points": [1, 2, 3], "k": 2} | arguments)


def test_arguments_are_left_unchanged():
    points, start = blobs(0, 50, 2), np.array([[0.0, 0], [900, 900]])
    points.flags.writeable = start.flags.writeable = False
    assert kmeans(points, 2, init=start).sizes.all()
    assert start[1, 0] == 900
