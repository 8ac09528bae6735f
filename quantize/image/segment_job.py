"""`segment` as a job in a batch: one file in, its outputs written."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from quantize.batch.plan import Naming, Target
from quantize.batch.run import Record
from quantize.cluster.choose_k import score_labelings
from quantize.cluster.metrics import Metric
from quantize.files import write_bytes
from quantize.formats import format_of, suffix_for_frames
from quantize.image.colors import hex_color
from quantize.image.comparison import describe_error, original_panel
from quantize.image.picture import Picture
from quantize.image.quality import error_figures
from quantize.image.read import read_picture
from quantize.image.segmentation import Segmentation, segment
from quantize.image.sheet import draw_sheet, result_panel, save_sheet
from quantize.image.spaces import color_space
from quantize.kernels.native import Array
from quantize.limits import MAX_PIXELS
from quantize.units import counted, format_bytes

SCORED_PIXELS = 2000


@dataclass(frozen=True)
class SegmentJob:
    """What to make of each picture. `options` go to `segment`."""

    ks: tuple[int, ...]
    options: dict[str, Any] = field(default_factory=dict)
    suffix: str | None = None
    labels: str | None = None  # "png" or "npy"
    table: bool = False
    compare: bool = False
    max_pixels: int = MAX_PIXELS

    @property
    def naming(self) -> Naming:
        mark = f"-k{self.ks[0]}" if len(self.ks) == 1 else ""
        tags = [*map(self._tag, self.ks), *(tag for tag, _ in self._extras())]
        return Naming(self.suffix or ".png", mark, tuple(tags))

    def outputs(self, target: Target) -> list[list[Path]]:
        suffixes = {self._suffix(target, frames) for frames in (1, 2)}
        pictures = [[target.path(self._tag(k), s) for s in sorted(suffixes)] for k in self.ks]
        return pictures + [[target.path(*extra)] for extra in self._extras()]

    def __call__(self, target: Target) -> Record:
        picture = read_picture(target.source, self.max_pixels)
        size = target.source.stat().st_size
        panels = [original_panel(picture, target.source.name, size)] if self._has_sheet else []
        results, labelings = [], []
        scored = _scored_pixels(picture) if len(self.ks) > 2 else np.empty(0, int)
        for k in self.ks:
            result = segment(picture, k, **self.options)
            path = target.path(self._tag(k), self._suffix(target, len(picture.frames)))
            content = result.to_bytes(format_of(path))
            target.write(path, partial(write_bytes, content=content))
            if self.labels:
                labels = target.path(f"{self._tag(k)}-labels", f".{self.labels}")
                target.write(labels, result.save_labels)
            if self.table:
                target.write(target.path(f"{self._tag(k)}-centers", ".csv"), result.save_table)
            results.append({"output": str(path), "bytes": len(content), **_figures(result)})
            labelings.append(result.frames.reshape(-1)[scored])
            if self._has_sheet:
                panels.append(result_panel(result, f"k = {k}", [describe_result(results[-1])]))
        record: Record = {"input_bytes": size}
        record |= results[0] if len(results) == 1 else {"results": results}
        if len(scored):
            points = color_space(self.options.get("space", "rgb")).points(picture.pixels[scored])
            ks, errors = self.ks, [result["mse"] for result in results]
            scores = score_labelings(
                points.astype(np.float32), None, Metric(), ks, errors, labelings
            )
            record["sweep"] = replace(scores, silhouette_sample=len(scored)).to_dict()
        if self._has_sheet:
            sheet = target.path("-compare", ".png")
            target.write(sheet, partial(save_sheet, draw_sheet(panels)))
            record["comparison"] = str(sheet)
        return record

    @property
    def _has_sheet(self) -> bool:
        return self.compare or len(self.ks) > 1

    def _tag(self, k: int) -> str:
        return f"-k{k}" if len(self.ks) > 1 else ""

    def _suffix(self, target: Target, frames: int) -> str:
        return target.named_suffix or self.suffix or suffix_for_frames(target.source, frames)

    def _extras(self) -> list[tuple[str, str]]:
        """The tag and suffix of each output other than the pictures."""
        kinds = [("-labels", f".{self.labels}")] * bool(self.labels)
        kinds += [("-centers", ".csv")] * self.table
        extras = [(self._tag(k) + tag, suffix) for k in self.ks for tag, suffix in kinds]
        return extras + [("-compare", ".png")] * self._has_sheet


def _scored_pixels(picture: Picture) -> Array:
    """The places of some visible pixels."""
    places = np.random.default_rng(0).integers(len(picture.pixels), size=SCORED_PIXELS)
    return places[picture.pixels[places, 3:].all(axis=1)]


def describe_result(result: Record) -> str:
    passes = [counted(result["passes"], "pass", "passes")] * bool(result["passes"])
    return ", ".join([*passes, describe_error(result["mse"]), format_bytes(result["bytes"])])


def _figures(result: Segmentation) -> Record:
    return {
        "k": result.k,
        "passes": result.n_iter,
        "stop_reason": result.stop_reason,
        **error_figures(result.mse),
        "palette": [hex_color(color) for color in result.palette[: result.k]],
        "shares": result.shares[: result.k].round(6).tolist(),
    }
