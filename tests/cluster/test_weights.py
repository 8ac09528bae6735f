import numpy as np
import pytest

from quantize import InputError, KMeans, kmeans, sweep
from quantize.support.choices import ALGORITHMS
from tests import reference
from tests.reference import blobs


def least_error_on_a_line(values, weights, k):
    """On a line, the best clusters are runs of the sorted values."""
    order = values.argsort()
    values, weights = values[order], weights[order]

    def error(start, stop):
        steps = values[start:stop] - values[start + weights[start:stop].argmax()]
        run = weights[start:stop]
        return run @ np.square(steps - np.average(steps, weights=run))

    best = [0] + [np.inf] * len(values)
    for _ in range(k):
        best = [0] + [min(best[a] + error(a, b) for a in range(b)) for b in range(1, len(best))]
    return best[-1]


@pytest.mark.parametrize("seed", range(25, 45))
def test_weights_of_very_different_sizes_give_the_best_clustering(seed):
    rng = np.random.default_rng(seed)
    points, weights = rng.normal(size=20), 10 ** rng.uniform(-10, 10, 20)
    best = least_error_on_a_line(points, weights, 8)
    assert kmeans(points, 8, weights).sse == pytest.approx(best, rel=1e-3)


@pytest.mark.parametrize("algorithm", sorted(set(ALGORITHMS) - {"isodata"}))
@pytest.mark.parametrize("unit", [2.0**-1000, 2.0**400])
def test_the_unit_of_the_weights_changes_no_centre(algorithm, unit):
    points, weights = blobs(0, 60, 2), np.arange(60.0)
    plain, scaled = (kmeans(points, 3, weights * u, algorithm=algorithm) for u in (1, unit))
    np.testing.assert_array_equal(scaled.centers, plain.centers)
    np.testing.assert_array_equal(scaled.sizes, plain.sizes * unit)
    assert scaled.sse / unit == pytest.approx(plain.sse)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_nor_does_it_in_a_dask_array(metric):
    points = pytest.importorskip("dask.array").from_array(blobs(0, 60, 2), 25)
    weights, unit = np.arange(60.0), 2.0**-1000
    plain, scaled = (kmeans(points, 3, weights * u, "first", metric) for u in (1, unit))
    np.testing.assert_array_equal(scaled.centers, plain.centers)
    np.testing.assert_array_equal(scaled.sizes, plain.sizes * unit)
    assert scaled.sse == plain.sse * unit


def test_sizes_and_error_are_those_of_the_given_weights_however_light():
    points, weights = np.array([[0.0], [1], [50], [52]]), np.array([1, 1, 1e-300, 1e-300])
    result = KMeans(3, random_state=0).fit(points, sample_weight=weights)
    distances = reference.squared_distances(points, result.cluster_centers_).min(axis=1)
    assert result.inertia_ == weights @ distances == 2e-300
    assert kmeans(points, 3, weights).sizes.tolist() == [1, 1, 2e-300]


def test_an_error_that_overflows_is_refused():
    with pytest.raises(InputError, match="too large to hold"):
        kmeans([0, 1e130, 3e130], 2, [1e130] * 3)


def test_weights_that_add_up_to_one_count_as_points():
    points, shares = blobs(0, 200, 2, clusters=4, spread=0.2), np.full(200, 1 / 200)
    plain, weighted = (sweep(points, range(2, 7), weights) for weights in (None, shares))
    np.testing.assert_allclose(weighted.calinski_harabasz, plain.calinski_harabasz)
    plain, weighted = (kmeans(points, 4, w, algorithm="isodata") for w in (None, shares))
    np.testing.assert_allclose(weighted.centers, plain.centers)
