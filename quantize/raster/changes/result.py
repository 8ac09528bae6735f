"""What `detect_change` returns."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from quantize._typing import Array
from quantize.raster.changes.differences import Difference
from quantize.raster.changes.from_to import FromTo
from quantize.raster.geometry.grid import Window
from quantize.raster.io.gdal import environment
from quantize.raster.maps.class_map import ClassMap, joined
from quantize.raster.maps.geotiff import write_planes
from quantize.raster.scenes.halos import HaloReader
from quantize.running.parallel import ordered_map
from quantize.support.choices import ChangeMethod
from quantize.support.files import PathLike


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Change(ClassMap):
    """A map in which 1 is unchanged, 2 is changed and 0 is nodata.

    No `save` method replaces a file that the map was made from.

    Attributes
    ----------
    labels : ndarray of shape (rows, columns)
        The map.
    pixels, hectares : ndarray of shape (2,)
        How much is unchanged and changed. `hectares` is None if the scenes have no pixel size.
    method : str
        The method that was used.
    threshold : float
        The magnitude above which a pixel has changed.
    from_to : FromTo or None
        If `k` was given, the `pixels` and `hectares` that went from each class to each.
    is_reliable : bool
        False if the data cannot tell which part changed. The first note then says why.
    notes : tuple of str
        What was left out, changed or assumed.

    Examples
    --------
    >>> from quantize import detect_change
    >>> scene = np.random.default_rng(0).random((3, 40, 40))
    >>> detect_change(scene, 2 * scene + 1).pixels.tolist()
    [1600, 0]
    """

    method: ChangeMethod
    threshold: float
    from_to: FromTo | None
    is_reliable: bool
    difference: Difference

    def magnitude(self) -> Array:
        """How much each pixel differs; NaN for nodata. It reads the scenes again."""
        with environment():
            return np.concatenate(list(self._magnitudes()), axis=1)[0]

    def save_magnitude(self, path: PathLike) -> None:
        """Write the magnitudes as a float32 GeoTIFF."""
        with self._saving():
            write_planes(path, self.grid, self._magnitudes(), ["magnitude"], np.float32, np.nan)

    def _magnitudes(self) -> Iterator[Array]:
        with closing(self.difference.features.scene) as scene:
            reader = HaloReader(scene, self.difference.halo)
            work = partial(_magnitude, reader, replace(self.difference, ceiling=np.inf))
            parts = ordered_map(work, reader.windows, portable=True)
            yield from joined(reader.windows, parts, scene.grid.width)


def _magnitude(reader: HaloReader, difference: Difference, window: Window) -> Array:
    chip, own = reader.read(window)
    return np.where(chip.valid, difference(chip), np.float32("nan"))[:, *own]
