"""Open a map of classes, and measure each of its values."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Window
from quantize.raster.maps.class_map import ClassMap
from quantize.raster.maps.geotiff import class_names_in
from quantize.raster.scenes.scene import Scene
from quantize.raster.scenes.sources import SceneLike
from quantize.running.parallel import ordered_map, spans
from quantize.support.limits import MAX_CLASSES

# Whole rows, so that the pixels are counted in the same order however the file is laid out.
STRIP_ROWS = 256


@dataclass(frozen=True, eq=False)
class Strata:
    """The size of each value of a map, but for nodata."""

    strips: list[tuple[Window, dict[int, int]]]  # the pixels of each value in each
    pixels: dict[int, int]
    hectares: dict[int, float] | None

    @classmethod
    def of(cls, scene: Scene) -> "Strata":
        grid, areas = scene.grid, Areas.of(scene.grid)
        windows = [Window(rows, grid.whole.columns) for rows in spans(grid.height, STRIP_ROWS)]
        counted = list(ordered_map(partial(_sizes, scene, areas), windows))
        pixels, hectares = Counter[int](), Counter[int]()
        for own_pixels, own_hectares in counted:
            pixels.update(own_pixels)
            hectares.update(own_hectares)
        if len(pixels) > MAX_CLASSES:
            raise InputError("the map holds measurements, not class numbers")
        strips = [(window, sizes[0]) for window, sizes in zip(windows, counted, strict=True)]
        return cls(strips, dict(sorted(pixels.items())), dict(hectares) if areas else None)

    @property
    def sizes(self) -> dict[int, float]:
        """Hectares or, failing those, pixels."""
        return self.hectares or dict(self.pixels)


def open_map(source: ClassMap | SceneLike, notes: list[str]) -> Scene:
    return source.as_scene() if isinstance(source, ClassMap) else Scene.of_classes(source, notes)


def class_names(source: ClassMap | SceneLike, scene: Scene) -> list[str]:
    """Of the values from 1; empty if the classes have only numbers."""
    if isinstance(source, ClassMap):
        return list(source.legend.names) if source.legend.is_named else []
    return class_names_in(scene)


def classes_in(scene: Scene, window: Window) -> Array:
    """With 0 for nodata."""
    chip = scene.read(window)
    return np.where(chip.valid, chip.raw[0], 0)


def levels(values: Array, most: int = MAX_CLASSES) -> tuple[list[int], Array]:
    """The distinct values, and the position of each value among them."""
    if values.dtype == np.uint8:
        return list(range(int(values.max()) + 1)), values.astype(np.int64)
    found = np.unique(values)
    if len(found) > most or (found % 1).any():
        raise InputError("the map or the reference holds measurements, not class numbers")
    return [int(level) for level in found], found.searchsorted(values)


def _sizes(
    scene: Scene, areas: Areas | None, window: Window
) -> tuple[dict[int, int], dict[int, float]]:
    values, places = levels(classes_in(scene, window))
    places += 1  # `by_label` measures labels from 1.
    pixels = np.bincount(places.ravel(), minlength=len(values) + 1)
    hectares = areas.by_label(window, places, pixels) if areas else pixels
    present = {value: at for at, value in enumerate(values, 1) if value and pixels[at]}
    return (
        {value: int(pixels[at]) for value, at in present.items()},
        {value: float(hectares[at]) for value, at in present.items()},
    )
