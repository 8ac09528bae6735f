"""What the verbs on scenes share: the names of their outputs, and the files beside a map."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from quantize.raster.geometry.geojson import is_vector_file
from quantize.raster.maps.class_map import ClassMap
from quantize.raster.maps.geotiff import SIDECARS, check_tiff_output
from quantize.raster.scenes.masks import MaskRule
from quantize.raster.scenes.opening import protect_rasters
from quantize.raster.scenes.sources import SceneLike
from quantize.running.outputs import Existing
from quantize.support.files import PathLike, real
from quantize.support.inputs import protect
from quantize.support.text import shared_start

POLYGONS, PREVIEW = ".geojson", "-preview.png"


def map_path(output: PathLike | None, inputs: Sequence[PathLike], tag: str) -> Path:
    """The file that `output` names, or one named after the inputs in that folder or this one."""
    if output and Path(output).suffix and not Path(output).is_dir():
        return Path(output)
    stems = [real(path).stem for path in inputs]
    stem = stems[0] if len(stems) == 1 else shared_start(stems).rstrip("_-. ")
    return Path(output or "", f"{stem}-{tag}.tif".lstrip("-"))


def beside(path: Path, endings: Mapping[str, object]) -> dict[str, Path]:
    """The names of the outputs that were asked for, by their endings."""
    return {
        ending: path.with_name(path.stem + ending) for ending, wanted in endings.items() if wanted
    }


def is_done(
    existing: Existing,
    outputs: Iterable[PathLike | None],
    report: PathLike | None,
    sources: Iterable[SceneLike],
    masks: Sequence[MaskRule] = (),
) -> bool:
    """Check the outputs against the files behind the sources, and say whether to skip the job."""
    paths = [Path(path) for path in outputs if path]
    names = [f"{path}{ending}" for path in [*paths, report] if path for ending in ("", *SIDECARS)]
    # Only a file that exists can be an input, so most runs need not open their inputs twice.
    if any(real(name).exists() for name in names):
        for source in (*sources, *(mask.source for mask in masks)):
            (protect if is_vector_file(source) else protect_rasters)(source)
    for path in paths:
        if path.suffix.lower() in (".tif", ".tiff"):
            check_tiff_output(path)
    # Under a report's name, no other output may be written.
    Existing(overwrite=True).is_done([*paths, report])
    return existing.is_done(paths)


def save_views(
    result: ClassMap, path: Path, scenes: Sequence[PathLike], paths: Mapping[str, Path]
) -> None:
    """Write the preview and the polygons, if `paths` has their names."""
    if PREVIEW in paths:
        from quantize.image.comparing.sheet import save_sheet
        from quantize.report.previews import map_preview

        save_sheet(map_preview(result, path.name, list(map(shown_name, scenes))), paths[PREVIEW])
    if POLYGONS in paths:
        result.save_polygons(paths[POLYGONS])


def shown_name(path: PathLike) -> str:
    """A file's name as text that can be drawn or saved, whatever its bytes."""
    return os.fsencode(Path(path).name).decode(errors="replace")
