"""Join maps that share a lattice of pixels in one virtual raster."""

from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from quantize.raster.geometry.grid import Grid, boxes_on, spanning
from quantize.raster.io.stacks import add_placing
from quantize.raster.maps.geotiff import add_category_names, name_tags
from quantize.raster.maps.legend import Legend
from quantize.support.files import write_bytes


def write_vrt(path: Path, maps: Mapping[Path, Grid], legend: Legend) -> None:
    """The maps must lie in the same folder as `path`. Later ones lie on top."""
    grids = list(maps.values())
    whole = spanning(grids)
    root = Element("VRTDataset", rasterXSize=str(whole.width), rasterYSize=str(whole.height))
    add_placing(root, whole.crs, whole.transform)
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
    for (file, grid), ((top, left), _) in zip(maps.items(), boxes_on(whole, grids), strict=True):
        # A complex source lets a neighbour show through this tile's nodata.
        source = SubElement(band, "ComplexSource")
        size = {"xSize": str(grid.width), "ySize": str(grid.height)}
        SubElement(source, "SourceFilename", relativeToVRT="1").text = file.name
        SubElement(source, "SourceBand").text = "1"
        SubElement(source, "SrcRect", size, xOff="0", yOff="0")
        SubElement(source, "DstRect", size, xOff=str(left), yOff=str(top))
        SubElement(source, "NODATA").text = "0"
    indent(root)
    write_bytes(path, tostring(root, "utf-8"))
