import numpy as np
import pytest

from quantize import sweep

CROSS = np.array([[25, 20], [25, 80], [55, 50], [87, 18], [87, 82]])


@pytest.mark.parametrize("ks", [range(1, 7), range(1, 9), range(3, 11), range(1, 31), [1, 2, 5, 9]])
def test_the_elbow_of_five_groups_is_five_for_any_range(ks):
    rng = np.random.default_rng(0)
    points = CROSS.repeat([23, 22, 81, 35, 39], axis=0) + rng.normal(0, 9, (200, 2))
    assert sweep(points, ks).elbow == 5


@pytest.mark.parametrize("groups", [2, 3, 7, 12])
@pytest.mark.parametrize("columns", [1, 2, 10])
def test_the_elbow_is_the_number_of_groups_in_a_row(groups, columns):
    points = np.random.default_rng(groups).normal(size=(30 * groups, columns))
    points[:, 0] += np.arange(len(points)) % groups * 10
    assert sweep(points, range(1, groups + 4)).elbow == groups


def test_no_error_is_an_elbow_only_where_points_repeat():
    assert sweep([0, 5, 7, 20] * 9, range(1, 9)).elbow == 4
    assert sweep([0, 1, 10, 11, 20, 21], range(1, 9)).elbow == 3


def test_a_curve_without_a_bend_has_no_elbow():
    assert sweep([0, 1, 10, 11], [1, 2]).elbow is None
    assert sweep([3] * 9, range(1, 5)).elbow is None
    assert sweep(np.eye(9), range(1, 7)).elbow is None
