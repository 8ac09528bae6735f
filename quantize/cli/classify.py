"""`quantize classify`."""

from pathlib import Path
from typing import Any

import click

from quantize.cli import options, scene_options
from quantize.cli.console import Console
from quantize.cli.scene_options import POLYGONS, PREVIEW
from quantize.errors import OptionError
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.support.choices import SCALINGS
from quantize.support.inputs import protect
from quantize.support.limits import MAX_CLASSES, MAX_MAJORITY


@click.command()
@options.inputs
@click.option(
    "-k",
    type=options.ClusterCounts(MAX_CLASSES),
    help="Number of classes. 4..12 scores each and maps the best.",
)
@options.output("The map, or its folder.  [default: NAME-classes.tif here]")
@scene_options.opening
@click.option(
    "--scale", type=click.Choice(SCALINGS), help="How bands are scaled.  [default: standard]"
)
@click.option("--pca", type=click.IntRange(1), metavar="N", help="Cluster N principal components.")
@options.smooth
@click.option(
    "--fit", type=click.Choice(["sample", "all"]), help="Which pixels the centres are fitted to."
)
@click.option(
    "--majority",
    type=click.IntRange(0, MAX_MAJORITY),
    metavar="SIDE",
    is_flag=False,
    flag_value=3,
    help="Take the commonest class in a square.  [3 if no side is given]",
)
@options.min_size
@click.option("--classes", metavar="CSV", help="Rows of cluster, name and colour; merges clusters.")
@options.models
@click.option(
    "--repaint", is_flag=True, help="Also write the scene repainted with its classes' means."
)
@scene_options.extras
@click.option(
    "--tiles", is_flag=True, help="Each input is a tile: one model, a map each, and a VRT."
)
@options.init
@options.fitting
@options.overwrite
@options.skip_existing
@options.scheduler
@options.running
@options.reporting
def classify(
    console: Console,
    inputs: tuple[str, ...],
    output: str | None,
    save_model: str | None,
    repaint: bool,
    polygons: bool,
    preview: bool,
    tiles: bool,
    overwrite: bool,
    skip_existing: bool,
    **given: Any,
) -> None:
    """Make a class map of a scene: one file, a file for each band, or a product's folder.

    --metric cosine is the spectral angle.

    \b
    Examples:
      quantize classify scene.tif -k 6 --smooth 1 --preview
      quantize classify LC09_L2SP/ -k 4..12 -o map.tif --save-model model.json
      quantize classify tiles/ --tiles -k 8 -o maps/
    """
    from quantize.raster.classifying.classify import classify as classify_scene
    from quantize.running.remote import using_cluster

    given = options.given(given)
    existing = Existing(overwrite, skip_existing)
    options.refuse_together(
        "--tiles", tiles, {"--repaint": repaint, "--polygons": polygons, "--preview": preview}
    )
    if tiles:
        with using_cluster(given.pop("client", None), inputs, output):
            _classify_tiles(console, inputs, output, save_model, existing, given)
        return
    path = scene_options.map_path(output, inputs, "classes")
    endings = {
        "-table.csv": True,
        "-repainted.tif": repaint,
        POLYGONS: polygons,
        PREVIEW: preview,
    }
    paths = scene_options.beside(path, endings)
    protect(*inputs, *(given.get(name) for name in ("mask", "model", "classes")))
    if existing.is_done([path, *paths.values(), save_model]):
        console.record({"input": list(inputs), "status": "skipped"})
        return
    result = classify_scene(inputs, output=path, **given)
    console.notes(result.notes)
    result.save_table(paths["-table.csv"])
    if save_model:
        result.model.save(save_model)
    if repaint:
        result.save_repainted(paths["-repainted.tif"])
    scene_options.write_extras(result, path, inputs[:1], paths)
    record: Record = {
        "input": list(inputs),
        "status": "done",
        "output": str(path),
        "bands": result.bands,
    }
    record |= {"classes": result.classes(), "removed": result.removed, "notes": result.notes}
    console.record(record | ({"sweep": result.sweep.to_dict()} if result.sweep else {}))
    console.lines(str(result.sweep or "").splitlines())
    console.table(scene_options.class_rows(result.classes()))
    console.wrote(path, *paths.values(), save_model)
    if console.report_path:
        from quantize.report.maps import classification_report

        console.write_report(classification_report, Path(inputs[0]).name, result)


def _classify_tiles(
    console: Console,
    inputs: tuple[str, ...],
    output: str | None,
    save_model: str | None,
    existing: Existing,
    given: dict[str, Any],
) -> None:
    from quantize.raster.classifying.tiles import TileRun

    if not output:
        raise OptionError("--tiles needs a folder for the maps; name it with -o")
    run = TileRun(inputs, Path(output), existing, given.pop("k", None), **given)
    console.notes(run.notes)
    if save_model:
        run.mapper.model.save(save_model)
    console.follow(run, run.records(), _describe_tile)
    if classes := run.finish():
        console.notes(run.notes)
        console.table(scene_options.class_rows(classes))
        if console.report_path:
            from quantize.report.maps import tiles_report

            console.write_report(tiles_report, console.records, classes, run.mapper.legend.is_named)


def _describe_tile(record: Record) -> list[str]:
    removed = "".join(f"; {name} removed {count:,}" for name, count in record["removed"].items())
    return [f"{record['input']} -> {record['output']}{removed}"]
