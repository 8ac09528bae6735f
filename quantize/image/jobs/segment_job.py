"""`segment` as a job in a batch: one file in, its outputs written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from quantize._typing import Array
from quantize.cluster.metrics.euclidean import Euclidean
from quantize.cluster.selection.sweep import score_labelings
from quantize.image.color.error import error_figures
from quantize.image.color.names import hex_color
from quantize.image.comparing.compare import describe_error, original_panel
from quantize.image.comparing.sheet import draw_sheet, result_panel, save_sheet
from quantize.image.io.read import read_picture
from quantize.image.jobs.side_files import SideFiles, saver_of, suffix_for
from quantize.image.picture import Picture
from quantize.image.segmenting.result import Segmentation
from quantize.image.segmenting.segment import segment_picture
from quantize.image.segmenting.settings import Settings
from quantize.image.segmenting.spatial_clusters import PointSpace
from quantize.running.batch import Record
from quantize.running.parallel import for_each
from quantize.running.targets import Target
from quantize.support.files import write_bytes
from quantize.support.formats import WRITABLE, default_suffix, format_of
from quantize.support.limits import MAX_PIXELS
from quantize.support.units import counted, format_bytes

SCORED_PIXELS = 2000
# The mixed pixels along edges stay below this share.
NOTED_UNMATCHED = 0.05
SHEET = "-compare", ".png"


@dataclass(frozen=True)
class SegmentJob:
    """What to make of each picture, for one k or several."""

    settings_by_k: tuple[Settings, ...]
    side_files: SideFiles
    suffix: str | None = None
    compare: bool = False
    max_pixels: int = MAX_PIXELS

    @property
    def ks(self) -> list[int | None]:
        """The number of classes that each k asks for, if it does."""
        return [_classes_of(settings) for settings in self.settings_by_k]

    @property
    def mark(self) -> str:
        """What sets the outputs' names apart when they lie beside the inputs."""
        [first, *others] = self.ks
        without_k = "-merged" if self.settings_by_k[0].merge else "-superpixels"
        return "" if others else f"-k{first}" if first else without_k

    def outputs(self, target: Target) -> list[list[Path]]:
        named, own = target.named_suffix or self.suffix, WRITABLE.get(target.source.suffix.lower())
        suffixes = [named] if named else sorted({".png", default_suffix(target.source, own, 2)})
        pictures = [[target.path(self._tag(each), s) for s in suffixes] for each in self.ks]
        may_be_stack = False, own == "tiff"
        return pictures + [
            sorted(
                {target.path(k_tag + tag, suffix_for(tag, suffix, each)) for each in may_be_stack}
            )
            for k_tag, tag, suffix in self._endings()
        ]

    def __call__(self, target: Target) -> Record:
        picture = read_picture(target.source, self.max_pixels)
        size = target.source.stat().st_size
        panels = [original_panel(picture, target.source.name, size)] if self._has_sheet else []
        scored = _scored_pixels(picture) if len(self.ks) > 2 else np.empty(0, int)
        results, labelings = [], []
        for k, settings in zip(self.ks, self.settings_by_k, strict=True):
            result = segment_picture(picture, settings)
            results.append(self._write(target, k, picture, result))
            labelings.append(result.frames.reshape(-1)[scored])
            if self._has_sheet:
                title = f"k = {k or result.k}"
                panels.append(result_panel(result, title, [describe_result(results[-1])]))
        record: Record = {
            "input_bytes": size,
            **(results[0] if len(results) == 1 else {"results": results}),
        }
        if len(scored):
            space = PointSpace.of(picture, self.settings_by_k[0].space)
            points = space.points(picture.sample_rows[scored]).astype(np.float32)
            ks = [each or 0 for each in self.ks]
            errors = [result["mse"] for result in results]
            scores = score_labelings(points, None, Euclidean(), ks, errors, labelings)
            record["sweep"] = replace(scores, silhouette_sample=len(scored)).to_dict()
        if self._has_sheet:
            target.write(target.path(*SHEET), partial(save_sheet, draw_sheet(panels)))
            record["comparison"] = str(target.path(*SHEET))
        return record

    def _write(
        self, target: Target, k: int | None, picture: Picture, result: Segmentation
    ) -> Record:
        own = self._tag(k)
        usual = default_suffix(target.source, picture.file_format, len(picture.frames))
        path = target.path(own, target.named_suffix or self.suffix or usual)
        content = result.to_bytes(format_of(path))
        regions = cache(partial(result.regions, picture))
        if self.side_files.regions:
            regions()  # Once, before two threads ask for it.
        savers = [
            (
                target.path(own + tag, suffix_for(tag, suffix, len(picture.frames) > 1)),
                saver_of(tag, suffix, picture, result, regions),
            )
            for tag, suffix in self.side_files.endings(k)
        ]
        for_each(lambda pair: target.write(*pair), savers)
        target.write(path, partial(write_bytes, content=content))
        record = {"output": str(path), "bytes": len(content), **_figures(result)}
        if savers:
            record["extras"] = [str(path) for path, _ in savers]
        if self.side_files.regions:
            record["regions"] = len(regions().areas)
        return record

    @property
    def _has_sheet(self) -> bool:
        return self.compare or len(self.ks) > 1

    def _tag(self, k: int | None) -> str:
        return f"-k{k}" if len(self.ks) > 1 else ""

    def _endings(self) -> Iterator[tuple[str, str, str]]:
        for each in self.ks:
            yield from ((self._tag(each), *ending) for ending in self.side_files.endings(each))
        if self._has_sheet:
            yield "", *SHEET


@dataclass(frozen=True)
class MeasureJob:
    """Only the figures, for a picture whose files an earlier run has written."""

    settings: Settings
    max_pixels: int

    def outputs(self, target: Target) -> list[list[Path]]:
        return []

    def __call__(self, target: Target) -> Record:
        return _figures(
            segment_picture(read_picture(target.source, self.max_pixels), self.settings)
        )


def _classes_of(settings: Settings) -> int | None:
    known = settings.example or (settings.model.colors if settings.model else ())
    return settings.k or len(known) or (None if isinstance(settings.merge, str) else settings.merge)


def describe_result(result: Record) -> str:
    parts = [counted(result["passes"], "pass", "passes")] if result["passes"] else []
    if "regions" in result:
        parts.append(counted(result["regions"], "region"))
    if "objects" in result:
        parts.append(counted(len(result["objects"]), "object"))
    if result.get("specks"):
        parts.append(f"{counted(result['specks'], 'speck')} ignored")
    if result.get("unmatched", 0) >= NOTED_UNMATCHED:
        parts.append(f"{result['unmatched']:.0%} of the pixels resemble no example")
    return ", ".join([*parts, describe_error(result["mse"]), format_bytes(result["bytes"])])


def _scored_pixels(picture: Picture) -> Array:
    """The places of some visible pixels."""
    places = np.random.default_rng(0).integers(len(picture.pixels), size=SCORED_PIXELS)
    return places[picture.pixels[places, 3:].all(axis=1)]


def _figures(result: Segmentation) -> Record:
    objects = result.objects
    return {
        "k": result.k,
        "passes": result.n_iter,
        "stop_reason": result.stop_reason,
        **error_figures(result.mse),
        "palette": [hex_color(color) for color in result.palette[: result.k]],
        "centers": result.centers.tolist(),
        "shares": result.shares[: result.k].round(6).tolist(),
        "classes": result.classes,
        **({} if objects is None else {"objects": objects.rows, "specks": objects.specks}),
        **({} if result.unmatched is None else {"unmatched": round(result.unmatched, 4)}),
        **({"errors": result.errors} if result.errors else {}),
    }
