"""How probable the class is that a map shows for each pixel."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from quantize._typing import Array
from quantize.raster.classifying.classifier import Classifier, read_among
from quantize.raster.geometry.grid import Window
from quantize.raster.maps.class_map import joined
from quantize.raster.scenes.halos import HaloReader
from quantize.raster.scenes.mosaic import Mosaic
from quantize.raster.scenes.scene import Scene
from quantize.running.parallel import ordered_map


@dataclass(frozen=True, eq=False)
class Mapped:
    """What a map was made from, to be read again."""

    scene: Scene
    classifier: Classifier
    neighbors: Mosaic | None

    def confidence(self, class_map: Scene) -> Iterator[Array]:
        """Strips of one plane, from the top down."""
        with closing(self.scene), closing(class_map):
            reader = HaloReader(self.scene, self.classifier.halo(self.scene))
            parts = ordered_map(partial(self._confidence, reader, class_map), reader.windows)
            yield from joined(reader.windows, parts, self.scene.grid.width)

    def _confidence(self, reader: HaloReader, class_map: Scene, window: Window) -> Array:
        _, chip, own = read_among(reader, self.neighbors, window)
        return self.classifier.confidence(self.scene, chip, own, class_map.read(window).raw[0])[
            None
        ]
