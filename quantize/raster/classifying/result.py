"""What `classify` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.models.saved import SavedModel
from quantize.cluster.selection.sweep import Sweep
from quantize.raster.classifying.confidence import Mapped
from quantize.raster.classifying.options import require_probabilities
from quantize.raster.classifying.validation import Validation
from quantize.raster.io.gdal import environment
from quantize.raster.maps.class_map import ClassMap
from quantize.raster.maps.geotiff import write_planes
from quantize.raster.scenes.bands import short_names
from quantize.support.files import PathLike


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Classification(ClassMap):
    """A map of classes from 1, with 0 for nodata, and the model that made it.

    No `save` method replaces a file that the map was made from.

    Attributes
    ----------
    labels : ndarray of shape (rows, columns)
        The map.
    pixels, hectares : ndarray of shape (classes,)
        The size of each class. `hectares` is None if the scene has no pixel size. Class n is
        at n - 1, also where field data gives the classes numbers with gaps.
    means, spreads : ndarray of shape (classes, bands)
        The mean and standard deviation of the unsmoothed pixels, in the bands' own units.
    bands : list of str
        The names of the bands that were used.
    removed : dict
        How many pixels each band or mask has no data for.
    notes : tuple of str
        What was left out, changed or assumed.
    model : SavedModel
        Gives other scenes the same classes. Pass it to `classify`, or `save` it.
    sweep : Sweep or None
        The scores, if several k were tried.
    validation : Validation or None
        With field data, the held-out `overall` accuracy, `kappa` and `matrix`, and the pairs of
        classes that are `confused`.

    Examples
    --------
    >>> from quantize import classify
    >>> result = classify(np.array([[1, 3, 50], [2, 51, 52]]), 2)
    >>> result.pixels.tolist(), result.means.tolist()
    ([3, 3], [[2.0], [51.0]])
    """

    model: SavedModel
    means: Array
    spreads: Array
    removed: dict[str, int]
    mapped: Mapped
    sweep: Sweep | None = None
    validation: Validation | None = None

    @property
    def bands(self) -> list[str]:
        return short_names(self.model.names)

    def classes(self) -> list[dict[str, Any]]:
        """A row of the class table for each class, with the mean and spread of each band."""
        rows = super().classes()
        for kind, values in (("mean", self.means), ("sd", self.spreads)):
            for row, figures in zip(rows, values[self.legend.used], strict=True):
                shown = (None if np.isnan(figure) else float(f"{figure:.7g}") for figure in figures)
                row.update(zip((f"{kind} {band}" for band in self.bands), shown, strict=True))
        return rows

    def save_repainted(self, path: PathLike) -> None:
        """Write the scene with each pixel given its class's band means, as a float32 GeoTIFF."""
        table = np.vstack([np.full(len(self.bands), np.nan), self.means]).T.astype(np.float32)
        strips = (table.take(strip, axis=1) for strip in self.strips())
        with self._saving():
            write_planes(path, self.grid, strips, self.bands, np.float32, np.nan)

    def confidence(self) -> Array:
        """The probability of each pixel's class; NaN for nodata. It reads the scene again."""
        with environment():
            return np.concatenate(list(self._confidence()), axis=1)[0]

    def save_confidence(self, path: PathLike) -> None:
        """Write those probabilities as a float32 GeoTIFF."""
        with self._saving():
            write_planes(path, self.grid, self._confidence(), ["confidence"], np.float32, np.nan)

    def _confidence(self) -> Iterator[Array]:
        require_probabilities(self.model.gaussians is not None)
        return self.mapped.confidence(self.as_scene())
