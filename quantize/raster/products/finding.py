"""Recognise a product by its metadata, under any name."""

import math
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from types import ModuleType
from xml.etree.ElementTree import ParseError

from quantize.errors import InputError
from quantize.raster.products import landsat, sentinel
from quantize.raster.products.packages import Package, has_archive_name
from quantize.raster.products.product import Product
from quantize.raster.products.sensors import MSI, sensor_of_file

# Each has a SIGNATURE near the start of its metadata, and `read_product`.
FAMILIES = (landsat, sentinel)
SIGNATURE_BYTES, MAX_METADATA_BYTES = 512, 10_000_000
METADATA_SUFFIXES = (".txt", ".xml", ".json")
USUAL_METADATA = re.compile(r"(?:_MTL\.(?:txt|xml|json)|MTD_MSIL(?:1C|2A)\.xml)$", re.IGNORECASE)
# Band files that cannot be understood without their metadata.
PRODUCT_FILE = re.compile(
    r"(?:^|/)L[COTEM]0\d_L[12][A-Z]{2}_\d{6}_\d{8}_\d{8}_02_\w+\.(?i:tif)$|GRANULE/[^/]+/IMG_DATA/"
)


def find_product(path: Path) -> Product | None:
    """The product that a folder, an archive or a metadata file stands for."""
    if path.is_dir():
        return _only_product(Package.of_folder(path), path)
    if not path.is_file():
        return None
    if package := Package.of_archive(path):
        product = _only_product(package, path)
        if not product and has_archive_name(path):
            raise InputError(
                f"{path} holds no metadata of a Landsat Collection 2 or Sentinel-2 product; "
                "unpack it, and name its band files"
            )
        return product
    if not (family := _family(Package(path.parent, ()), path.name)):
        return None
    return _read(Package.of_folder(path.parent, deep=family is sentinel), path.name, family)


def product_of_band(path: Path) -> Product | None:
    """The product of a band file that lies where it was unpacked."""
    if not (sensor := sensor_of_file(path.name)) or not path.is_file():
        return None
    path = path.absolute()
    if sensor is MSI:
        roots = [folder.parent for folder in path.parents if folder.name == "GRANULE"]
        found = [file for root in roots[:1] for file in root.glob("MTD_MSIL*.xml")]
    else:
        identifier = "_".join(path.name.split("_")[:7])
        found = [path.with_name(f"{identifier}_MTL{suffix}") for suffix in METADATA_SUFFIXES]
    products = filter(None, map(find_product, found))
    return next((p for p in products if any(band.path == str(path) for band in p.bands)), None)


def metadata_in(folder: Path) -> list[Path]:
    """A metadata file for each product that lies directly in a folder."""
    package = Package.of_folder(folder, deep=False)
    members = filter(USUAL_METADATA.search, package.members)
    by_stem = {Path(member).stem: member for member in members if _family(package, member)}
    return [folder / member for member in by_stem.values()]


def _only_product(package: Package, path: Path) -> Product | None:
    products, problems = {}, []
    for member, family in _metadata(package):
        try:
            product = _read(package, member, family)
            products[product.identifier] = product
        except InputError as error:  # Landsat states the same in up to three files.
            problems.append(error)
    if len(with_bands := sorted(name for name, each in products.items() if each.bands)) > 1:
        raise InputError(
            f"{path} holds {len(with_bands)} products, such as {' and '.join(with_bands[:2])}; "
            "name the metadata file of one, or use --tiles"
        )
    if products:
        return products[(with_bands or list(products))[0]]
    if problems:
        raise problems[0]
    if any(map(PRODUCT_FILE.search, package.members)):
        raise InputError(
            f"{path} lacks the product's metadata (_MTL.txt or MTD_MSIL*.xml), which says what "
            "its values mean; add it, or name the band files to use them as they are stored"
        )
    return None


def _metadata(package: Package) -> Iterator[tuple[str, ModuleType]]:
    members = list(filter(USUAL_METADATA.search, package.members))
    if not members and any(map(PRODUCT_FILE.search, package.members)):
        members = [m for m in package.members if m.lower().endswith(METADATA_SUFFIXES)]
    return ((member, family) for member in members if (family := _family(package, member)))


def _family(package: Package, member: str) -> ModuleType | None:
    start = package.read(member, SIGNATURE_BYTES)
    return next((family for family in FAMILIES if family.SIGNATURE in start), None)


def _read(package: Package, member: str, family: ModuleType) -> Product:
    content = package.read(member, MAX_METADATA_BYTES)
    try:
        product: Product = family.read_product(package, member, content)
        if not all(
            band.scale and math.isfinite(band.scale + band.offset) for band in product.bands
        ):
            raise ValueError("a band has no usable scale")
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        ParseError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        name = PurePosixPath(member).name
        raise InputError(f"cannot use the metadata {name} in {package.root}: {cause}") from error
    return product
