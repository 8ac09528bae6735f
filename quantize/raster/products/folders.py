"""Tell the band files in a folder from the flags, previews and labels that come with them."""

import re
from pathlib import Path

import numpy as np

from quantize.errors import InputError
from quantize.raster.io.gdal import open_raster, reading
from quantize.raster.products.finding import metadata_in
from quantize.raster.products.packages import has_archive_name
from quantize.support.files import real
from quantize.support.folders import files_below, is_link

SUFFIXES = {
    ".tif",
    ".tiff",
    ".gtiff",
    ".jp2",
    ".img",
    ".vrt",
    ".bil",
    ".bsq",
    ".bip",
    ".dat",
    ".nc",
}
PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp"}
SIDECARS = re.compile(r"\.(hdr|xml|ovr|txt|json|prj|tfw|wld|msk)$", re.IGNORECASE)
METADATA = re.compile(r"_(MTL|ANG)\.(txt|xml|json)$|^MTD_.*\.xml$")
BAND_FILE = re.compile(
    r"(?P<product>.*?)(?:^|[_.\- ])(?:SR_|ST_)?(?:B|band_?)0*"
    r"(?P<band>\d{1,3}A?(?:_VCID_\d)?)(?:_(?P<size>\d+)m)?$",
    re.IGNORECASE,
)
QUALITY_FLAGS = re.compile(
    r"(?<![a-z0-9])(B?QA\d*|QC|SCL|MSK|Fmask|CLD|SNW|CLM|UDM2?|pixel_?qa|radsat|cloud_?mask|quality"
    r"|CDIST|EMIS|EMSD|[DTU]RAD|ATRAN)(?![a-z0-9])",
    re.IGNORECASE,
)
NOT_MEASUREMENTS = re.compile(
    r"label|class|strata|train|truth|mask|thumb|preview|browse", re.IGNORECASE
)


def band_name(stem: str) -> str | None:
    """B4 for LC08_..._SR_B4 or T32_..._B04_10m."""
    match = BAND_FILE.fullmatch(stem)
    return match and f"B{match['band'].upper()}"


def is_quality_flag(name: str) -> bool:
    return bool(QUALITY_FLAGS.search(name)) and not band_name(name)


def is_sidecar(path: str) -> bool:
    return bool(SIDECARS.search(path))


def band_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files of a product's bands in their natural order, and the rasters left out."""
    found = sorted(_rasters(folder), key=lambda path: _natural(band_name(path.stem) or path.name))
    named = {
        p: m for p in found if (m := BAND_FILE.fullmatch(p.stem)) and not p.stem.startswith("MSK_")
    }
    if len(products := {match["product"] for match in named.values()}) > 1:
        first, second = sorted(products)[:2]
        raise InputError(
            f"{folder} holds {len(products)} products, such as {first} and {second}; "
            "name the band files of one"
        )
    # Sentinel-2 repeats its bands at coarser sizes; the finest is the original.
    by_size = sorted(named, key=lambda path: -int(named[path]["size"] or 0))
    finest = set({band_name(path.stem): path for path in by_size}.values())
    if not finest:
        finest = {
            p for p in found if not (NOT_MEASUREMENTS.search(p.stem) or is_quality_flag(p.stem))
        }
        finest = {path for path in finest if path.suffix.lower() not in PICTURE_SUFFIXES} or finest
    if not finest:
        raise InputError(f"{folder} holds no band files")
    used = [path for path in found if path in finest]
    return used, [path for path in found if path not in finest]


def companions(folder: Path, left_out: list[Path]) -> list[Path]:
    """The flags and metadata in a product's folder. A picture there may be an earlier preview."""
    metadata = (path for path in folder.iterdir() if METADATA.search(path.name))
    return [*metadata, *(path for path in left_out if not path.name.endswith("-preview.png"))]


def _rasters(folder: Path) -> list[Path]:
    paths = list(files_below(folder))
    headers = {path.with_suffix("") for path in paths if path.suffix.lower() == ".hdr"}
    known = SUFFIXES | PICTURE_SUFFIXES
    return [
        p
        for p in paths
        if not p.name.startswith(".") and (p.suffix.lower() in known or p in headers)
    ]


def _natural(name: str) -> list[object]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def tile_paths(path: Path, output: Path) -> list[Path]:
    """A file, a product or a folder of band files is one tile; any other folder holds tiles."""
    if not path.is_dir() or path.suffix == ".SAFE":
        return [path]
    if metadata := metadata_in(path):
        return [path] if len(metadata) == 1 else metadata
    entries = sorted(
        e for e in path.iterdir() if not e.name.startswith(".") and real(e) != real(output)
    )
    files = [
        e for e in entries if e.is_file() and (e.suffix.lower() in SUFFIXES | PICTURE_SUFFIXES)
    ]
    if _are_bands(files):
        return [path]
    archives = [e for e in entries if e.is_file() and has_archive_name(e)]
    return (
        files
        + archives
        + [
            tile
            for entry in entries
            if entry.is_dir() and not is_link(entry)
            for tile in tile_paths(entry, output)
        ]
    )


def _are_bands(files: list[Path]) -> bool:
    """Tiles may be called B1 and B2 too, but have several bands each, or lie apart."""
    named = {file: match for file in files if (match := BAND_FILE.fullmatch(file.stem))}
    if len({band_name(file.stem) for file in named}) < 2:
        return False
    product = next(iter(named.values()))["product"]
    bounds = []
    for file in (file for file, match in named.items() if match["product"] == product):
        with reading(str(file)), open_raster(str(file)) as dataset:
            if dataset.count > 1:
                return False
            if not dataset.transform.is_identity:
                bounds.append(dataset.bounds)
    return not bounds or np.ptp(bounds, axis=0).max() < 0.1 * abs(bounds[0].right - bounds[0].left)
