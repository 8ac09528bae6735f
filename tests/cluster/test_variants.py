import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import cluster, datasets, metrics

from quantize import InputError, MiniBatch, OptionError, kmeans, segment, sweep
from quantize.support.choices import ALGORITHMS
from tests import reference
from tests.reference import blobs

GRID = np.array([(x, y) for x in range(4) for y in range(4)]) * 10.0
GRID_TRUTH = np.arange(800) % 16
GRID_POINTS = GRID[GRID_TRUTH] + np.random.default_rng(0).normal(size=(800, 2))


def agreement(a, b):
    return metrics.adjusted_rand_score(a, b)


def test_the_default_reaches_the_published_optima_for_any_seed():
    # scikit-learn's copy of the iris data, and the optima that are published for it.
    iris = datasets.load_iris().data
    for k, best in {3: 78.8514414, 6: 39.0399872, 10: 25.8340548}.items():
        for seed in range(3):
            assert kmeans(iris, k, seed=seed).sse == pytest.approx(best)


def test_the_default_finds_a_tiny_far_cluster_among_many_points():
    points = np.vstack([blobs(1, 300_000, 2, clusters=3), np.full((5, 2), 4000.0)])
    assert 5 in kmeans(points, 4).sizes


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("weighted", [False, True])
def test_accelerated_passes_equal_the_reference_even_on_ties(dtype, offset, weighted):
    rng = np.random.default_rng(0)
    points = (rng.integers(5, size=(14_001, 5)) + offset).astype(dtype)
    repeats = rng.integers(3, size=len(points)) if weighted else np.ones(len(points), int)
    result = kmeans(
        points, 9, repeats if weighted else None, points[:9], max_iter=12, record=True, empty="keep"
    )
    wanted = reference.lloyd_passes(points.repeat(repeats, axis=0), points[:9], result.n_iter)
    for step, (labels, centers) in zip(result.history, wanted, strict=True):
        np.testing.assert_array_equal(step.labels.repeat(repeats), labels)
        np.testing.assert_array_equal(step.centers, centers)


def test_a_huge_value_leaves_no_trace_in_the_cluster_that_it_passes_through():
    points = blobs(0, 20_000, 4)
    points[77] = 1e20
    result = kmeans(points, 4, init="first", empty="keep", max_iter=6)
    *_, (_, centers) = reference.lloyd_passes(points, points[:4], result.n_iter)
    np.testing.assert_allclose(result.centers, centers)


@pytest.mark.parametrize("count", [500, 40_000])
def test_stopping_on_few_changes_or_little_gain(count):
    points = blobs(2, count, 2, spread=5)
    calm = kmeans(points, 6, init="first", min_moved=0.02, record=True)
    moved = [
        (a.labels != b.labels).mean() for a, b in zip(calm.history, calm.history[1:], strict=False)
    ]
    assert calm.stop_reason == "min_moved"
    assert moved[-1] <= 0.02 < min(moved[:-1])
    flat = kmeans(points, 6, init="first", min_gain=0.01, record=True)
    errors = [
        reference.squared_distances(points, s.centers).min(axis=1).sum() for s in flat.history
    ]
    assert flat.stop_reason == "min_gain"
    assert errors[-3] / errors[-2] <= 1.01 < errors[-4] / errors[-3]


@pytest.mark.parametrize(
    ("metric", "peer"),
    [("manhattan", "cityblock"), ("cosine",) * 2, ("correlation",) * 2, ("mahalanobis",) * 2],
)
@given(st.integers(0, 999), st.sampled_from(["auto", "random"]))
def test_each_metric_labels_by_its_distance_and_minimises_it(metric, peer, seed, init):
    points = blobs(seed, 90, 4) * [1, 2, 5, 9]
    extra = {"VI": np.linalg.inv(np.cov(points.T, ddof=0))} if metric == "mahalanobis" else {}
    result = kmeans(points, 4, metric=metric, init=init)

    def distances(centers):
        return cdist(points, centers, peer, **extra) ** (2 if extra else 1)

    np.testing.assert_array_equal(result.labels, distances(result.centers).argmin(axis=1))
    np.testing.assert_array_equal(result.labels, result.predict(points))
    assert result.sse == pytest.approx(distances(result.centers).min(axis=1).sum())
    nudged = result.centers + np.random.default_rng(seed).normal(size=(4, 4)) / 1000
    assert distances(nudged)[range(90), result.labels].sum() >= result.sse - 1e-9


def test_medians_ignore_wild_outliers():
    rng = np.random.default_rng(0)
    points = np.concatenate([rng.normal(0, 1, 200), rng.normal(10, 1, 200), [300, 400, -300]])
    result = kmeans(points, 2, algorithm="medians")
    np.testing.assert_allclose(result.centers.ravel(), [0, 10], atol=0.3)
    assert result.centers[0, 0] == np.median(points[result.labels == 0])
    assert kmeans(points, 2).sizes.min() < 4


def test_modes_cluster_words():
    rng = np.random.default_rng(0)
    kinds = np.array([list("aaaaaa"), list("bbbbbb"), list("aabbcc")])
    truth = rng.integers(3, size=300)
    rows = np.where(rng.random((300, 6)) < 0.1, "z", kinds[truth])
    result = kmeans(rows, 3, algorithm="modes")
    assert sorted(result.centers.tolist()) == sorted(kinds.tolist())
    assert result.sse == (rows != result.centers[result.labels]).sum()
    assert result.predict([list("bbb新新b")]) == result.predict([kinds[1]])


@pytest.mark.parametrize("dtype", [object, float, str])
def test_a_long_column_keeps_a_category_that_comes_late(dtype):
    column = np.array([1, 2] * 1500 + [0, 3, 3], dtype)
    result = kmeans(column, 4, algorithm="modes")
    assert result.centers[result.labels, 0].tolist() == column.tolist()
    assert result.predict(column[::-1]).tolist() == result.labels[::-1].tolist()


def test_a_long_column_joins_equal_words_and_names_its_first_gap():
    column = np.array(["red", "".join(["r", "ed"]), "blue"] * 1000, object)
    assert kmeans(column, 3, algorithm="modes").sizes.tolist() == [1000, 2000]
    for gaps in (column, np.arange(3000.0) % 2):
        gaps[[2500, 2900]] = np.nan
        with pytest.raises(InputError, match="row 2500"):
            kmeans(gaps, 2, algorithm="modes")


def test_modes_find_many_planted_patterns():
    rng = np.random.default_rng(0)
    patterns = rng.integers(4, size=(30, 16))
    rows = patterns.repeat(40, axis=0)
    rows = np.where(rng.random(rows.shape) < 0.25, rng.integers(4, size=rows.shape), rows)
    assert sorted(kmeans(rows, 30, algorithm="modes").centers.tolist()) == sorted(patterns.tolist())


def test_prototypes_use_both_kinds_of_column():
    rows = [[x + noise, word] for x in (0, 10) for word in ("猫", "dog") for noise in (-1, 0, 1)]
    result = kmeans(rows, 4, algorithm="prototypes")
    assert sorted(result.centers.tolist()) == [[0, "dog"], [0, "猫"], [10, "dog"], [10, "猫"]]
    assert kmeans(rows, 2, algorithm="prototypes", gamma=0.5).sse == pytest.approx(8 + 6 * 0.5)
    with pytest.raises(InputError, match="missing category at row 1"):
        kmeans([[1, "a"], [2, None]], 1, algorithm="prototypes")


@pytest.mark.parametrize("count", [300, 25_000])
def test_a_kernel_separates_rings(count):
    points, truth = datasets.make_circles(count, factor=0.3, noise=0.05, random_state=0)
    result = kmeans(points, 2, algorithm="kernel")
    assert agreement(result.labels, truth) > 0.99
    assert agreement(kmeans(points, 2).labels, truth) < 0.1
    np.testing.assert_array_equal(result.predict(points), result.labels)


@pytest.mark.parametrize("kernel", ["rbf", "polynomial"])
def test_a_small_kernel_run_is_exact(kernel):
    points = blobs(0, 120, 3) / 6
    result = kmeans(points, 4, algorithm="kernel", kernel=kernel, gamma=0.7, degree=3)
    gram = metrics.pairwise_kernels(points, metric=kernel, filter_params=True, gamma=0.7, degree=3)
    members = np.eye(4)[result.labels] / result.sizes
    distances = (
        gram.diagonal()[:, None] - 2 * gram @ members + (members.T @ gram @ members).diagonal()
    )
    np.testing.assert_array_equal(result.labels, distances.argmin(axis=1))
    assert result.sse == pytest.approx(distances.min(axis=1).sum())


def test_annealing_leaves_a_start_where_lloyd_is_stuck():
    start = GRID_POINTS[GRID_TRUTH < 2][:16]
    assert agreement(kmeans(GRID_POINTS, 16, init=start).labels, GRID_TRUTH) < 0.9
    assert (
        agreement(kmeans(GRID_POINTS, 16, init=start, algorithm="annealing").labels, GRID_TRUTH)
        == 1
    )


def test_bisecting_agrees_with_scikit_learn_and_its_centres_nest():
    ours = kmeans(GRID_POINTS, 16, algorithm="bisecting").labels
    theirs = cluster.BisectingKMeans(16, n_init=10, random_state=0).fit_predict(GRID_POINTS)
    assert agreement(ours, theirs) > 0.99
    coarse, fine = (kmeans(GRID_POINTS, k, algorithm="bisecting").centers for k in (4, 5))
    assert len(set(map(tuple, coarse)) & set(map(tuple, fine))) == 3


@pytest.mark.parametrize("k", [10, 22])
def test_isodata_finds_the_number_of_clusters(k):
    result = kmeans(GRID_POINTS, k, algorithm="isodata", max_spread=2, min_distance=4)
    assert (len(result.centers), agreement(result.labels, GRID_TRUTH)) == (16, 1)


def test_partial_fit_agrees_with_scikit_learn():
    points = blobs(0, 1000, 3)
    ours = MiniBatch(5, init=points[:5])
    theirs = cluster.MiniBatchKMeans(5, init=points[:5], reassignment_ratio=0)
    for batch in np.split(points, 10):
        ours.partial_fit(batch)
        theirs.partial_fit(batch)
    np.testing.assert_allclose(ours.centers, theirs.cluster_centers_)
    np.testing.assert_array_equal(ours.predict(points), theirs.predict(points))


def test_a_batch_of_one_updates_after_each_point():
    points = blobs(1, 60, 2)
    centers, counts, stream = points[:3].copy(), np.zeros(3), MiniBatch(3, init="first")
    for point in points:
        [nearest] = reference.nearest([point], centers)
        counts[nearest] += 1
        centers[nearest] += (point - centers[nearest]) / counts[nearest]
        stream.partial_fit([point])
    result = kmeans(points, 3, init="first", algorithm="minibatch", batch_size=1, max_iter=1)
    np.testing.assert_allclose(result.centers, centers)
    np.testing.assert_allclose(stream.centers, centers)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 7), st.booleans())
def test_every_algorithm_keeps_the_contract_on_awkward_input(algorithm, seed, count, k, weighted):
    rng = np.random.default_rng(seed)
    points = rng.integers(3, size=(count, 2)) * [1, 1000]
    weights = np.append(1, rng.integers(3, size=count - 1)) if weighted else None
    result = kmeans(points, k, weights, algorithm=algorithm, seed=seed)
    np.testing.assert_array_equal(result.labels, result.predict(points))
    np.testing.assert_array_equal(
        result.sizes, np.bincount(result.labels, weights, len(result.centers))
    )
    assert np.isfinite(result.sse)


@pytest.mark.parametrize(
    "options",
    [{"metric": m} for m in ("manhattan", "cosine", "correlation", "mahalanobis")]
    + [{"algorithm": a} for a in ("auto", "minibatch", "kernel", "annealing", "bisecting")],
)
def test_variants_reach_pictures(cutout, options):
    result = segment(cutout[::2, ::2], 6, **options)
    alpha, before = result.to_array()[..., 3], cutout[::2, ::2, 3]
    assert result.k == 6
    assert result.mse < segment(cutout[::2, ::2], 1).mse
    assert (alpha[before == 255] == 255).all()
    assert (alpha[before == 0] == 0).all()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"algorithm": "minibatch", "metric": "manhattan"}, "running means"),
        ({"algorithm": "kernel", "metric": "cosine"}, "distance of its own"),
        ({"metric": "correlation"}, "at least 3 columns"),
        ({"batch_size": 5}, "belongs to the algorithm minibatch"),
        ({"algorithm": "bisecting", "init": [[0, 0], [1, 1]]}, "takes no centres"),
    ],
)
def test_senseless_combinations_are_refused(options, reason):
    with pytest.raises(OptionError, match=reason):
        kmeans(GRID_POINTS, 2, **options)


def test_scores_equal_scikit_learn():
    result = sweep(GRID_POINTS, [1, 4, 15, 16, 17, 20])
    assert (result.suggested, result.silhouette_sample) == (16, None)
    assert np.isnan(result.silhouette[0])
    assert result.dendrogram().shape == (199, 4)
    for name in ("silhouette", "calinski_harabasz", "davies_bouldin"):
        peer = getattr(metrics, f"{name}_score")
        wanted = [peer(GRID_POINTS, result.results[k].labels) for k in result.ks[1:]]
        np.testing.assert_allclose(getattr(result, name)[1:], wanted)


def test_the_curve_never_rises_even_from_poor_starts():
    result = sweep(GRID_POINTS, range(10, 24), init="random", max_iter=2)
    assert (np.diff(result.sse) <= 0).all()
    assert all(len(result.results[k].centers) == k for k in result.ks)


def test_a_sampled_silhouette_says_so():
    assert "sample of 5,000" in str(sweep(blobs(0, 6000, 2), [2, 3]))


def test_the_search_on_wide_points_groups_blobs_better_than_the_quick_passes():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(48, 40))[rng.integers(48, size=20_000)]
    points += rng.normal(size=points.shape)
    points[:5] += 300
    result = kmeans(points, 10)
    assert result.sse < kmeans(points, 10, algorithm="fast").sse
    assert result.sizes[result.labels[0]] == 5


@pytest.mark.parametrize("algorithm", ["medians", "modes"])
def test_starts_tried_on_a_sample_end_on_all_the_points(algorithm):
    points = np.repeat([[0, 0], [9, 9], [50, 50]], [15_000, 15_000, 1], axis=0)
    result = kmeans(points, 3, algorithm=algorithm)
    assert (result.sse, sorted(result.sizes)) == (0, [1, 15_000, 15_000])


@pytest.mark.parametrize("seed", range(4))
def test_medians_find_a_small_distant_group_among_many_points(seed):
    points = blobs(0, 50_000, 2, 3)
    points[::10_000] += 1e6
    assert kmeans(points, 4, algorithm="medians", seed=seed).sizes.min() == 5


def test_categories_may_be_the_columns_of_a_frame():
    frame = pd.DataFrame({"age": [20, 22, 60], "pet": pd.array(["cat", "cat", "dog"], "string")})
    result = kmeans(frame, 2, algorithm="prototypes")
    assert result.centers.tolist() == [[21, "cat"], [60, "dog"]]
    frame.loc[1, "pet"] = pd.NA
    with pytest.raises(InputError, match="missing category at row 1"):
        kmeans(frame, 2, algorithm="prototypes")


def test_points_too_small_to_square_are_refused():
    with pytest.raises(InputError, match="too small"):
        kmeans(np.arange(9) * 1e-170, 2)
    assert kmeans([0, 1e-170, 5], 2).sizes.tolist() == [2, 1]
