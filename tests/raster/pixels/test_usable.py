import numpy as np
import pytest

from quantize import (
    InputError,
    classify,
    classify_tiles,
    detect_change,
)


@pytest.mark.parametrize("fill", [0, -9999, np.nan])
def test_a_band_without_data_is_left_out_unless_it_is_named(write, fields, truth, fill):
    bands = fields.astype(np.float32)
    bands[1] = fill
    paths = [write(f"B{n}.tif", band, nodata=fill) for n, band in enumerate(bands, 1)]
    result = classify(paths, 3)
    assert result.bands == ["B1", "B3", "B4"]
    assert "Left out as empty: 1 band (B2)." in result.notes
    np.testing.assert_array_equal(result.labels, truth)
    with pytest.raises(InputError, match=r"all are removed by B2$"):
        classify(paths, 3, bands="1-4")


def test_an_empty_band_hides_no_border_and_is_judged_within_the_mask(write, fields):
    bands = fields.astype(np.int16)
    bands[:, :, :9], bands[2] = 0, -9999
    bands[2, 50:60, 50:60] = 7
    mask = np.ones((120, 150), bool)
    mask[50:60] = False
    result = classify(write("a.tif", bands, nodata=-9999), 3, mask=mask)
    assert (len(result.bands), result.pixels.sum()) == (3, 110 * 141)


def test_a_band_that_is_empty_at_one_date_or_in_all_tiles(write, fields, tmp_path):
    after = fields.astype(np.float32)
    after[:, :30, :30], after[1] = 6000, np.nan
    for method in ("irmad", "cva"):
        assert detect_change(fields, after, method=method, smooth=0).pixels.tolist() == [17100, 900]
    records = classify_tiles([write("a.tif", after), write("b.tif", after)], 3, tmp_path / "maps")
    assert [sum(row["pixels"] for row in r["classes"]) for r in records] == [18000] * 2
