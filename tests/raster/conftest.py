import numpy as np
import pytest
import rasterio
from rasterio import warp
from rasterio.transform import from_origin

from quantize.raster.io.gdal import quietly

UTM = {"crs": "EPSG:32650", "transform": from_origin(500_000, 3_500_000, 30, 30)}
GEOSTATIONARY = "+proj=geos +h=35785831 +lon_0=0 +datum=WGS84"
POLAR = "EPSG:3413"


def placed(west, north, size=30, crs=UTM["crs"]):
    return {"crs": crs, "transform": from_origin(west, north, size, size)}


def degrees_of(georeference, shape):
    """The longitude and latitude of each pixel's centre, which must lie on the Earth."""
    rows, columns = np.indices(shape).reshape(2, -1) + 0.5
    xs, ys = georeference["transform"] @ (columns, rows)
    return np.reshape(warp.transform(georeference["crs"], "EPSG:4326", xs, ys), (2, *shape))


def zone_hectares(south, north, degrees_wide):
    """The area between two parallels on the WGS 84 ellipsoid, in closed form."""
    e, b = 0.0818191908426, 6356752.314245
    s = np.sin(np.radians([south, north]))
    q = s / (1 - (e * s) ** 2) + np.arctanh(e * s) / e
    return b * b * np.radians(degrees_wide) / 2 * (q[1] - q[0]) / 1e4


@pytest.fixture
def write(tmp_path):
    """Writes (bands, rows, columns) as a GeoTIFF, by default on a 30 m UTM grid."""

    def write(name, bands, georeference=UTM, **options):
        bands, path = np.asarray(bands).reshape(-1, *np.shape(bands)[-2:]), tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        count, height, width = bands.shape
        options = {"driver": "GTiff", "dtype": bands.dtype, **georeference, **options}
        size = {"width": width, "height": height, "count": count}
        with quietly(), rasterio.open(path, "w", **size, **options) as file:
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
