"""Write shapes to a GeoPackage, a batch at a time."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import pyogrio
import shapely

from quantize._typing import Array
from quantize.errors import OutputError
from quantize.raster.io.forking import delaying_forks
from quantize.raster.vectors.layers import OGR_ERRORS
from quantize.support.files import PathLike, replacing

# Older versions of QGIS warn of later ones.
GEOPACKAGE_VERSION = "1.2"
# A fixed time of writing gives the same shapes the same bytes.
DATE_OPTION, FIXED_DATE = "OGR_CURRENT_DATE", "2000-01-01T00:00:00.000Z"
Batch = tuple[Array, Mapping[str, Array]]  # shapely's geometries, and a column for each field


def write_geopackage(
    path: PathLike, layer: str, kind: str, crs: Any, batches: Iterable[Batch]
) -> None:
    """`kind` is "Point" or "Polygon". The first batch, which may be empty, gives the fields."""
    with replacing(path) as scratch:
        scratch.touch()  # The system's reason for a failure is plainer than GDAL's.
        scratch.unlink()
        for number, (shapes, fields) in enumerate(batches):
            with delaying_forks(), warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of the scratch file's suffix, and of no CRS
                date = pyogrio.get_gdal_config_option(DATE_OPTION)
                pyogrio.set_gdal_config_options({DATE_OPTION: FIXED_DATE})
                try:
                    pyogrio.raw.write(
                        str(scratch),
                        shapely.to_wkb(shapes),
                        list(fields.values()),
                        list(fields),
                        layer=layer,
                        driver="GPKG",
                        geometry_type=kind,
                        crs=crs.to_wkt() if crs else None,
                        append=number > 0,
                        dataset_options={} if number else {"VERSION": GEOPACKAGE_VERSION},
                    )
                except OGR_ERRORS as error:
                    raise OutputError(
                        f"cannot write {path}; the disk may be full ({error})"
                    ) from error
                finally:
                    pyogrio.set_gdal_config_options({DATE_OPTION: date})
