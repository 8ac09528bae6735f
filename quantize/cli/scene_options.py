"""What the verbs on scenes share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from quantize.cli import options
from quantize.support.files import real
from quantize.support.limits import WINDOW_SIDES
from quantize.support.text import shared_start

if TYPE_CHECKING:
    from quantize.raster.maps.class_map import ClassMap

POLYGONS, PREVIEW = ".geojson", "-preview.png"


def _numbers(text: str) -> list[float]:
    return [float(part) for part in text.replace("，", ",").split(",")]


opening = options.together(
    click.option("--bands", metavar="LIST", help="Bands to use, such as 1-5,7 or B4,B8."),
    click.option("--nodata", type=float, help="A value that means no data, beside any tag."),
    click.option(
        "--keep-zeros", is_flag=True, default=None, help="Take an untagged border of zeros as data."
    ),
    click.option(
        "--mask",
        metavar="FILE",
        help="Use only pixels where this raster is not 0, or in this GeoJSON.",
    ),
    click.option(
        "--mask-values",
        type=_numbers,
        metavar="LIST",
        help="The mask's values that count, such as 4,5,6.",
    ),
    click.option(
        "--invert-mask",
        is_flag=True,
        default=None,
        help="Leave those pixels out instead, as for clouds.",
    ),
    click.option(
        "--window",
        type=click.IntRange(*WINDOW_SIDES),
        help="Side of the windows read; never changes the map.",
    ),
)
extras = options.together(
    click.option("--polygons", is_flag=True, help="Also write the regions as GeoJSON."),
    click.option("--preview", is_flag=True, help="Also write a PNG of the scene and the map."),
)


def map_path(output: str | None, inputs: Sequence[str], tag: str) -> Path:
    """The file that -o names, or one named after the inputs in that folder or the present one."""
    if output and Path(output).suffix and not Path(output).is_dir():
        return Path(output)
    stems = [real(path).stem for path in inputs]
    stem = stems[0] if len(stems) == 1 else shared_start(stems).rstrip("_-. ")
    return Path(output or "", f"{stem}-{tag}.tif".lstrip("-"))


def beside(path: Path, endings: Mapping[str, object]) -> dict[str, Path]:
    """The names of the outputs that were asked for."""
    return {
        ending: path.with_name(path.stem + ending) for ending, wanted in endings.items() if wanted
    }


def write_extras(
    result: "ClassMap", path: Path, scenes: Sequence[str], paths: Mapping[str, Path]
) -> None:
    """The preview and the polygons, if `paths` has their names."""
    if PREVIEW in paths:
        from quantize.image.comparing.sheet import save_sheet
        from quantize.report.previews import map_preview

        names = [Path(scene).name for scene in scenes]
        save_sheet(map_preview(result, path.name, names), paths[PREVIEW])
    if POLYGONS in paths:
        result.save_polygons(paths[POLYGONS])


def class_rows(classes: list[dict[str, Any]]) -> list[list[Any]]:
    styles = {"class": "", "name": "", "pixels": ",", "share": ".1%", "hectares": ",.2f"}
    names = [name for name in styles if classes[0][name] is not None]
    return [names, *([format(row[name], styles[name]) for name in names] for row in classes)]
