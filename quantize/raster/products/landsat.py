"""The MTL file of Landsat Collection 2, as text, XML or JSON."""

import json
import math
from xml.etree import ElementTree

from quantize.errors import InputError
from quantize.raster.products.packages import Package
from quantize.raster.products.product import (
    KELVIN,
    RADIANCE,
    SURFACE,
    TOP_OF_ATMOSPHERE,
    BandFile,
    Product,
    Quality,
)
from quantize.raster.products.sensors import ETM, MSS, OLI, QA_PIXEL, TM

SIGNATURE = b"LANDSAT_METADATA_FILE"
SENSORS = {"MSS": MSS, "TM": TM, "ETM": ETM, "OLI_TIRS": OLI, "OLI": OLI, "TIRS": OLI}
WITH_OTHER_BANDS = ("LANDSAT_1", "LANDSAT_2", "LANDSAT_3")
BAND_FILE = "FILE_NAME_BAND_"
# A Level-2 file also holds the keys of its Level-1 source, so each is read from its own group.
Groups = dict[str, dict[str, str]]


def read_product(package: Package, member: str, content: bytes) -> Product:
    groups = _groups(content.decode("utf-8-sig").lstrip())
    contents, image = groups["PRODUCT_CONTENTS"], groups["IMAGE_ATTRIBUTES"]
    if image["SENSOR_ID"] not in SENSORS or image["SPACECRAFT_ID"] in WITH_OTHER_BANDS:
        raise InputError(f"{image['SENSOR_ID']} on {image['SPACECRAFT_ID']} is not a known sensor")
    sensor, identifier = SENSORS[image["SENSOR_ID"]], contents["LANDSAT_PRODUCT_ID"]
    files = {name.casefold(): each for name, each in package.beside(member).items()}
    bands = {}
    for key, file in contents.items():
        if key.startswith(BAND_FILE) and (found := files.get(file.casefold())):
            band = key.removeprefix(BAND_FILE)
            name = "B" + band.removeprefix("ST_B")
            bands[name] = BandFile(name, package.gdal_path(found), *_rescaling(groups, band))
    flags = files.get(contents.get("FILE_NAME_QUALITY_L1_PIXEL", "").casefold())
    own = (each for name, each in files.items() if name.startswith(f"{identifier}_".casefold()))
    return Product(
        identifier=identifier,
        satellite=image["SPACECRAFT_ID"].replace("_", " ").title(),
        level=contents["PROCESSING_LEVEL"],
        date=image["DATE_ACQUIRED"],
        sensor=sensor,
        bands=tuple(bands[name] for name in sensor.bands if name in bands),
        quality=Quality(package.gdal_path(flags), QA_PIXEL) if flags else None,
        quality_name="QA_PIXEL",
        needs_quality=True,
        files=package.on_disk([member, *own]),
    )


def _rescaling(groups: Groups, band: str) -> tuple[float, float, str]:
    def terms(group: str, quantity: str) -> tuple[float, float]:
        scale, offset = (
            float(groups[group][f"{quantity}_{t}_BAND_{band}"]) for t in ("MULT", "ADD")
        )
        return scale, offset

    if band.startswith("ST_"):
        return *terms("LEVEL2_SURFACE_TEMPERATURE_PARAMETERS", "TEMPERATURE"), KELVIN
    if groups["PRODUCT_CONTENTS"]["PROCESSING_LEVEL"].startswith("L2"):
        return *terms("LEVEL2_SURFACE_REFLECTANCE_PARAMETERS", "REFLECTANCE"), SURFACE
    level_1 = "LEVEL1_RADIOMETRIC_RESCALING"
    sun = math.sin(math.radians(float(groups["IMAGE_ATTRIBUTES"]["SUN_ELEVATION"])))
    if f"REFLECTANCE_MULT_BAND_{band}" not in groups[level_1] or sun <= 0:  # heat, or night
        return *terms(level_1, "RADIANCE"), RADIANCE
    scale, offset = terms(level_1, "REFLECTANCE")
    return scale / sun, offset / sun, TOP_OF_ATMOSPHERE


def _groups(text: str) -> Groups:
    if text.startswith("{"):
        return json.loads(text)[SIGNATURE.decode()]
    if text.startswith("<"):
        root = ElementTree.fromstring(text)
        return {group.tag: {each.tag: each.text or "" for each in group} for group in root}
    if "END_GROUP=" + SIGNATURE.decode() not in text.replace(" ", ""):
        raise ValueError("it is cut short")
    groups: Groups = {}
    group: dict[str, str] = {}
    for line in text.splitlines():
        key, _, value = (part.strip(' \t"') for part in line.partition("="))
        if key == "GROUP":
            group = groups[value] = {}
        else:
            group[key] = value
    return groups
