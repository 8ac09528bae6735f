import sys

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from rasterio.control import GroundControlPoint

from quantize import (
    OutputError,
    classify,
)
from tests.raster.conftest import zone_hectares


def test_control_points_are_kept(write, fields, tmp_path):
    points = [
        GroundControlPoint(r, c, 117 + c / 1000, 31 - r / 1000) for r in (0, 120) for c in (0, 150)
    ]
    result = classify(
        write("s.tif", fields, {"gcps": points, "crs": "EPSG:4326"}), 3, output=tmp_path / "m.tif"
    )
    kept, crs = rasterio.open(tmp_path / "m.tif").gcps
    assert ([(p.row, p.x) for p in kept], crs) == ([(p.row, p.x) for p in points], "EPSG:4326")
    assert result.hectares.sum() == pytest.approx(zone_hectares(30.88, 31, 0.15), 1e-3)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("side", [60, 600])  # One tile is written only as the file is closed.
def test_a_full_disk_is_an_output_error_and_leaves_the_old_file(tmp_path, side):
    import resource

    noise = np.random.default_rng(0).random((1, side, side))
    result, path = classify(noise, 9), tmp_path / "map.tif"
    result.save(path)
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    for size in np.linspace(0, len(old) - 1, 24).astype(int).tolist():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            with pytest.raises(OutputError, match=r"cannot write .*map\.tif"):
                result.save(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], old)
