import numpy as np
import pandas as pd
import pytest

import quantize
from quantize import labs

POINTS = np.array([[0, 0], [0, 2], [9, 9], [9, 7], [20, 1], [21, 1]])
FRAME = pd.DataFrame(POINTS, columns=["<b>x", "y"]).assign(species=list("aabbcc"))


@pytest.mark.parametrize(
    ("make", "shown"),
    [
        (lambda: quantize.kmeans(POINTS, 3), "<td>20.5</td>"),
        (lambda: quantize.sweep(POINTS, range(1, 5)), "suggest k = 3"),
        (lambda: quantize.cluster_table(FRAME, 3), "accuracy is 100.00%"),
        (lambda: labs.run("table", FRAME), "5. Analysis"),
    ],
)
def test_a_result_shows_and_plots_itself(make, shown):
    result = make()
    assert shown in result._repr_html_()
    assert "<b>x" not in result._repr_html_()
    assert result.plot()._repr_png_().startswith(b"\x89PNG")


def test_a_clustering_is_plotted_with_the_points_given():
    *clusters, centers = quantize.kmeans(POINTS, 3).plot(POINTS).axes[0].collections
    assert sorted(np.vstack([each.get_offsets() for each in clusters]).tolist()) == sorted(
        POINTS.tolist()
    )
    assert [20.5, 1] in centers.get_offsets().tolist()
