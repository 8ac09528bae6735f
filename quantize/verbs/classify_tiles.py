"""`classify --tiles`: one model, a map for each tile, and a VRT that joins them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from quantize.cluster.options import require_known_options
from quantize.errors import OptionError
from quantize.raster.classifying.classifier import Classifier
from quantize.raster.classifying.field_data import field_data_files
from quantize.raster.classifying.fitting import fit_model
from quantize.raster.classifying.mapping import check_cleaning
from quantize.raster.classifying.options import (
    ClassifyOptions,
    Fitting,
    load_model,
    plan_of,
    require_probabilities,
)
from quantize.raster.classifying.seams import TileJob, TileTarget, map_tiles
from quantize.raster.classifying.tiles import Tile, open_tiles, scenes_to_fit, total_of_maps
from quantize.raster.geometry.grid import by_lattice
from quantize.raster.geometry.vectors import Vectors
from quantize.raster.io.gdal import environment
from quantize.raster.maps.geotiff import check_tiff_output
from quantize.raster.maps.legend import Legend
from quantize.raster.maps.provenance import current_provenance, note_scenes, recorded
from quantize.raster.maps.vrt import write_vrt
from quantize.raster.maps.zones import read_zones, zones_of_tiles
from quantize.raster.products.folders import tile_paths
from quantize.raster.scenes.halos import check_window
from quantize.raster.scenes.opening import masks_of, open_scene
from quantize.running.batch import Progress, Record
from quantize.running.outputs import Existing
from quantize.running.parallel import using_jobs
from quantize.running.plan import Inputs
from quantize.running.remote import using_cluster
from quantize.running.targets import unique_stems
from quantize.support.choices import Language
from quantize.support.files import PathLike, real
from quantize.support.inputs import file_identity, guarding_inputs, protect
from quantize.support.units import counted
from quantize.verbs.reporting import report_file

MODEL, TABLE, ZONES = "model.json", "classes-table.csv", "classes-zones.csv"


@dataclass
class TileRun:
    """What `progress` is told of a run. `classes` and `written` are known once it has ended."""

    tiles: int
    notes: list[str]
    classes: list[dict[str, Any]] = field(default_factory=list)  # the table of all the maps
    written: list[PathLike] = field(default_factory=list)  # the files that belong to no one tile
    passed_over: int = 0

    def count(self) -> int:
        return self.tiles


@recorded
def classify_tiles(
    tiles: Inputs,
    k: int | Sequence[int] | None,
    output: PathLike,
    overwrite: bool = False,
    skip_existing: bool = False,
    client: Any = None,
    jobs: int | None = None,
    *,
    save_model: PathLike | None = None,
    zones: PathLike | None = None,
    confidence: bool = False,
    report: PathLike | None = None,
    lang: Language = "en",
    progress: Progress | None = None,
    **options: Unpack[ClassifyOptions],
) -> list[Record]:
    """Map many tiles with one model, as `quantize classify --tiles` does.

    Tiles whose pixels line up get the map that they would get as one scene. The parameters that
    are not listed here are those of `classify_files`.

    Parameters
    ----------
    tiles : path or list of paths
        Files, products, folders of band files, or folders of any of those.
    output : path
        The folder for a map of each tile, classes.vrt, classes-table.csv and model.json.
    overwrite : bool
        Replace outputs that exist. An input is never replaced.
    skip_existing : bool
        Resume: take the model in `output`, and map only the tiles that have no map or have
        changed.
    progress : callable, optional
        Is given the run and its records as they come, and yields the records to return.

    Returns
    -------
    list of dict
        What --json prints for each tile. A tile that fails does not stop the others.

    Examples
    --------
    >>> [tile["status"] for tile in classify_tiles(["images/L7_ETMs.tif"], 8, "maps")]
    ['done']
    """
    require_known_options(classify_tiles, options, ClassifyOptions)
    inputs = [tiles] if isinstance(tiles, str | os.PathLike) else list(tiles)
    folder, existing, notes = Path(output), Existing(overwrite, skip_existing), list[str]()
    masks, bands, window = masks_of(options), options.get("bands"), options.get("window")
    model, classes = options.get("model"), options.get("classes")
    majority, min_size = options.get("majority", 0), options.get("min_size", 0)
    check_cleaning(majority, min_size)
    check_window(window)
    with (
        guarding_inputs(*field_data_files(options.get("train")), model, classes),
        using_jobs(jobs),
        using_cluster(client, inputs, output),
        environment(),
    ):
        plan = plan_of(k, options, confidence)
        # A model that is read from its place among the outputs stays as it is.
        is_in_place = _is_same_file(model, folder / MODEL)
        if skip_existing and not is_in_place and (folder / MODEL).is_file():
            plan, is_in_place = load_model(folder / MODEL), True
            require_probabilities(not confidence or plan.gaussians is not None)
            clusters = counted(plan.classes, "cluster")
            notes.append(f"Resuming with the model of {clusters} in {folder / MODEL}.")

        paths, polygons = _find_tiles(inputs, folder), read_zones(zones) if zones else None
        open_tile = partial(
            open_scene,
            bands=bands,
            nodata=options.get("nodata"),
            keep_zeros=options.get("keep_zeros", False),
            keep_clouds=options.get("keep_clouds", False),
            masks=masks,
            hold=False,
        )
        saved = None if isinstance(plan, Fitting) else plan
        opened = open_tiles(paths, partial(open_tile, model=saved))
        notes += opened[0].notes
        model_files = [] if is_in_place else [folder / MODEL]
        if save_model and real(save_model) != real(folder / MODEL):
            model_files.append(Path(save_model))
        _check_outputs(
            _targets(paths, opened, folder),
            folder,
            [*model_files, *[folder / ZONES] * bool(zones)],
            existing,
        )
        page = report_file(report, lang, existing)

        if isinstance(plan, Fitting):
            plan = fit_model(scenes_to_fit(opened), plan, notes, keep_bands=bands is not None).model
            opened = open_tiles(paths, partial(open_tile, model=plan))
        classifier = Classifier.of(plan, classes, majority)
        opened = [replace(t, scene=t.scene and classifier.prepared(t.scene)) for t in opened]
        note_scenes(next(tile.scene for tile in opened if tile.scene))
        for path in model_files:
            plan.save(path)

        run = TileRun(
            len(paths), [*dict.fromkeys(notes), classifier.describe()], written=[*model_files]
        )
        targets, records = _targets(paths, opened, folder), list[Record]()
        mapped = map_tiles(
            TileJob(classifier, min_size, window, current_provenance(), confidence),
            targets,
            existing,
        )
        noted = _noting(mapped, records)
        kept = list(progress(run, noted) if progress else noted)
        maps = [
            target.output.absolute()
            for target, record in zip(targets, records, strict=False)
            if record["status"] != "failed"
        ]
        if maps:
            _join(maps, classifier.legend, polygons, folder, run)
        if maps and page:
            from quantize.report.maps import tiles_report

            page.write(
                tiles_report, records, run.classes, classifier.legend.is_named, current_provenance()
            )
            run.written.append(page.path)
    return kept


def _is_same_file(model: object, path: Path) -> bool:
    return isinstance(model, str | os.PathLike) and file_identity(model) == file_identity(path)


def _find_tiles(inputs: Sequence[PathLike], folder: Path) -> list[Path]:
    if any(real(path) == real(folder) for path in inputs):
        raise OptionError("the maps need a folder of their own, apart from the tiles")
    paths = [tile for path in inputs for tile in tile_paths(Path(path), folder)]
    protect(*paths)  # Even those that cannot be opened.
    return paths


def _targets(paths: Sequence[Path], tiles: Sequence[Tile], folder: Path) -> list[TileTarget]:
    return [
        TileTarget(path, folder / stem, problem=tile.problem, tile=tile)
        for path, stem, tile in zip(paths, unique_stems(paths), tiles, strict=True)
    ]


def _vrt_paths(folder: Path, count: int) -> list[Path]:
    return [folder / (f"classes-{n}.vrt" if n > 1 else "classes.vrt") for n in range(1, count + 1)]


def _check_outputs(
    targets: Sequence[TileTarget], folder: Path, others: Sequence[Path], existing: Existing
) -> None:
    """Refuse the whole run if an output is an input. A map that exists fails only its own tile."""
    lattices = by_lattice([target.tile.scene.grid for target in targets if target.tile.scene])
    shared = [*others, *_vrt_paths(folder, len(lattices)), folder / TABLE]
    maps = [target.output for target in targets if target.tile.scene]
    for path in maps:
        check_tiff_output(path)
    Existing(overwrite=True).is_done([*shared, *maps])
    existing.to_keep(shared)


def _noting(records: Iterator[Record], noted: list[Record]) -> Iterator[Record]:
    for record in records:
        noted.append({key: record[key] for key in ("input", "status", "error") if key in record})
        yield record


def _join(
    maps: Sequence[Path], legend: Legend, polygons: Vectors | None, folder: Path, run: TileRun
) -> None:
    """Write a VRT for each lattice of pixels, and the tables of all the maps."""
    total, lattices = total_of_maps(maps, legend)
    vrts = _vrt_paths(folder, len(lattices))
    for path, group in zip(vrts, lattices, strict=True):
        write_vrt(path, group, legend)
    total.save_table(folder / TABLE)
    run.classes, run.written, run.notes = total.classes(), [*run.written, *vrts, folder / TABLE], []
    if polygons:
        zones = zones_of_tiles(vrts, legend.names, polygons)
        zones.save(folder / ZONES)
        run.written, run.notes = [*run.written, folder / ZONES], list(zones.notes)
    if len(vrts) > 1:
        run.notes.append(
            "The tiles have different grids, so each grid has a VRT of its own. "
            "Where grids overlap, the table counts each."
        )
