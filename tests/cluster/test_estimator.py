import numpy as np
import pytest
from sklearn import cluster
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from quantize import KMeans
from tests.reference import blobs


@pytest.mark.filterwarnings("ignore")
def test_passes_every_check_that_scikit_learns_own_passes():
    ours, theirs = (
        {
            r["check_name"]: r.get("exception")
            for r in check_estimator(kind(), on_fail=None)
            if r["status"] == "failed"
        }
        for kind in (KMeans, cluster.KMeans)
    )
    assert {name: error for name, error in ours.items() if name not in theirs} == {}


def test_gives_the_same_results_from_the_same_start():
    points = blobs(0, 500, 3, spread=3)
    ours, theirs = (
        make_pipeline(StandardScaler(), kind(4, init=np.eye(4, 3), tol=0)).fit(points)
        for kind in (KMeans, cluster.KMeans)
    )
    for name in ("cluster_centers_", "labels_", "inertia_", "n_iter_"):
        np.testing.assert_allclose(getattr(ours[-1], name), getattr(theirs[-1], name))
    for method in ("predict", "transform", "score"):
        np.testing.assert_allclose(getattr(ours, method)(points), getattr(theirs, method)(points))
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
