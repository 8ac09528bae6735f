"""`quantize classify`."""

from collections.abc import Iterable, Iterator
from typing import Any

import click

from quantize.cli import options, scene_options
from quantize.cli.console import Console
from quantize.running.batch import Record
from quantize.support.choices import DEFAULT_SCENE_SCALE, FITTED_PIXELS, REFINEMENTS, SCALINGS
from quantize.support.limits import MAX_CLASSES, MAX_MAJORITY


@click.command(
    cls=scene_options.MaskedCommand,
    headings={
        "Classes": "--train --field --classes --save-model --model",
        **scene_options.PIXELS_HEADING,
        "Method": "--scale --pca --fit --refine --majority --min-size",
        "More outputs": "--confidence --repaint --polygons --zones --report --lang",
    },
)
@options.inputs
@click.option(
    "-k",
    type=options.ClusterCounts(MAX_CLASSES),
    help="Number of classes. 4..12 scores each and maps the best.",
)
@options.output("The map, or its folder.  [default: NAME-classes.tif here]")
@scene_options.opening
@click.option(
    "--scale",
    type=click.Choice(SCALINGS),
    help=f"How bands are scaled.  [default: {DEFAULT_SCENE_SCALE}]",
)
@click.option("--pca", type=click.IntRange(1), metavar="N", help="Cluster N principal components.")
@options.smooth
@click.option(
    "--fit", type=click.Choice(FITTED_PIXELS), help="Which pixels the centres are fitted to."
)
@click.option(
    "--refine",
    type=click.Choice(REFINEMENTS),
    help="Maximum likelihood with or without a spatial prior; none is plain k-means.  "
    "[default: spatial; none with --init, --algorithm or --metric]",
)
@click.option(
    "--train",
    metavar="FILE",
    help="Polygons, points or a raster whose classes to map. With -k, they name the clusters.",
)
@click.option("--field", metavar="NAME", help="The field of --train that holds the class.")
@click.option("--confidence", is_flag=True, help="Also write how probable each pixel's class is.")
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
@scene_options.views
@click.option(
    "--tiles", is_flag=True, help="Each input is a tile: one model, a map each, and a VRT."
)
@options.init
@options.fitting
@options.overwrite
@options.skip_existing
@options.scheduler
@options.report
@options.running
def classify(console: Console, tiles: bool, **given: Any) -> None:
    """Make a class map of a satellite scene.

    INPUTS is one file, a file for each band, or a Landsat or Sentinel-2 product. --metric cosine is
    the spectral angle.

    \b
    Examples:
      quantize classify scene.tif -k 6 --smooth 1 --preview
      quantize classify LC09_L2SP/ -k 4..12 -o map.tif --save-model model.json
      quantize classify scene.tif --train plots.gpkg --field cover --confidence
      quantize classify tiles/ --tiles -k 8 -o maps/
    """
    given = options.given(given)
    if tiles:
        _classify_tiles(console, given)
        return
    from quantize.cluster.selection.sweep import describe_sweep
    from quantize.verbs.classify import classify_files

    [record] = classify_files(**given)
    console.notes(record.get("notes", ()))
    console.record(record)
    if record["status"] == "done":
        if "sweep" in record:
            console.lines(describe_sweep(record["sweep"]))
        console.table(scene_options.class_rows(record["classes"]))
        console.wrote(*record["written"])


def _classify_tiles(console: Console, given: dict[str, Any]) -> None:
    from quantize.verbs.classify_tiles import TileRun, classify_tiles

    views = {f"--{name}": given.pop(name, None) for name in ("repaint", "polygons", "preview")}
    options.refuse_together("--tiles", True, views)
    if "output" not in given:
        raise click.UsageError("--tiles needs a folder for the maps; name it with -o")
    runs: list[TileRun] = []

    def progress(run: Any, records: Iterator[Record]) -> Iterable[Record]:
        runs.append(run)
        console.notes(run.notes)
        console.follow(run, records, _describe_tile)
        return ()

    classify_tiles(given.pop("inputs"), given.pop("k", None), progress=progress, **given)
    [run] = runs
    if run.classes:
        console.notes(run.notes)
        console.table(scene_options.class_rows(run.classes))
        console.wrote(*run.written)


def _describe_tile(record: Record) -> list[str]:
    removed = "".join(f"; {name} removed {count:,}" for name, count in record["removed"].items())
    return [f"{record['input']} -> {record['output']}{removed}"]
