"""The area of each class within each of some polygons."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Window
from quantize.raster.geometry.shapes import Shapes
from quantize.raster.geometry.vectors import Vectors
from quantize.raster.scenes.scene import Scene
from quantize.raster.vectors.reading import read_vectors
from quantize.running.parallel import ordered_map
from quantize.support.csv_text import write_csv
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs
from quantize.support.phrases import phrase


@dataclass(frozen=True, eq=False)
class Zones:
    """A row for each polygon of a file. Column 0 is nodata, and column n is class n."""

    properties: list[dict[str, Any]]
    names: tuple[str, ...]  # of the classes
    pixels: Array
    hectares: Array | None  # None if the map does not say how large its pixels are
    notes: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()  # the files that it was made from, which it must not replace

    def records(self) -> list[dict[str, Any]]:
        """For each zone: its number from 1, its fields, and the size of each class in it."""
        used = [n for n, name in enumerate(self.names, 1) if name]
        hectares = None if self.hectares is None else self.hectares[:, used].round(6).tolist()
        return [
            {
                "zone": at + 1,
                "fields": fields,
                "pixels": self.pixels[at, used].tolist(),
                "hectares": hectares and hectares[at],
                "nodata_pixels": int(self.pixels[at, 0]),
            }
            for at, fields in enumerate(self.properties)
        ]

    def rows(self) -> list[list[Any]]:
        """The table with its headings: in hectares or, failing those, in pixels."""
        unit, sizes = ("pixels", self.pixels) if self.hectares is None else ("ha", self.hectares)
        fields = list(dict.fromkeys(name for each in self.properties for name in each))
        # A number between those of the classes has no name.
        columns = {n: name for n, name in enumerate(self.names, 1) if name} | {0: "no data"}
        header = ["zone", *fields, *(f"{name} ({unit})" for name in columns.values())]
        zones = enumerate(
            zip(self.properties, sizes[:, [*columns]].round(6).tolist(), strict=True), 1
        )
        return [header, *([n, *map(own.get, fields), *row] for n, (own, row) in zones)]

    def save(self, path: PathLike) -> None:
        """Write CSV."""
        with guarding_inputs(*self.inputs):
            write_csv(path, self.rows())


def read_zones(zones: PathLike | Vectors) -> Vectors:
    vectors = zones if isinstance(zones, Vectors) else read_vectors(zones)
    if not vectors.polygons:
        raise InputError(f"{vectors.name} holds no polygons, so it has no zones")
    return vectors


def count_zones(maps: list[Scene], names: tuple[str, ...], vectors: Vectors) -> Zones:
    """Over maps on one or more grids. A pixel counts in every zone that holds its centre."""
    notes: list[str] = []
    totals = np.zeros((2, len(vectors.properties), len(names) + 1))
    areas = [Areas.of(scene.grid) for scene in maps]
    for scene, own in zip(maps, areas, strict=True):
        work = partial(_count, scene, Shapes.on(scene.grid, vectors, notes), own, len(names) + 1)
        with closing(scene):
            for found in ordered_map(work, scene.windows()):
                for feature, sizes in found:
                    totals[:, feature] += sizes
    if empty := int(np.count_nonzero(~totals[0].any(axis=1))):
        notes.append(
            phrase("Zones that hold the centre of no pixel of the map: {count:,}.", count=empty)
        )
    zones = Zones(vectors.properties, names, totals[0].astype(np.int64), None)
    hectares = totals[1] if all(areas) else None
    return replace(zones, hectares=hectares, notes=(*dict.fromkeys(notes),), inputs=vectors.files)


def zones_of_tiles(vrts: Sequence[PathLike], names: tuple[str, ...], vectors: Vectors) -> Zones:
    return count_zones([Scene.of_classes(vrt) for vrt in vrts], names, vectors)


def _count(
    scene: Scene, shapes: Shapes, areas: Areas | None, columns: int, window: Window
) -> list[tuple[int, Array]]:
    """The pixels and hectares of each class, for each feature that meets a window."""
    found, labels = [], None
    for feature, part, inside in shapes.each_in(window):
        labels = scene.read(window).raw[0] if labels is None else labels
        # Counted from 1, since 0 stands for what is outside.
        numbers = (labels[part.within(window)].astype(np.intp) + 1) * inside
        pixels = np.bincount(numbers.ravel(), minlength=columns + 1)
        hectares = areas.by_label(part, numbers, pixels) if areas else pixels
        found.append((feature, np.array([pixels[1:], hectares[1:]])))
    return found
