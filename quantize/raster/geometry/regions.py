"""Trace the regions of a map a strip at a time, holding only those that are not yet closed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import shapely
from affine import Affine
from rasterio import features
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from skimage.measure import label

from quantize._typing import Array
from quantize.raster.io.gdal import quietly


class Region(NamedTuple):
    """Pixels of one value that are joined by their sides."""

    value: int
    rings: list[Array]  # of (column, row): the outline, then the holes


def traced(strips: Iterable[Array], top: int = 0) -> Iterator[list[Region]]:
    """The regions of all values but 0, as each strip of whole rows closes them."""
    unclosed: list[list[Region]] = []  # the parts of each region that reaches the last row
    last_values = last_owners = np.zeros(1, int)
    for strip in strips:
        numbers = label(strip, connectivity=1).astype(np.int32)
        parts = [*unclosed, *([region] for region in _regions(strip, numbers, top))]
        owners = numbers[[0, -1]] - 1 + len(unclosed)  # their places among the parts
        joins = np.flatnonzero((strip[0] == last_values) & (strip[0] > 0))
        links = coo_array(
            (np.ones(len(joins)), (last_owners[joins], owners[0, joins])), (len(parts),) * 2
        )
        groups = connected_components(links, directed=False)[1] if parts else np.empty(0, int)
        joined = defaultdict[int, list[Region]](list)
        for group, each in zip(groups.tolist(), parts, strict=True):
            joined[group] += each
        last_values, last_owners = strip[-1], np.zeros(strip.shape[1], int)
        reaching, last_owners[last_values > 0] = np.unique(
            groups[owners[1, last_values > 0]], return_inverse=True
        )
        unclosed = [joined.pop(group) for group in reaching.tolist()]
        top += len(strip)
        yield list(map(_united, joined.values()))
    yield list(map(_united, unclosed))


def _regions(strip: Array, numbers: Array, top: int) -> list[Region]:
    """In the order of their numbers."""
    values = np.zeros(numbers.max() + 1, int)
    values[numbers] = strip
    with quietly():
        found = features.shapes(numbers, numbers > 0, transform=Affine.translation(0, top))
        rings = {int(n): [np.array(ring) for ring in shape["coordinates"]] for shape, n in found}
    return [Region(value, rings[n]) for n, value in enumerate(values[1:].tolist(), 1)]


def _united(parts: list[Region]) -> Region:
    """No part lies in a hole of another, so only their outlines need joining."""
    if len(parts) == 1:
        return parts[0]
    outlines = shapely.union_all([shapely.Polygon(part.rings[0]) for part in parts])
    rings = [_corners(shapely.get_coordinates(ring)) for ring in shapely.get_rings(outlines)]
    return Region(parts[0].value, rings + [hole for part in parts for hole in part.rings[1:]])


def _corners(ring: Array) -> Array:
    """Without the points that the strips' borders have left on straight edges."""
    is_level = np.diff(ring[:, 1]) == 0
    corners = ring[:-1][is_level != np.roll(is_level, 1)]
    return np.concatenate([corners, corners[:1]])
