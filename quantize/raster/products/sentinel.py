"""The metadata of Sentinel-2's Level-1C and Level-2A products."""

import re
from xml.etree import ElementTree

import numpy as np
from rasterio.crs import CRS

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.vectors import Vectors
from quantize.raster.products.packages import Package
from quantize.raster.products.product import SURFACE, TOP_OF_ATMOSPHERE, BandFile, Product, Quality
from quantize.raster.products.sensors import CIRRUS, CLOUD, MSI, MSK_CLASSI, SCL

SIGNATURE = b"_User_Product"
IMAGE = re.compile(r"GRANULE/([^/]+)/IMG_DATA/.*_(B\d[\dA]|SCL)(?:_(\d+)m)?\.(?i:jp2|tiff?)")
FIRST_BASELINE_WITH_OFFSET = 4
MAX_OUTLINE_BYTES = 200_000_000


def read_product(package: Package, member: str, content: bytes) -> Product:
    root = ElementTree.fromstring(content)
    is_surface = "Level-2A" in root.tag
    files = package.beside(member)
    images = sorted(filter(None, map(IMAGE.fullmatch, files)), key=lambda m: int(m[3] or 0))
    if len(tiles := {image[1] for image in images}) > 1:
        raise InputError(f"it has {len(tiles)} tiles, as products had until 2016; use a newer one")
    paths = [(image[2].replace("B0", "B"), package.gdal_path(files[image[0]])) for image in images]
    unity = float(_text(root, "BOA_" * is_surface + "QUANTIFICATION_VALUE"))
    offsets, unit = _offsets(root), SURFACE if is_surface else TOP_OF_ATMOSPHERE
    bands = [
        BandFile(name, path, 1 / unity, offsets[number] / unity, unit)
        for number, name in enumerate(MSI.bands)
        for band, path in paths
        if band == name
    ]
    classes = next((Quality(path, SCL) for band, path in paths if band == "SCL"), None)
    own = (each for name, each in files.items() if name.startswith("GRANULE/"))
    return Product(
        identifier=_text(root, "PRODUCT_URI(?:_2A)?").removesuffix(".SAFE"),
        satellite=_text(root, "SPACECRAFT_NAME"),
        level="L2A" if is_surface else "L1C",
        date=_text(root, "PRODUCT_START_TIME").partition("T")[0],
        sensor=MSI,
        bands=tuple(bands),
        quality=classes if is_surface else _cloud_mask(package, files),
        quality_name="SCL" if is_surface else "MSK_CLASSI",
        needs_quality=is_surface,
        files=package.on_disk([member, *own]),
    )


def _text(root: ElementTree.Element, tag: str) -> str:
    """Early Level-2A products put "L2A_" before some tags."""
    for element in root.iter():
        if re.fullmatch(f"(?:L2A_)?{tag}", element.tag) and element.text:
            return element.text.strip()
    raise KeyError(tag.partition("(")[0])


def _offsets(root: ElementTree.Element) -> dict[int, float]:
    """What to add to the stored values, by the band's place among all thirteen."""
    elements = (*root.iter("BOA_ADD_OFFSET"), *root.iter("RADIO_ADD_OFFSET"))
    if stated := {int(each.attrib["band_id"]): float(each.text or "") for each in elements}:
        return stated
    if float(_text(root, "PROCESSING_BASELINE")) >= FIRST_BASELINE_WITH_OFFSET:
        raise ValueError("it lacks the offsets that products of its baseline have")
    return dict.fromkeys(range(len(MSI.bands)), 0)


def _cloud_mask(package: Package, files: dict[str, str]) -> Quality | None:
    """That of Level 1C: a raster from baseline 04.00 on, and outlines before."""
    for name, member in files.items():
        if name.endswith("/MSK_CLASSI_B00.jp2"):
            return Quality(package.gdal_path(member), MSK_CLASSI)
        if name.endswith("/MSK_CLOUDS_B00.gml"):
            return Quality(_outlines(package.read(member, MAX_OUTLINE_BYTES)), MSK_CLASSI)
    return None


def _outlines(gml: bytes) -> Vectors:
    root = ElementTree.fromstring(gml)
    features = root.findall(".//{*}MaskFeature")
    causes = [CIRRUS if each.findtext("{*}maskType") == "CIRRUS" else CLOUD for each in features]
    polygons = [
        (number, [_ring(ring) for ring in polygon.iterfind(".//{*}posList")])
        for number, feature in enumerate(features)
        for polygon in feature.iterfind(".//{*}Polygon")
    ]
    box = root.find(".//{*}Envelope")  # A mask without clouds has none.
    crs = None if box is None else CRS.from_epsg(box.attrib["srsName"].rpartition(":")[2])
    return Vectors([{"cause": cause} for cause in causes], polygons, np.empty((0, 3)), crs)


def _ring(element: ElementTree.Element) -> Array:
    numbers = np.array((element.text or "").split(), float)
    return numbers.reshape(-1, int(element.get("srsDimension", 2)))[:, :2]
