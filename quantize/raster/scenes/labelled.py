"""xarray's DataArray or Dataset as a scene, and a class map as a DataArray."""

from dataclasses import replace
from typing import Any

import numpy as np
from affine import Affine
from rasterio.crs import CRS

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.grid import Grid
from quantize.raster.products.folders import band_name, is_quality_flag
from quantize.raster.scenes.bands import Band, Source

PLANES = [("y", "x"), ("lat", "lon"), ("latitude", "longitude")]


def is_labelled(scene: object) -> bool:
    return hasattr(scene, "dims") and hasattr(scene, "coords")


def labelled_bands(array: Any) -> list[Band]:
    """With the nodata, scale and CRS that rioxarray and netCDF record. A lazy array stays lazy."""
    if hasattr(array, "data_vars"):
        return [band for variable in _variables(array) for band in _variable_bands(variable)]
    down, across = _plane(array)
    others = [name for name in array.dims if name not in (down, across)]
    if sum(array.sizes[name] > 1 for name in others) > 1 or array.dtype.kind not in "biuf":
        raise InputError(f"a scene has numbers by band, y and x, not {array.dtype} by {array.dims}")
    data = array.transpose(*others, down, across).data.reshape(
        -1, array.sizes[down], array.sizes[across]
    )
    source = Source(data, _grid(array, down, across), getattr(data, "chunksize", (0, 256, 256))[1:])
    if isinstance(file := array.encoding.get("source"), str):
        source = replace(source, files=(file,))
    notes = array.attrs
    labels = next((array[name].values for name in others if array.sizes[name] > 1), [None])
    names = [
        band_name(str(label)) or str(label) if isinstance(label, str) else "" for label in labels
    ]
    dtype = np.result_type(array.dtype, np.uint8 if array.dtype.kind != "f" else np.float32)
    stored = (
        notes.get("_FillValue", notes.get("nodata")),
        notes.get("scale_factor", 1),
        notes.get("add_offset", 0),
    )
    return [
        Band(source, n, name, dtype, *stored, is_flag=is_quality_flag(name))
        for n, name in enumerate(names, 1)
    ]


def as_labelled(labels: Array, like: Any, **attributes: Any) -> Any:
    """A map with the coordinates of its scene."""
    like = _variables(like)[0] if hasattr(like, "data_vars") else like
    plane = _plane(like)
    coords = {
        name: values for name, values in like.coords.items() if set(values.dims) <= set(plane)
    }
    return type(like)(labels, coords, plane, name="class", attrs={"nodata": 0, **attributes})


def _variables(dataset: Any) -> list[Any]:
    """Those that hold numbers by y and x, each with the CRS of the whole."""
    # netCDF keeps the CRS in a variable, which xarray does not take for a coordinate.
    dataset = dataset.set_coords([n for n, v in dataset.data_vars.items() if "crs_wkt" in v.attrs])
    found = [v for v in dataset.data_vars.values() if v.ndim > 1 and v.dtype.kind in "biuf"]
    if not found:
        raise InputError("the Dataset has no variable of numbers by y and x")
    planes = [set(_plane(variable)) for variable in found]
    plane = next((set(names) for names in PLANES if set(names) in planes), planes[0])
    crs = {"crs": dataset.attrs["crs"]} if "crs" in dataset.attrs else {}
    return [v.assign_attrs(crs | v.attrs) for v in found if plane <= set(v.dims)]


def _variable_bands(variable: Any) -> list[Band]:
    """Named after the variable, with a label or a number if it has several, as for dates."""
    name, bands = band_name(str(variable.name)) or str(variable.name), labelled_bands(variable)
    names = [name] if len(bands) == 1 else [f"{name} {band.name or band.index}" for band in bands]
    pairs = zip(bands, names, strict=True)
    return [replace(b, name=own, is_flag=b.is_flag or is_quality_flag(name)) for b, own in pairs]


def _plane(array: Any) -> tuple[Any, ...]:
    if array.ndim < 2:
        raise InputError(f"a scene needs rows and columns, not only {array.dims}")
    return next((names for names in PLANES if set(names) <= set(array.dims)), array.dims[-2:])


def _grid(array: Any, down: str, across: str) -> Grid:
    size = array.sizes[down], array.sizes[across]
    wkt = next(
        (c.attrs["crs_wkt"] for c in array.coords.values() if "crs_wkt" in c.attrs),
        array.attrs.get("crs"),
    )
    has_axes = all(n in array.coords and array[n].dtype.kind in "iuf" for n in (down, across))
    if min(size) < 2 or not has_axes:
        return Grid(*size)
    ys, xs = (array[name].values.astype(float) for name in (down, across))
    height, width = ((values[-1] - values[0]) / (len(values) - 1) for values in (ys, xs))
    if not all(
        np.allclose(np.diff(values), step, 0.01) for values, step in ((ys, height), (xs, width))
    ):
        return Grid(*size)
    return Grid(
        *size,
        CRS.from_user_input(wkt) if wkt else None,
        Affine(width, 0, xs[0] - width / 2, 0, height, ys[0] - height / 2),
    )
