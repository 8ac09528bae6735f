"""Many tiles, one model: a map for each with the same class numbers, joined in a VRT."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from quantize.cluster.models.saved import SavedModel
from quantize.errors import InputError, OptionError, QuantizeError
from quantize.raster.classifying.classify import Request
from quantize.raster.classifying.mapping import Mapper
from quantize.raster.geometry.grid import Grid
from quantize.raster.io.gdal import environment
from quantize.raster.maps.class_map import ClassMap, counted_map
from quantize.raster.maps.vrt import write_vrt
from quantize.raster.scenes.products import tile_paths
from quantize.raster.scenes.scene import Scene
from quantize.raster.scenes.zero_border import without_zeros
from quantize.running.batch import Record, run_batch
from quantize.running.outputs import Existing
from quantize.running.parallel import ordered_map, using_jobs
from quantize.running.remote import using_cluster
from quantize.running.targets import Target, unique_stems
from quantize.support.files import PathLike, real
from quantize.support.units import counted

MODEL, MOSAIC, TABLE = "model.json", "classes.vrt", "classes-table.csv"


def classify_tiles(
    tiles: Sequence[PathLike],
    k: int | Sequence[int] | None,
    output: PathLike,
    overwrite: bool = False,
    skip_existing: bool = False,
    client: Any = None,
    jobs: int | None = None,
    **options: Any,
) -> list[Record]:
    """Map each tile into the folder `output` with one model; return what --json prints for each."""
    paths = [tiles] if isinstance(tiles, str | Path) else tiles
    with using_jobs(jobs), using_cluster(client, paths, output):
        run = TileRun(paths, Path(output), Existing(overwrite, skip_existing), k, **options)
        records = list(run.records())
        run.finish()
    return records


class TileRun:
    """Fits the model when it is made. Then go through `records`, and call `finish`."""

    passed_over = 0

    def __init__(
        self, inputs: Sequence[PathLike], folder: Path, existing: Existing, k: Any, **options: Any
    ) -> None:
        self._folder = folder
        self._existing = existing
        self.notes = list[str]()
        if any(real(path) == real(folder) for path in inputs):
            raise OptionError("the maps need a folder of their own, apart from the tiles")
        tiles = [tile for path in inputs for tile in tile_paths(Path(path), folder)]
        self._targets = [
            Target(tile, folder / stem)
            for tile, stem in zip(tiles, unique_stems(tiles), strict=True)
        ]
        self._done: list[Path] = []
        if isinstance(options.get("mask"), str | Path):  # Workers open it for each tile.
            options["mask"] = Path(options["mask"]).absolute()
        request = Request.of(k, **options)
        if folder / MODEL in existing.to_keep([folder / name for name in (MODEL, MOSAIC, TABLE)]):
            saved = SavedModel.load(folder / MODEL, "scene")
            classes = counted(len(saved.colors), "cluster")
            self.notes.append(f"Resuming with the model of {classes} in {folder / MODEL}.")
            request = replace(request, fitting=saved)
        with environment():
            scenes = _open_all(request, tiles, self.notes)
            # A border may touch no corner of some tiles, so one tile's is taken for all.
            if any(scene.zero_is_nodata for scene in scenes):
                request = replace(request, has_zero_border=True)
                scenes = [without_zeros(scene, self.notes) for scene in scenes]
            self.mapper, _ = request.mapper(scenes, self.notes)
        self.notes = list(dict.fromkeys(self.notes))
        self.mapper.model.save(folder / MODEL)
        self._job = TileJob(replace(request, fitting=self.mapper.model), self.mapper)

    def count(self) -> int:
        return len(self._targets)

    def records(self) -> Iterator[Record]:
        with environment():
            for target, record in zip(
                self._targets, run_batch(self._job, self._targets, self._existing), strict=True
            ):
                if record["status"] != "failed":
                    self._done.append(target.path("", ".tif").absolute())
                yield record

    def finish(self) -> list[dict[str, Any]]:
        """Write the VRT and the table of all the maps, and return the table's rows."""
        if not self._done:
            return []
        with environment():
            count = partial(counted_map, legend=self.mapper.legend)
            maps = list(ordered_map(count, self._done, portable=True))
        groups: dict[Grid, list[ClassMap]] = defaultdict(list)
        for each in maps:
            lattice = next((grid for grid in groups if grid.shares_lattice(each.grid)), each.grid)
            groups[lattice].append(each)
        placed = [group for grid, group in groups.items() if grid.has_transform]
        paths = [
            self._folder / MOSAIC.replace(".", f"-{n}." if n > 1 else ".")
            for n in range(1, len(placed) + 1)
        ]
        for path, group in zip(paths, placed, strict=True):
            write_vrt(path, group)
        areas = [each.hectares for each in maps if each.hectares is not None]
        hectares = np.sum(areas, axis=0) if len(areas) == len(maps) else None
        total = replace(
            maps[0], pixels=np.sum([each.pixels for each in maps], axis=0), hectares=hectares
        )
        total.save_table(self._folder / TABLE)
        self.notes = [
            f"Wrote {', '.join(map(str, [*paths, self._folder / TABLE]))}. Where tiles overlap, "
            "the table counts each."
        ]
        if len(paths) > 1:
            self.notes.append("The tiles have different grids, so each grid has a VRT of its own.")
        return total.classes()


@dataclass(frozen=True, eq=False)
class TileJob:
    request: Request
    mapper: Mapper

    def outputs(self, target: Target) -> list[list[Path]]:
        return [[target.path("", ".tif")]]

    def __call__(self, target: Target) -> Record:
        path, notes = target.path("", ".tif"), list[str]()
        with environment():
            result = self.mapper.map(
                self.request.open(target.source, notes), path, notes, may_be_empty=True
            )
        figures = {"classes": result.classes(), "removed": result.removed, "notes": result.notes}
        return {"output": str(path), **figures}


def _open_all(request: Request, tiles: list[Path], notes: list[str]) -> list[Scene]:
    """The tiles that can be read and have the commonest bands; others fail when they are mapped."""
    opened = list(
        ordered_map(partial(_open, request), [tile.absolute() for tile in tiles], portable=True)
    )
    scenes = [scene for scene, _ in opened if scene]
    if not scenes:
        raise InputError(
            f"no tile can be used: {opened[0][1][0]}" if opened else "no tile was found"
        )
    notes += dict.fromkeys(note for scene, found in opened[:1] if scene for note in found)
    [(names, _)] = Counter(scene.names for scene in scenes).most_common(1)
    return [scene for scene in scenes if scene.names == names]


def _open(request: Request, tile: Path) -> tuple[Scene | None, list[str]]:
    notes: list[str] = []
    try:
        with environment():
            return request.open(tile, notes), notes
    except QuantizeError as error:
        return None, [str(error)]
