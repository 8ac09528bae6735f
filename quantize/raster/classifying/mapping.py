"""Apply a model to a scene, a window at a time."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from quantize._typing import Array
from quantize.cluster.models.scaling import Scaling
from quantize.errors import OptionError, require_whole
from quantize.raster.classifying.classifier import Classifier, read_among
from quantize.raster.classifying.confidence import Mapped
from quantize.raster.classifying.result import Classification
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Window, boxes_on
from quantize.raster.maps.class_map import joined, stored
from quantize.raster.maps.legend import Legend
from quantize.raster.maps.provenance import note_scenes
from quantize.raster.maps.statistics import ClassStatistics, WindowCounter, WindowCounts, counting
from quantize.raster.pixels.usable import nothing_left
from quantize.raster.scenes.halos import HaloReader
from quantize.raster.scenes.mosaic import Mosaic
from quantize.raster.scenes.scene import Scene
from quantize.running.parallel import ordered_map
from quantize.spatial.cleaning import without_small_regions
from quantize.support.files import PathLike
from quantize.support.limits import MAX_MAJORITY, MAX_REGION_SIZE
from quantize.support.phrases import phrase

# A scene this far from the one that a model was fitted on is probably in other units.
FOREIGN_DEVIATIONS = 6


def check_cleaning(majority: int, min_size: int) -> None:
    require_whole("min_size", min_size, 0, MAX_REGION_SIZE)
    if require_whole("majority", majority, 0, MAX_MAJORITY) and majority % 2 == 0:
        raise OptionError(
            f"majority is the side of a square around a pixel, so it is odd, not {majority}"
        )


def map_scene(
    scene: Scene,
    classifier: Classifier,
    notes: list[str],
    *,
    min_size: int,
    window: int | None,
    output: PathLike | None,
    neighbors: Mosaic | None = None,
) -> Classification:
    """Classify, merge small regions, and count.

    A tile comes with its `neighbors`, whose pixels its halo reaches into. Only a tile may be empty.
    """
    reader = HaloReader(scene, classifier.halo(scene), window)
    statistics = _statistics(scene, classifier)

    def labels() -> Iterator[Array]:
        work = partial(_label_and_count, reader, classifier, neighbors, statistics.counter)
        yield from counting(work, reader.windows, [statistics])
        if not (neighbors or statistics.pixels.any()):
            raise nothing_left(scene)

    with closing(scene):
        store = _sieved(labels(), reader, classifier.legend, min_size, output)
        if min_size > 1:  # Its classes are known only now.
            statistics = ClassStatistics(statistics.counter)
            with closing(Scene.of_classes(store)) as final:
                work = partial(_cut_and_count, final, (0, 0), statistics.counter)
                for _, [counts] in ordered_map(work, scene.windows()):
                    statistics.add(counts)
    return _result(store, classifier, statistics, notes, neighbors)


def map_mosaic(
    mosaic: Mosaic, classifier: Classifier, *, min_size: int, window: int | None, output: Path
) -> None:
    """Write the map of adjoining tiles as one, for `cut_map` to take each tile's from."""
    reader = HaloReader(mosaic, classifier.halo(mosaic), window)
    labels = ordered_map(partial(_label, reader, classifier), reader.windows, portable=True)
    _sieved(labels, reader, classifier.legend, min_size, output)


def cut_map(
    scene: Scene,
    classifier: Classifier,
    notes: list[str],
    *,
    mosaic_map: Path,
    output: Path,
    neighbors: Mosaic,
) -> Classification:
    """A tile's part of the map of its mosaic."""
    statistics, windows = _statistics(scene, classifier), scene.windows()
    with closing(scene), closing(Scene.of_classes(mosaic_map)) as whole:
        top, left = boxes_on(whole.grid, [scene.grid])[0, 0].tolist()
        work = partial(_cut_and_count, whole, (top, left), statistics.counter)
        strips = joined(windows, counting(work, windows, [statistics]), scene.grid.width)
        store = stored(output, scene.grid, strips, classifier.legend)
    return _result(store, classifier, statistics, notes, neighbors)


def _statistics(scene: Scene, classifier: Classifier) -> ClassStatistics:
    note_scenes(scene)
    origins = scene.as_stored(classifier.model.scaling.offsets)
    classes = len(classifier.legend.names)
    return ClassStatistics(WindowCounter(scene, classes, Areas.of(scene.grid), origins))


def _sieved(
    labels: Iterator[Array],
    reader: HaloReader,
    legend: Legend,
    min_size: int,
    output: PathLike | None,
) -> Array | Path:
    """Store the labels of the reader's windows, without regions of fewer than `min_size` pixels."""
    grid = reader.scene.grid
    strips = joined(reader.windows, labels, grid.width)
    return stored(output, grid, without_small_regions(strips, min_size, len(legend.names)), legend)


def _label(reader: HaloReader, classifier: Classifier, window: Window) -> Array:
    chip, own = reader.read(window)
    return classifier(reader.scene, chip)[own]


def _label_and_count(
    reader: HaloReader,
    classifier: Classifier,
    neighbors: Mosaic | None,
    counter: WindowCounter,
    window: Window,
) -> tuple[Array, list[WindowCounts]]:
    chip, wider, own = read_among(reader, neighbors, window)
    labels = classifier(reader.scene, wider)[own] * chip.valid
    return labels, [counter(window, chip, labels)]


def _cut_and_count(
    class_map: Scene, offset: tuple[int, int], counter: WindowCounter, window: Window
) -> tuple[Array, list[WindowCounts]]:
    chip = counter.scene.read(window)
    labels = class_map.read(window.moved(*offset)).raw[0] * chip.valid
    return labels, [counter(window, chip, labels)]


def _result(
    store: Array | Path,
    classifier: Classifier,
    statistics: ClassStatistics,
    notes: list[str],
    neighbors: Mosaic | None,
) -> Classification:
    notes = [*notes, *statistics.describe_removed()]
    if statistics.hectares is None:
        notes.append(
            phrase("The scene does not say how large its pixels are, so there are no hectares.")
        )
    means, spreads = statistics.means_and_spreads()
    if _is_foreign(classifier.model.scaling, means[statistics.pixels > 0]):
        notes.append(
            phrase(
                "The values lie far from those that the model was fitted to; "
                "are the units the same?"
            )
        )
    return Classification(
        grid=statistics.counter.scene.grid,
        legend=classifier.legend,
        store=store,
        pixels=statistics.pixels,
        hectares=statistics.hectares,
        notes=tuple(notes),
        model=classifier.model,
        means=means,
        spreads=spreads,
        removed=dict(+statistics.removed),
        quicklooks=(statistics.quicklook,),
        mapped=Mapped(statistics.counter.scene.released(), classifier, neighbors),
    )


def _is_foreign(scaling: Scaling, means: Array) -> bool:
    """Whether every class lies many deviations off, in most bands."""
    if scaling.kind != "standard" or not len(means):
        return False
    return bool(np.median(np.abs(scaling.apply(means)), axis=1).min() > FOREIGN_DEVIATIONS)
