import numpy as np
import pytest
import rasterio
from rasterio.transform import from_origin

UTM = {"crs": "EPSG:32650", "transform": from_origin(500_000, 3_500_000, 30, 30)}


@pytest.fixture
def write(tmp_path):
    """Writes (bands, rows, columns) as a GeoTIFF, by default on a 30 m UTM grid."""

    def write(name, bands, georeference=UTM, **options):
        bands, path = np.asarray(bands).reshape(-1, *np.shape(bands)[-2:]), tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        count, height, width = bands.shape
        options = {"driver": "GTiff", "dtype": bands.dtype, **georeference, **options}
        with rasterio.open(path, "w", width=width, height=height, count=count, **options) as file:
            file.write(bands)
        return path

    return write


@pytest.fixture(scope="session")
def truth():
    """Fields of classes 1 to 3, in which dark touches bright."""
    return np.array([[1, 3, 2], [2, 1, 3]], np.uint8).repeat(60, axis=0).repeat(50, axis=1)


@pytest.fixture(scope="session")
def fields(truth):
    spectra = np.array(
        [[0] * 4, [900, 800, 500, 300], [1400, 1700, 1500, 3000], [3000, 3200, 3600, 5000]]
    )
    noise = np.random.default_rng(0).normal(0, 40, (4, *truth.shape))
    bands = (spectra.T[:, truth] + noise).astype(np.uint16)
    bands.flags.writeable = False
    return bands
