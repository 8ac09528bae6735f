import numpy as np
import pytest
from sklearn.decomposition import PCA

from quantize.cluster.models.scaling import Scaling
from quantize.table.view import view_of


def view(rows):
    names, labels = [f"c{n}" for n in range(rows.shape[1])], np.arange(len(rows)) % 2
    return view_of(names, rows, labels, rows[:2], Scaling.fitted("none", rows, names))


@pytest.mark.parametrize("shape", [(2, 9), (50, 5), (30, 16_000), (250, 300)])
def test_many_columns_become_two_principal_components(shape):
    rows = np.random.default_rng(0).normal(size=shape) * np.r_[9, 5, np.ones(shape[1] - 2)]
    pca = PCA(2, svd_solver="full").fit(rows)
    np.testing.assert_allclose(view(rows).points, pca.transform(rows), atol=1e-6)
    assert view(rows).axes[0] == f"PC1 ({pca.explained_variance_ratio_[0]:.0%})"


def test_equal_rows_lie_at_the_origin():
    assert not view(np.ones((4, 6))).points.any()
