"""Map tiles so that they join as if they were one scene.

Smoothing, the prior and the majority filter reach only so far, so a tile borrows a halo for them.
Merging a small region can change which others are small, at any distance. For `min_size`, each
group of adjoining tiles is therefore mapped as one mosaic, and the tiles' maps are cut from that.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from quantize.raster.classifying.classifier import Classifier
from quantize.raster.classifying.mapping import cut_map, map_mosaic, map_scene
from quantize.raster.classifying.tiles import Tile
from quantize.raster.geometry.grid import boxes_on, by_lattice, overlapping
from quantize.raster.io.gdal import environment
from quantize.raster.maps.provenance import Provenance, recording
from quantize.raster.scenes.mosaic import Mosaic
from quantize.raster.scenes.scene import Scene
from quantize.running.batch import Record, run_batch
from quantize.running.journal import Journal
from quantize.running.outputs import Existing
from quantize.running.targets import Target

# What a saved model leaves open.
APPLIED_SETTINGS = (
    "bands", "nodata", "keep_zeros", "keep_clouds", "mask", "mask_values", "mask_bits",
    "invert_mask", "majority", "min_size",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class TileTarget(Target):
    """A tile with all that a worker needs to map it."""

    tile: Tile
    neighbors: tuple[Scene, ...] = ()
    mosaic_map: Path | None = None
    above: tuple[Scene, ...] = ()  # the tiles that lie on top of it in that map
    linked: tuple[str, ...] = ()  # the files of all the tiles in that map

    @property
    def files(self) -> tuple[str, ...]:
        """Its map depends on its masks and its neighbours, too."""
        return self.linked or _files_of(filter(None, (self.tile.scene, *self.neighbors)))

    @property
    def output(self) -> Path:
        return self.path("", ".tif")


@dataclass(frozen=True, eq=False)
class TileJob:
    classifier: Classifier
    min_size: int
    window: int | None
    provenance: Provenance
    confidence: bool = False

    def recipe(self) -> str:
        """All that decides a map, but for the tile. It reads the same in any later run."""
        settings, legend = self.provenance["settings"], self.classifier.legend
        applied = {name: settings[name] for name in APPLIED_SETTINGS if name in settings}
        named = legend.names, legend.colors, legend.of_cluster.tolist()
        model = json.loads(self.classifier.model.to_json(), parse_int=float)  # as it is read back
        return repr((model, named, applied))

    def outputs(self, target: Target) -> list[list[Path]]:
        extra = [[target.path("-confidence", ".tif")]] if self.confidence else []
        return [[target.path("", ".tif")], *extra]

    def __call__(self, target: Target) -> Record:
        assert isinstance(target, TileTarget) and target.tile.scene
        scene, notes, path = target.tile.scene, target.tile.notes, target.output
        neighbors = Mosaic.of_tiles(target.neighbors, like=scene)
        with environment(), recording(self.provenance | {"inputs": [target.source.name]}):
            if target.mosaic_map and not _is_hidden(scene, target.above):
                result = cut_map(
                    scene,
                    self.classifier,
                    notes,
                    mosaic_map=target.mosaic_map,
                    output=path,
                    neighbors=neighbors,
                )
            else:
                result = map_scene(
                    scene,
                    self.classifier,
                    notes,
                    min_size=self.min_size,
                    window=self.window,
                    output=path,
                    neighbors=neighbors,
                )
        written = result.files(path)
        for [extra] in self.outputs(target)[1:]:
            result.save_confidence(extra)
            written.append(extra)
        figures = {"classes": result.classes(), "removed": result.removed, "notes": result.notes}
        return {"output": str(path), **figures, "written": list(map(str, written))}


def map_tiles(job: TileJob, targets: Sequence[TileTarget], existing: Existing) -> Iterator[Record]:
    """Map each tile, and yield its record."""
    targets = list(targets)
    scenes = {at: target.tile.scene for at, target in enumerate(targets) if target.tile.scene}
    reach = max(job.classifier.halo(next(iter(scenes.values()))), job.min_size > 1)
    nearby = _within_reach(scenes, reach) if reach else {}
    for at, others in nearby.items():
        # A tile on the very same grid is another date, and no neighbour.
        beside = (scenes[other] for other in others if scenes[other].grid != scenes[at].grid)
        above = (scenes[other] for other in others if other > at)
        targets[at] = replace(targets[at], neighbors=tuple(beside), above=tuple(above))
    scratch = targets[0].stem.absolute().with_name(f".quantize-{os.urandom(8).hex()}.part")
    journal = Journal(job.recipe(), targets[0].stem.parent) if existing.skip else None
    try:
        for group in _connected(nearby) if job.min_size > 1 else ():
            linked = _files_of(scenes[at] for at in group)
            for at in group:
                targets[at] = replace(targets[at], linked=linked)
            is_kept = journal and all(_is_current(targets[at], journal) for at in group)
            if not is_kept and any(targets[at].neighbors for at in group):
                mosaic = Mosaic.of_tiles([scenes[at] for at in group])
                path = scratch / f"{group[0]}.tif"
                map_mosaic(
                    mosaic, job.classifier, min_size=job.min_size, window=job.window, output=path
                )
                for at in group:
                    targets[at] = replace(targets[at], mosaic_map=path)
        yield from run_batch(job, targets, existing, journal)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _files_of(scenes: Iterable[Scene]) -> tuple[str, ...]:
    return tuple(sorted({file for scene in scenes for file in scene.files if Path(file).is_file()}))


def _is_current(target: TileTarget, journal: Journal) -> bool:
    return target.output.exists() and not journal.is_stale(target, frozenset([target.output]))


def _within_reach(scenes: dict[int, Scene], reach: int) -> dict[int, list[int]]:
    """For each tile, the others on its lattice that are no more than `reach` pixels away."""
    numbers, grids = list(scenes), [scene.grid for scene in scenes.values()]
    nearby = {}
    for group in by_lattice(grids):
        boxes = boxes_on(grids[group[0]], [grids[at] for at in group])
        for at, box in zip(group, boxes + np.array([[-reach], [reach]]), strict=True):
            others = (group[n] for n in overlapping(boxes, box))
            nearby[numbers[at]] = [numbers[other] for other in others if other != at]
    return nearby


def _connected(nearby: dict[int, list[int]]) -> Iterator[list[int]]:
    left = dict(nearby)
    while left:
        group, unvisited = [], [next(iter(left))]
        while unvisited:
            if (at := unvisited.pop()) in left:
                group.append(at)
                unvisited += left.pop(at)
        yield sorted(group)


def _is_hidden(scene: Scene, above: Sequence[Scene]) -> bool:
    """Whether other values cover part of a tile, so that the mosaic's classes are not its own."""
    cover = Mosaic.of_tiles(above, like=scene)
    with closing(scene):
        for window in filter(cover.tiles_in, scene.windows()):
            own, top = scene.read(window), cover.read(window)
            if ((own.raw != top.raw).any(axis=0) & own.valid & top.valid).any():
                return True
    return False
