"""Apply a model to a scene, a window at a time."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.models.saved import SavedModel
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.selection.sweep import Sweep
from quantize.errors import OptionError, require_whole
from quantize.kernels.bands import look_up_classes
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Window
from quantize.raster.io.gdal import environment
from quantize.raster.maps.class_map import ClassMap, joined, stored
from quantize.raster.maps.geotiff import write_planes
from quantize.raster.maps.legend import Legend
from quantize.raster.maps.statistics import Census, CensusTaker, Count
from quantize.raster.pixels.features import Features
from quantize.raster.pixels.sampling import nothing_left
from quantize.raster.scenes.bands import is_nameless
from quantize.raster.scenes.block import Piece
from quantize.raster.scenes.halos import Tiling
from quantize.raster.scenes.scene import Scene
from quantize.running.parallel import ordered_map
from quantize.spatial.cleaning import by_majority, without_small_regions
from quantize.support.files import PathLike
from quantize.support.limits import MAX_MAJORITY, MAX_REGION_SIZE
from quantize.support.phrases import phrase

# A scene this far from the one that a model was fitted on is probably in other units.
FOREIGN_DEVIATIONS = 6


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Classification(ClassMap):
    """The result of `classify`."""

    model: SavedModel
    means: Array  # (classes, bands), in the bands' own units
    spreads: Array  # standard deviations, likewise
    removed: dict[str, int]  # pixels without data, by band or mask
    sweep: Sweep | None = None

    @property
    def bands(self) -> list[str]:
        return [name.split(" of ")[0] if is_nameless(name) else name for name in self.model.names]

    def classes(self) -> list[dict[str, Any]]:
        rows = super().classes()
        for kind, values in (("mean", self.means), ("sd", self.spreads)):
            for row, figures in zip(rows, values, strict=True):
                shown = (None if np.isnan(figure) else float(f"{figure:.7g}") for figure in figures)
                row.update(zip((f"{kind} {band}" for band in self.bands), shown, strict=True))
        return rows

    def save_repainted(self, path: PathLike) -> None:
        """Write the scene with each pixel given its class's band means, as float32."""
        table = np.vstack([np.full(len(self.bands), np.nan), self.means]).T.astype(np.float32)
        strips = (table.take(strip, axis=1) for strip in self.strips())
        with environment():
            write_planes(path, self.grid, strips, self.bands, np.float32, np.nan)


@dataclass(frozen=True)
class Cleaning:
    majority: int = 0
    min_size: int = 0

    def __post_init__(self) -> None:
        require_whole("min_size", self.min_size, 0, MAX_REGION_SIZE)
        if require_whole("majority", self.majority, 0, MAX_MAJORITY) and self.majority % 2 == 0:
            raise OptionError(
                "majority is the side of a square around a pixel, so it is odd, "
                f"not {self.majority}"
            )


@dataclass(frozen=True, eq=False)
class Mapper:
    """A model with what to make of its clusters."""

    model: SavedModel
    legend: Legend
    cleaning: Cleaning = Cleaning()
    window: int | None = None

    def map(
        self, scene: Scene, output: PathLike | None, notes: list[str], may_be_empty: bool = False
    ) -> Classification:
        origins = scene.as_stored(self.model.scaling.offsets)
        taker = CensusTaker(scene, len(self.legend.names), Areas.of(scene.grid), origins)
        halo = Features.saved_in(self.model, scene).halo + self.cleaning.majority // 2
        census = Census(taker)
        tiling = Tiling(scene, halo, self.window)
        windows = tiling.windows
        is_sieved = self.cleaning.min_size > 1

        def parts() -> Iterator[Array]:
            work = partial(self._label_and_count, tiling, taker)
            for labels, count in ordered_map(work, windows, portable=True):
                census.add(count)
                yield labels
            if not (may_be_empty or census.pixels[1:].any()):
                raise nothing_left(scene)

        with closing(scene):
            strips = joined(windows, parts(), scene.grid.width)
            strips = without_small_regions(strips, self.cleaning.min_size, taker.classes)
            store = stored(output, scene.grid, strips, self.legend)
            if is_sieved:  # Its classes are known only now.
                census = Census(taker)
                with closing(Scene.of_classes(store)) as final:
                    for count in ordered_map(partial(_count_again, taker, final), scene.windows()):
                        census.add(count)
        notes = [*notes, *census.describe_removed()]
        if not taker.areas:
            notes.append(
                phrase("The scene does not say how large its pixels are, so there are no hectares.")
            )
        means, spreads = census.means_and_spreads()
        if _is_foreign(self.model.scaling, means[census.pixels[1:] > 0]):
            notes.append(
                phrase(
                    "The values lie far from those that the model was fitted to; "
                    "are the units the same?"
                )
            )
        return Classification(
            grid=scene.grid,
            legend=self.legend,
            store=store,
            pixels=census.pixels[1:],
            hectares=census.class_hectares(),
            notes=tuple(notes),
            model=self.model,
            means=means,
            spreads=spreads,
            removed=dict(+census.removed),
            glimpses=(census.glimpse,),
        )

    def classes_of(self, features: Features, piece: Piece) -> Array:
        if not piece.valid.any():
            return np.zeros(piece.valid.shape, self.legend.of_cluster.dtype)
        planes = features(piece)
        clusters = self.model.model.label(
            np.ascontiguousarray(planes).reshape(len(planes), -1).T, np.float32
        )
        table = self.legend.of_cluster
        valid = piece.valid.reshape(-1).view(np.uint8)
        labels = np.empty(len(valid), table.dtype)
        look_up_classes(table, clusters, valid, labels)
        return by_majority(labels.reshape(piece.valid.shape), self.cleaning.majority)

    def _label_and_count(
        self, tiling: Tiling, taker: CensusTaker, window: Window
    ) -> tuple[Array, Count]:
        features = Features.saved_in(self.model, taker.scene)
        piece, own = tiling.read(window)
        labels = self.classes_of(features, piece)[own]
        return labels, taker.count(window, piece.part(own), labels)


def _is_foreign(scaling: Scaling, means: Array) -> bool:
    """Whether every class lies many deviations off, in most bands."""
    if scaling.kind != "standard" or not len(means):
        return False
    return bool(np.median(np.abs(scaling.apply(means)), axis=1).min() > FOREIGN_DEVIATIONS)


def _count_again(taker: CensusTaker, final: Scene, window: Window) -> Count:
    return taker.count(window, taker.scene.read(window), final.read(window).raw[0])
