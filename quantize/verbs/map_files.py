"""What the verbs on scenes share: the names of their outputs, and the files beside a map."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from quantize.errors import require_choice
from quantize.raster.maps.class_map import ClassMap
from quantize.raster.maps.geotiff import SIDECARS, check_tiff_output
from quantize.raster.maps.zones import read_zones
from quantize.raster.scenes.masks import MaskRule
from quantize.raster.scenes.opening import protect_rasters
from quantize.raster.scenes.sources import SceneLike
from quantize.raster.vectors.reading import is_vector_file, vector_files
from quantize.running.batch import Record
from quantize.running.outputs import Existing
from quantize.support.choices import POLYGON_FORMATS, PolygonFormat
from quantize.support.files import PathLike, real
from quantize.support.inputs import protect
from quantize.support.text import shared_start

ZONES, PREVIEW = "-zones.csv", "-preview.png"


def map_path(
    output: PathLike | None, inputs: Sequence[PathLike], tag: str, suffix: str = ".tif"
) -> Path:
    """The file that `output` names, or one named after the inputs in that folder or this one."""
    if output and Path(output).suffix and not Path(output).is_dir():
        return Path(output)
    stems = [real(path).stem for path in inputs]
    stem = stems[0] if len(stems) == 1 else shared_start(stems).rstrip("_-. ")
    return Path(output or "", f"{stem}-{tag}{suffix}".lstrip("-"))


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
            if is_vector_file(source):
                protect(*vector_files(source))
            else:
                protect_rasters(source)
    for path in paths:
        if path.suffix.lower() in (".tif", ".tiff"):
            check_tiff_output(path)
    # Under a report's name, no other output may be written.
    Existing(overwrite=True).is_done([*paths, report])
    return existing.is_done(paths)


class Views:
    """The polygons, the table of zones and the preview that may go with the map at `path`."""

    def __init__(
        self, path: Path, polygons: bool | PolygonFormat, zones: PathLike | None, preview: bool
    ) -> None:
        kind = polygons if isinstance(polygons, str) else POLYGON_FORMATS[0]
        self._polygons = "." + require_choice("polygons", kind, POLYGON_FORMATS)
        self._paths = beside(path, {self._polygons: polygons, ZONES: zones, PREVIEW: preview})
        self._title = path.name
        self._zones = read_zones(zones) if zones else None  # A bad file is refused before any work.
        self.paths = list(self._paths.values())
        self.inputs = self._zones.files if self._zones else ()

    def save(self, result: ClassMap, scenes: Sequence[PathLike]) -> Record:
        """Write them, and return what they add to the run's record."""
        if PREVIEW in self._paths:
            from quantize.image.comparing.sheet import save_sheet
            from quantize.report.previews import map_preview

            sheet = map_preview(result, self._title, list(map(shown_name, scenes)))
            save_sheet(sheet, self._paths[PREVIEW])
        if self._polygons in self._paths:
            result.save_polygons(self._paths[self._polygons])
        if not self._zones:
            return {}
        zones = result.zones(self._zones)
        zones.save(self._paths[ZONES])
        return {"zones": zones.records(), "notes": (*result.notes, *zones.notes)}


def shown_name(path: PathLike) -> str:
    """A file's name as text that can be drawn or saved, whatever its bytes."""
    return os.fsencode(Path(path).name).decode(errors="replace")
