"""Open many tiles alike, and add up their maps."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, QuantizeError
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Grid, boxes_on, by_lattice, overlapping
from quantize.raster.io.gdal import environment
from quantize.raster.maps.class_map import ClassMap
from quantize.raster.maps.legend import Legend
from quantize.raster.scenes.mosaic import Mosaic
from quantize.raster.scenes.opening import without_bad_bands
from quantize.raster.scenes.scene import Scene
from quantize.raster.scenes.zero_border import without_zeros
from quantize.running.parallel import ordered_map
from quantize.support.inputs import protect

Opener = Callable[[Path, list[str]], Scene]


@dataclass(frozen=True, eq=False)
class Tile:
    """A scene with the notes on opening it, or the reason that there is none."""

    scene: Scene | None
    notes: list[str]
    problem: str | None = None


def open_tiles(paths: Sequence[Path], open_one: Opener) -> list[Tile]:
    """Open each tile, and protect its files. Raises only if none can be opened."""
    places = [path.absolute() for path in paths]
    tiles = list(ordered_map(partial(_open, open_one), places, portable=True))
    scenes = [tile.scene for tile in tiles if tile.scene]
    if not scenes:
        raise InputError(
            f"no tile can be used: {tiles[0].problem}" if tiles else "no tile was found"
        )
    protect(*{file for scene in scenes for file in scene.files})  # A worker cannot do that.
    # A border may touch no corner of some tiles, so one tile's is taken for all.
    return with_zero_borders(tiles) if any(scene.zero_is_nodata for scene in scenes) else tiles


def with_zero_borders(tiles: Sequence[Tile]) -> list[Tile]:
    return [replace(t, scene=t.scene and without_zeros(t.scene, t.notes)) for t in tiles]


def scenes_to_fit(tiles: Sequence[Tile]) -> list[Scene]:
    """The tiles with the commonest bands. Others are matched to the model when they are mapped."""
    scenes = without_bad_bands([tile.scene for tile in tiles if tile.scene])
    scenes = [scene for scene in scenes if not scene.bands[0].source.is_blank] or scenes
    [(names, _)] = Counter(scene.names for scene in scenes).most_common(1)
    return [scene for scene in scenes if scene.names == names]


def total_of_maps(paths: Sequence[Path], legend: Legend) -> tuple[ClassMap, list[dict[Path, Grid]]]:
    """The sizes of the classes over all maps, and the maps of each lattice of pixels.

    Where maps of one lattice overlap, the last counts, as it is the one that their VRT shows.
    """
    scenes = list(ordered_map(Scene.of_classes, paths))
    lattices = by_lattice([scene.grid for scene in scenes])
    covers: dict[int, list[Scene]] = {}
    for group in lattices:
        boxes = boxes_on(scenes[group[0]].grid, [scenes[at].grid for at in group])
        for n, at in enumerate(group):
            covers[at] = [scenes[group[m]] for m in overlapping(boxes, boxes[n]) if m > n]
    stacks = [(scene, covers.get(at, [])) for at, scene in enumerate(scenes)]
    counts = list(ordered_map(partial(_count, len(legend.names)), stacks, portable=True))
    areas = [hectares for _, hectares in counts if hectares is not None]
    total = ClassMap(
        grid=scenes[0].grid,
        legend=legend,
        store=paths[0],
        pixels=np.sum([pixels for pixels, _ in counts], axis=0),
        hectares=np.sum(areas, axis=0) if len(areas) == len(paths) else None,
    )
    return total, [{paths[at]: scenes[at].grid for at in group} for group in lattices]


def _open(open_one: Opener, path: Path) -> Tile:
    notes: list[str] = []
    try:
        with environment():
            return Tile(open_one(path, notes), notes)
    except QuantizeError as error:
        return Tile(None, [], str(error))


def _count(classes: int, stack: tuple[Scene, list[Scene]]) -> tuple[Array, Array | None]:
    """The pixels and hectares of each class of a map, less what the maps above it cover."""
    scene, above = stack
    areas, cover = Areas.of(scene.grid), Mosaic.of_tiles(above, like=scene)
    pixels, hectares = np.zeros(classes + 1, np.int64), np.zeros(classes + 1)
    with environment(), closing(scene):
        for window in scene.windows():
            labels = scene.read(window).raw[0]
            if cover.tiles_in(window):
                labels[cover.read(window).valid] = 0
            counts = np.bincount(labels.ravel(), minlength=classes + 1)
            if len(counts) > classes + 1:
                name = scene.bands[0].source.data
                raise InputError(f"{name} has more classes than the model; it is from another run")
            pixels += counts
            hectares += areas.by_label(window, labels, counts) if areas else 0
    return pixels[1:], hectares[1:] if areas else None
