"""A map of classes, in memory or on disk."""

import io
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.raster.geometry.grid import Grid, Window
from quantize.raster.geometry.vectors import Vectors
from quantize.raster.io.gdal import environment
from quantize.raster.maps.geotiff import TILE, names_file, write_map
from quantize.raster.maps.legend import Legend
from quantize.raster.maps.provenance import Provenance, current_provenance, recording
from quantize.raster.maps.quicklook import Quicklook, thumbnail_step
from quantize.raster.maps.zones import Zones, count_zones, read_zones
from quantize.raster.scenes.scene import Scene
from quantize.running.parallel import spans
from quantize.support.csv_text import write_csv
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs


@dataclass(frozen=True, eq=False, repr=False)
class ClassMap:
    """A map in memory or on disk, whose classes count from 1; 0 is nodata."""

    grid: Grid
    legend: Legend
    store: Array | Path
    pixels: Array  # of each class
    hectares: Array | None  # None if the grid does not say how large its pixels are
    notes: tuple[str, ...] = ()
    quicklooks: tuple[Quicklook, ...] = ()  # of the scenes that it was made from
    inputs: tuple[str, ...] = ()  # the files that it was made from, which it must not replace
    provenance: Provenance = field(default_factory=current_provenance)  # how it was made

    @property
    def labels(self) -> Array:
        """The whole map as an array."""
        return (
            self.store
            if isinstance(self.store, np.ndarray)
            else np.concatenate(list(self.strips()))
        )

    def strips(self) -> Iterator[Array]:
        """The map from the top down, some whole rows at a time."""
        with environment(), closing(Scene.of_classes(self.store)) as scene:
            for rows in spans(self.grid.height, TILE):
                yield scene.read(Window(rows, self.grid.whole.columns)).raw[0]

    def save(self, path: PathLike) -> None:
        """Write a GeoTIFF."""
        with self._saving():
            write_map(path, self.grid, self.strips(), self.legend)

    def save_polygons(self, path: PathLike) -> None:
        """Write each connected region as a polygon: in a GeoPackage for .gpkg, or else GeoJSON."""
        from quantize.raster.maps.polygons import write_polygons

        with self._saving(), closing(self.as_scene()) as scene:
            write_polygons(path, scene, dict(enumerate(self.legend.names, 1)))

    def zones(self, polygons: PathLike | Vectors) -> Zones:
        """The pixels and hectares of each class in each polygon of a file."""
        with environment():
            zones = count_zones([self.as_scene()], self.legend.names, read_zones(polygons))
        return replace(zones, inputs=(*zones.inputs, *self.inputs))

    def as_scene(self) -> Scene:
        """The map on its grid, to be read by windows."""
        band = Scene.of_classes(self.store).bands[0]
        band = replace(band, source=replace(band.source, grid=self.grid))
        return Scene((band,), self.grid, other_files=self.inputs, are_classes=True)

    def files(self, path: Path) -> list[Path]:
        """The files that the map consists of, once it is saved to `path`."""
        return [path, names_file(path)] if self.legend.is_named else [path]

    def thumbnail(self) -> Array:
        """The map in its colours, as RGBA of at most 800 pixels a side."""
        step, top, rows = thumbnail_step(self.grid), 0, []
        for strip in self.strips():
            rows.append(strip[-top % step :: step, ::step].copy())
            top += len(strip)
        return self.legend.rgba[np.concatenate(rows)]

    def classes(self) -> list[dict[str, Any]]:
        """A row of the class table for each class."""
        total = max(1, int(self.pixels.sum()))
        return [
            {
                "class": at + 1,
                "name": name,
                "color": self.legend.colors[at],
                "pixels": int(self.pixels[at]),
                "share": round(float(self.pixels[at] / total), 6),
                "hectares": None if self.hectares is None else float(f"{self.hectares[at]:.10g}"),
            }
            for at, name in enumerate(self.legend.names)
            if name
        ]

    def save_table(self, path: PathLike) -> None:
        """Write the class table as CSV."""
        rows = self.classes()
        with self._saving():
            write_csv(path, [list(rows[0]), *(list(row.values()) for row in rows)])

    @contextmanager
    def _saving(self) -> Iterator[None]:
        with guarding_inputs(*self.inputs), environment(), recording(self.provenance):
            yield

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.pixels)} classes, {self.grid}>"

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        Image.fromarray(self.thumbnail()).save(buffer, "PNG")
        return buffer.getvalue()


def stored(
    output: PathLike | None, grid: Grid, strips: Iterable[Array], legend: Legend
) -> Array | Path:
    """Stream the strips to a file, or gather them if there is none."""
    if output is None:
        return np.concatenate(list(strips))
    write_map(output, grid, strips, legend)
    return Path(output).absolute()


def joined(windows: Iterable[Window], parts: Iterable[Array], width: int) -> Iterator[Array]:
    """Strips of whole rows from the parts of windows in reading order."""
    row = []
    for part, window in zip(parts, windows, strict=True):
        row.append(part)
        if window.columns.stop == width:
            yield np.concatenate(row, axis=-1)
            row = []
