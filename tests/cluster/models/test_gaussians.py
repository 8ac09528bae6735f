import numpy as np
import pytest
from scipy.stats import multivariate_normal

from quantize import InputError
from quantize.cluster.models.gaussians import fit_gaussians, posteriors
from quantize.cluster.models.training import train_classes
from quantize.running.parallel import using_jobs


def blobs(centers, count, seed=0):
    centers = np.array(centers, float)
    labels = np.repeat(np.arange(len(centers)), count)
    noise = np.random.default_rng(seed).normal(size=(len(labels), centers.shape[1]))
    return centers[labels] + noise, labels


def test_scores_are_log_densities_in_any_units():
    points, labels = blobs([[0, 0, 0, 0], [3, 1, 0, 0], [0, 4, 1, 2]], [50, 70, 101])
    points = points @ np.triu(np.ones((4, 4))) * [1, 1e4, 1e-3, 1] + 1e6
    fitted = fit_gaussians(points, labels)
    units = points.std(axis=0)
    expected = [
        multivariate_normal.logpdf(points / units, mean / units, spread / np.outer(units, units))
        for mean, spread in zip(fitted.means, fitted.covariances, strict=True)
    ] + np.log([[50], [70], [101]])
    scores = fitted.scores(points)
    assert np.ptp(scores - expected) < 1e-3
    assert (fitted.label(points) == scores.argmax(axis=0)).all()
    assert posteriors(scores).sum(axis=0) == pytest.approx(1, abs=1e-5)


def test_many_points_unshrunk_give_their_own_covariance():
    points, labels = blobs([[0, 0], [9, 9]], 20_000)
    points[labels == 1] = points[labels == 1] @ [[3, 1], [0, 1]]
    fitted = fit_gaussians(points, labels, shrinkage=0)
    assert fitted.covariances[1] == pytest.approx(np.cov(points[labels == 1].T), rel=1e-3)


def test_weights_and_memberships_equal_repetition():
    points, labels = blobs([[0, 0, 0], [3, 1, 0]], 40)
    weights = np.random.default_rng(1).integers(4, size=80)
    repeated = fit_gaussians(points.repeat(weights, axis=0), labels.repeat(weights))
    for fitted in (
        fit_gaussians(points, labels, weights),
        fit_gaussians(points, np.eye(2)[:, labels] * weights),
    ):
        assert fitted.covariances == pytest.approx(repeated.covariances)
        assert fitted.priors == pytest.approx(repeated.priors)


def test_threads_and_windows_agree():
    points, labels = blobs(np.eye(5) * 3, 20_000)
    results = []
    for jobs in (1, 3):
        with using_jobs(jobs):
            trained = train_classes(points, labels)
            results.append(trained.scores(points))
    assert (results[0] == results[1]).all()
    assert (trained.scores(points[777:999]) == results[0][:, 777:999]).all()


@pytest.mark.parametrize("columns", [2, 6, 200])
def test_a_class_of_two_kinds_gets_two_clusters(columns):
    centers = np.outer([-8, 8, 0], np.ones(columns))
    points, kinds = blobs(centers, [15, 15, 30])
    trained = train_classes(points, kinds // 2)
    assert trained.owners.tolist() == [0, 0, 1]
    unseen, kinds = blobs(centers, 200, seed=1)
    assert (trained.label(unseen) == kinds // 2).mean() > 0.99


def test_flat_single_and_missing_classes():
    points = np.array([[1, 5, 7]] * 20 + [[9, 5, 7]])
    trained = train_classes(points, np.array([0] * 20 + [2]))
    assert trained.label(np.array([[2, 5, 7], [8, 6, 7]])).tolist() == [0, 2]
    assert np.isfinite(trained.scores(np.array([[1e300, -1e300, 0]]))).all()
    with pytest.raises(InputError, match="2 columns"):
        trained.label(np.zeros((1, 2)))
