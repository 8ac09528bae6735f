"""What gives the pixels of a chip their classes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.cluster.models.saved import SavedModel
from quantize.kernels.bands import look_up_classes
from quantize.kernels.gaussians import Densities
from quantize.raster.geometry.grid import Window
from quantize.raster.maps.legend import Legend
from quantize.raster.pixels.features import Features
from quantize.raster.pixels.gaps import Series
from quantize.raster.scenes.bands import describe_names
from quantize.raster.scenes.chip import Chip
from quantize.raster.scenes.halos import HaloReader
from quantize.raster.scenes.mosaic import Mosaic
from quantize.raster.scenes.scene import Scene
from quantize.spatial.cleaning import by_majority
from quantize.spatial.prior import SpatialPrior
from quantize.support.files import PathLike
from quantize.support.phrases import phrase


@dataclass(frozen=True, eq=False)
class Classifier:
    """Gives each pixel its most probable class, or that of its nearest centre, and then votes."""

    model: SavedModel
    legend: Legend
    majority: int

    @classmethod
    def of(
        cls, model: SavedModel, classes: PathLike | Mapping[int, str] | None, majority: int
    ) -> "Classifier":
        """`classes` names the clusters, and merges those of one name."""
        legend = Legend.plain(model.colors)
        if model.class_names:
            values = model.class_values or range(1, model.classes + 1)
            legend = Legend.of_values(values, model.class_names, model.colors)
        return cls(model, legend if classes is None else legend.merged(classes), majority)

    def describe(self) -> str:
        return phrase(
            "Classified {bands}, {scaled}.",
            bands=describe_names(self.model.names),
            scaled=self.model.scaling.describe(),
        )

    def prepared(self, scene: Scene) -> Scene:
        """The model's bands of a scene, with the gaps filled if they are a series."""
        scene = scene.with_bands(self.model.names)
        return Series.around(scene, self.model.relations) if self.model.relations else scene

    @property
    def prior(self) -> SpatialPrior:
        return SpatialPrior(**self.model.prior)

    def halo(self, scene: Scene) -> int:
        """How many pixels away a value can change a class."""
        return Features.saved_in(self.model, scene).halo + self.prior.radius + self.majority // 2

    def __call__(self, scene: Scene, chip: Chip) -> Array:
        table = self.legend.of_cluster
        if not chip.valid.any():
            return np.zeros(chip.valid.shape, table.dtype)
        if self.model.gaussians:
            clusters = self.prior.labels(*self._scored(scene, chip)).ravel()
        else:
            planes = np.ascontiguousarray(Features.saved_in(self.model, scene)(chip))
            clusters = self.model.model.label(planes.reshape(len(planes), -1).T, np.float32)
        labels = np.empty(chip.valid.size, table.dtype)
        look_up_classes(table, clusters, chip.valid.reshape(-1).view(np.uint8), labels)
        return by_majority(labels.reshape(chip.valid.shape), self.majority)

    def confidence(self, scene: Scene, chip: Chip, own: Window, labels: Array) -> Array:
        """The probability of the `labels` of a part of the chip; NaN for nodata."""
        shown = np.zeros(chip.valid.shape, labels.dtype)
        shown[own] = labels
        chances = self.prior.confidence(*self._scored(scene, chip), self.legend.of_cluster, shown)
        return np.where(labels > 0, chances[own], np.float32("nan"))

    def _scored(self, scene: Scene, chip: Chip) -> tuple[Array, Array, Densities]:
        """Planes, where they are valid, and the classes in their units."""
        assert self.model.gaussians
        features, densities = Features.saved_in(self.model, scene), self.model.gaussians.densities
        if not features.are_rescaled_bands:
            return np.ascontiguousarray(features(chip)), chip.valid, densities
        # Scoring rescales its columns anyway, which spares a pass over the pixels.
        zeros, gains = features.zeros_and_gains
        origin, scales = zeros + densities.origin / gains, densities.scales * gains
        planes = np.ascontiguousarray(chip.raw)
        return planes, chip.valid, densities._replace(origin=origin, scales=scales)


def read_among(
    reader: HaloReader, neighbors: Mosaic | None, window: Window
) -> tuple[Chip, Chip, Window]:
    """A window's chip; that with its halo, which may reach into neighbours; and its place there."""
    chip, own = reader.read(window)
    if neighbors and neighbors.tiles_in(wider := window.padded(reader.halo)):
        place = reader.scene.grid.widened(window, reader.halo)
        return chip.part(own), neighbors.around(chip, place, wider), window.within(wider)
    return chip.part(own), chip, own
