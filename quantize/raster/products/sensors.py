"""What each sensor sees, and what its quality flags mean. Another sensor is another entry.

Landsat's wavelengths are the USGS band designations. Sentinel-2's are the limits of the spectral
responses that ESA states in the metadata of Sentinel-2A's products.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

# Bands that see heat or the air, or that repeat the others at a finer size.
NOT_GROUND = ("coastal", "pan", "vapor", "cirrus", "thermal")
FILL, DEFECTIVE, CLOUD, CIRRUS, SHADOW = "fill", "defective", "cloud", "cirrus", "shadow"
CLOUDS = (CLOUD, CIRRUS, SHADOW)


class Channel(NamedTuple):
    """A part of the spectrum: its common name and, if they are known, its ends in nanometres."""

    name: str
    low: float = 0
    high: float = 0

    def overlap(self, other: "Channel") -> float:
        """The share of the range of both that each covers; 0 or less if they lie apart."""
        span = max(self.high, other.high) - min(self.low, other.low)
        return (min(self.high, other.high) - max(self.low, other.low)) / span if span else 0

    def __str__(self) -> str:
        return f"{self.name}, {self.low:g}-{self.high:g} nm" if self.high else self.name


class Flag(NamedTuple):
    """A reason to leave a pixel out: one of some bits or values, in one band of a quality file."""

    cause: str
    bits: tuple[int, ...] = ()
    values: tuple[int, ...] = ()
    band: int = 1


@dataclass(frozen=True)
class Sensor:
    name: str
    file_start: str  # a pattern for the names of its band files
    bands: dict[str, Channel]


def _bands(**bands: tuple[str, float, float]) -> dict[str, Channel]:
    return {name: Channel(*channel) for name, channel in bands.items()}


MSS = Sensor("MSS", r"LM0?[45][_\d]", _bands(
    B1=("green", 500, 600), B2=("red", 600, 700), B3=("rededge2", 700, 800), B4=("nir", 800, 1100),
))  # fmt: skip
TM = Sensor("TM", r"LT0?[45][_\d]", _bands(
    B1=("blue", 450, 520), B2=("green", 520, 600), B3=("red", 630, 690), B4=("nir", 760, 900),
    B5=("swir1", 1550, 1750), B6=("thermal", 10400, 12500), B7=("swir2", 2080, 2350),
))  # fmt: skip
ETM = Sensor("ETM+", r"LE0?7[_\d]", _bands(
    B1=("blue", 450, 520), B2=("green", 520, 600), B3=("red", 630, 690), B4=("nir", 770, 900),
    B5=("swir1", 1550, 1750), B6=("thermal", 10400, 12500), B6_VCID_1=("thermal", 10400, 12500),
    B6_VCID_2=("thermal", 10400, 12500), B7=("swir2", 2090, 2350), B8=("pan", 520, 900),
))  # fmt: skip
OLI = Sensor("OLI/TIRS", r"L[COT]0?[89][_\d]", _bands(
    B1=("coastal", 430, 450), B2=("blue", 450, 510), B3=("green", 530, 590), B4=("red", 640, 670),
    B5=("nir", 850, 880), B6=("swir1", 1570, 1650), B7=("swir2", 2110, 2290), B8=("pan", 500, 680),
    B9=("cirrus", 1360, 1380), B10=("thermal", 10600, 11190), B11=("thermal", 11500, 12510),
))  # fmt: skip
MSI = Sensor("MSI", r"(?:L2A_)?T\d\d[A-Z]{3}_\d{8}T", _bands(
    B1=("coastal", 412, 456), B2=("blue", 456, 533), B3=("green", 538, 583), B4=("red", 646, 684),
    B5=("rededge1", 695, 714), B6=("rededge2", 731, 749), B7=("rededge3", 769, 797),
    B8=("nir", 760, 907), B8A=("nir", 837, 881), B9=("vapor", 932, 958), B10=("cirrus", 1337, 1412),
    B11=("swir1", 1539, 1682), B12=("swir2", 2078, 2320),
))  # fmt: skip
SENSORS = (MSS, TM, ETM, OLI, MSI)

# Bit 1 is the margin around a cloud. Fill includes Landsat 7's scan gaps.
QA_PIXEL = (Flag(FILL, (0,)), Flag(CLOUD, (1, 3)), Flag(CIRRUS, (2,)), Flag(SHADOW, (4,)))
# Class 2, dark ground and the shadows of hills, is ground.
SCL = (
    Flag(FILL, values=(0,)),
    Flag(DEFECTIVE, values=(1,)),
    Flag(CLOUD, values=(8, 9)),
    Flag(CIRRUS, values=(10,)),
    Flag(SHADOW, values=(3,)),
)
MSK_CLASSI = (Flag(CLOUD, values=(1,), band=1), Flag(CIRRUS, values=(1,), band=2))

# How bands are described in other files. The first that fits counts.
DESCRIPTIONS = {
    "rededge1": "red ?edge(?: ?1)?(?! ?[2-9])",
    "rededge2": "red ?edge ?2",
    "rededge3": "red ?edge ?3",
    "nir": "nir(?:08)?|near ?(?:infra ?red|ir)|red ?edge ?4|近红外",
    "swir1": "(?:swir|short ?wave infra ?red) ?(?:1|16)",
    "swir2": "(?:swir|short ?wave infra ?red) ?(?:2|22)",
    "thermal": r"thermal|tirs? ?\d?|lwir\d*",
    "coastal": "coastal|ultra ?blue",
    "blue": "blue|蓝",
    "green": "green|绿",
    "red": "(?<!infra )red|红",
    "pan": "pan|panchromatic",
    "vapor": "vapou?r|nir09",
    "cirrus": "cirrus",
}


def described_channel(description: str) -> Channel | None:
    """The channel of a band that is called "NIR", "swir_1" or "Band 4 - Red"."""
    words = re.sub(r"[\W_]+", " ", description.casefold())
    fitting = (n for n, p in DESCRIPTIONS.items() if re.search(rf"\b(?:{p})\b", words))
    return next(map(Channel, fitting), None)


def sensor_of_file(name: str) -> Sensor | None:
    return next((sensor for sensor in SENSORS if re.match(sensor.file_start, name)), None)


def sensor_of_bands(names: Collection[str]) -> Sensor | None:
    """Other sensors number their bands alike, but only Sentinel-2 has a band 8A."""
    return MSI if "B8A" in names else None
