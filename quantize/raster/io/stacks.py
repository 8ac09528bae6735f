"""Virtual rasters that show GDAL a file's layers as plain bands."""

from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from rasterio.dtypes import dtype_rev, typename_fwd


class Layer(NamedTuple):
    """One band of a dataset that GDAL opens by `name`."""

    name: str
    number: int
    dtype: str
    nodata: float | None
    scale: float
    offset: float


def layers_of(dataset: Any) -> list[Layer]:
    columns = dataset.indexes, dataset.dtypes, dataset.nodatavals, dataset.scales, dataset.offsets
    return [Layer(dataset.name, *band) for band in zip(*columns, strict=True)]


def stacked(layers: list[Layer], like: Any) -> str:
    """The text of a VRT of the layers, with the size and place of the dataset `like`."""
    root = Element("VRTDataset", rasterXSize=str(like.width), rasterYSize=str(like.height))
    add_placing(root, like.crs, like.transform)
    points, crs = like.gcps
    if points:
        listed = SubElement(root, "GCPList", Projection=crs.to_wkt() if crs else "")
        for point in points:
            place = {"Pixel": point.col, "Line": point.row, "X": point.x, "Y": point.y}
            SubElement(listed, "GCP", {key: repr(value) for key, value in place.items()})
    for layer in layers:
        band = SubElement(root, "VRTRasterBand", dataType=typename_fwd[dtype_rev[layer.dtype]])
        tags = {"NoDataValue": layer.nodata, "Scale": layer.scale, "Offset": layer.offset}
        for tag, value in tags.items():
            if value is not None:
                SubElement(band, tag).text = repr(value)
        source = SubElement(band, "SimpleSource")
        SubElement(source, "SourceFilename").text = layer.name
        SubElement(source, "SourceBand").text = str(layer.number)
    return tostring(root, "unicode")


def add_placing(root: Element, crs: Any, transform: Any) -> None:
    """Give a VRT its CRS and transform."""
    if crs:
        SubElement(root, "SRS").text = crs.to_wkt()
    if not transform.is_identity:
        SubElement(root, "GeoTransform").text = ", ".join(map(repr, transform.to_gdal()))
