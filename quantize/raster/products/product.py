"""A product as its metadata describes it."""

from dataclasses import dataclass
from typing import NamedTuple

from quantize.raster.geometry.vectors import Vectors
from quantize.raster.products.sensors import NOT_GROUND, Flag, Sensor

SURFACE, TOP_OF_ATMOSPHERE = "surface reflectance", "top-of-atmosphere reflectance"
REFLECTANCES = (SURFACE, TOP_OF_ATMOSPHERE)
KELVIN, RADIANCE = "kelvin", "radiance"
COUNTS = "counts"  # whole numbers that nothing gives a scale


class BandFile(NamedTuple):
    """Its stored values times `scale`, plus `offset`, are in `unit`."""

    name: str
    path: str  # as GDAL opens it
    scale: float
    offset: float
    unit: str


@dataclass(frozen=True, eq=False)
class Quality:
    """A raster of flags, or polygons with the field "cause". Of two flags, the first counts."""

    source: str | Vectors
    flags: tuple[Flag, ...]


@dataclass(frozen=True, eq=False)
class Product:
    identifier: str
    satellite: str
    level: str
    date: str
    sensor: Sensor
    bands: tuple[BandFile, ...]  # that are there; of one band at several sizes, the finest first
    quality: Quality | None
    quality_name: str
    needs_quality: bool  # whether every such product comes with it
    files: tuple[str, ...]  # on disk
    is_whole: bool = True  # unless the user has named some of its band files

    def sees_ground(self, band: str) -> bool:
        return self.sensor.bands[band].name not in NOT_GROUND

    @property
    def missing(self) -> list[str]:
        """The bands of the ground that have no file."""
        present = {band.name for band in self.bands}
        return [n for n in self.sensor.bands if self.sees_ground(n) and n not in present]
