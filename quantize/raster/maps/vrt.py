"""Join maps that share a lattice of pixels in one virtual raster."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from affine import Affine

from quantize.raster.maps.class_map import ClassMap
from quantize.raster.maps.geotiff import add_category_names, name_tags
from quantize.support.files import write_bytes


def write_vrt(path: Path, maps: Sequence[ClassMap]) -> None:
    """The maps must lie in the same folder as `path`."""
    first, legend = maps[0].grid, maps[0].legend
    corners = (
        np.array([~first.transform @ (each.grid.transform @ (0, 0)) for each in maps])
        .round()
        .astype(int)
    )
    sizes = np.array([(each.grid.width, each.grid.height) for each in maps])
    origin = corners.min(axis=0)
    width, height = (corners + sizes).max(axis=0) - origin
    root = Element("VRTDataset", rasterXSize=str(width), rasterYSize=str(height))
    if first.crs:
        SubElement(root, "SRS").text = first.crs.to_wkt()
    transform = first.transform @ Affine.translation(*origin.tolist())
    SubElement(root, "GeoTransform").text = ", ".join(map(repr, transform.to_gdal()))
    for key, text in name_tags(legend).items():
        SubElement(SubElement(root, "Metadata"), "MDI", key=key).text = text
    kind = "Byte" if legend.of_cluster.dtype == np.uint8 else "UInt16"
    band = SubElement(root, "VRTRasterBand", dataType=kind, band="1")
    SubElement(band, "NoDataValue").text = "0"
    SubElement(band, "ColorInterp").text = "Palette"
    table = SubElement(band, "ColorTable")
    for color in legend.rgba.tolist():
        SubElement(
            table, "Entry", {f"c{number}": str(value) for number, value in enumerate(color, 1)}
        )
    add_category_names(band, legend)
    for each, (left, top), (across, down) in zip(maps, corners - origin, sizes, strict=True):
        # A complex source lets a neighbour show through this tile's nodata.
        source = SubElement(band, "ComplexSource")
        size = {"xSize": str(across), "ySize": str(down)}
        SubElement(source, "SourceFilename", relativeToVRT="1").text = Path(str(each.store)).name
        SubElement(source, "SourceBand").text = "1"
        SubElement(source, "SrcRect", size, xOff="0", yOff="0")
        SubElement(source, "DstRect", size, xOff=str(left), yOff=str(top))
        SubElement(source, "NODATA").text = "0"
    indent(root)
    write_bytes(path, tostring(root, "utf-8"))
