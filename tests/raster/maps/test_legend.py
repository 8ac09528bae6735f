import numpy as np
import pytest

from quantize import (
    InputError,
    classify,
)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_a_csv_merges_clusters_into_named_classes(fields, truth, tmp_path, encoding):
    text = "编号;类别名称;颜色\r\n3;陆地;#00ff00\r\n1;水体;blue\r\n\r\n2;陆地;\r\n"
    (tmp_path / "c.csv").write_bytes(text.encode(encoding))
    result = classify(fields, 3, classes=tmp_path / "c.csv", output=tmp_path / "map.tif")
    assert (result.legend.names, result.legend.colors) == (("陆地", "水体"), ("#00ff00", "#0000ff"))
    np.testing.assert_array_equal(result.labels, 1 + (truth == 1))
    with pytest.raises(InputError, match="no name to cluster 2, 3"):
        classify(fields, 3, classes={1: "water"})
    (tmp_path / "c.csv").write_text("name,cluster\nwater,1\n")
    with pytest.raises(InputError, match="in that order"):
        classify(fields, 3, classes=tmp_path / "c.csv")
