"""`palette` as a job in a batch."""

from dataclasses import dataclass
from pathlib import Path

from quantize.image.palettes.extract import extract_palette
from quantize.running.batch import Record
from quantize.running.targets import Target
from quantize.support.limits import MAX_PIXELS


@dataclass(frozen=True)
class PaletteJob:
    """Finds each picture's main colours, and saves them if there is a suffix to save them with."""

    k: int
    suffix: str | None = None
    max_pixels: int = MAX_PIXELS

    def outputs(self, target: Target) -> list[list[Path]]:
        suffix = target.named_suffix or self.suffix
        return [[target.path("", suffix)]] if suffix else []

    def __call__(self, target: Target) -> Record:
        palette = extract_palette(target.source, self.k, max_pixels=self.max_pixels)
        record: Record = {"palette": palette.hex, "shares": palette.shares.round(6).tolist()}
        for [path] in self.outputs(target):
            target.write(path, palette.save)
            record["output"] = str(path)
        return record
