"""`compress` as a job in a batch: what to write, and when to keep the original instead."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from quantize.errors import InputError, OptionError, require_choice
from quantize.image.comparing.compare import describe_error, original_panel
from quantize.image.comparing.measures import error_figures
from quantize.image.comparing.sheet import draw_sheet, result_panel, save_sheet
from quantize.image.compressing.compress import Compressor, Recipe
from quantize.image.compressing.pack import Compressed
from quantize.image.copying.copy import location_removed, without_location
from quantize.image.io.read import read_picture
from quantize.image.picture import Picture
from quantize.running.batch import REPLACEMENT, Record
from quantize.running.targets import Target
from quantize.support.files import write_bytes
from quantize.support.formats import PALETTE_FORMATS, WRITABLE, default_suffix
from quantize.support.limits import MAX_PIXELS
from quantize.support.units import counted, format_bytes

# A large photo is first tried on a few bands of rows; if those come out far too big, so would it.
TRIAL_ABOVE_PIXELS, TRIAL_BANDS, TRIAL_ROWS, HOPELESS = 2_000_000, 12, 12, 1.5
PHOTO_FORMATS = ("JPEG", "MPO", "AVIF", "HEIF")


@dataclass(frozen=True, eq=False)
class Outcome:
    """The bytes to deliver: a new file, or a copy of the original and why."""

    content: bytes
    picture: Picture
    result: Compressed | None = None
    reason: str = ""


@dataclass(frozen=True, eq=False)
class CompressJob:
    """What to make of each picture."""

    recipe: Recipe
    suffix: str | None = None
    colors_named: bool = False  # the user set -k or a palette, so a copy would not do
    in_place: bool = False
    keep_metadata: bool = False
    compare: bool = False
    max_pixels: int = MAX_PIXELS
    shares_palette: bool = False

    @classmethod
    def of(
        cls,
        file_format: str | None = None,
        shared_palette: bool = False,
        in_place: bool = False,
        keep_metadata: bool = False,
        compare: bool = False,
        max_pixels: int = MAX_PIXELS,
        **recipe: Any,
    ) -> "CompressJob":
        if in_place and (file_format or compare):
            raise OptionError("--in-place keeps each file's format, and leaves nothing to compare")
        if shared_palette and "palette" in recipe:
            raise OptionError("--shared-palette cannot be used with --palette")
        suffix = file_format and "." + require_choice("the format", file_format, PALETTE_FORMATS)
        is_named = shared_palette or bool(recipe.keys() & {"k", "palette"})
        return cls(
            Recipe.of(**recipe),
            suffix,
            is_named,
            in_place,
            keep_metadata,
            compare,
            max_pixels,
            shared_palette,
        )

    def outputs(self, target: Target) -> list[list[Path]]:
        if self.in_place:
            return []
        named = target.named_suffix or self.suffix
        suffixes = [named] if named else [".png", target.source.suffix]
        sheets = [[target.path("-compare", ".png")]] if self.compare else []
        return [[target.path("", suffix) for suffix in suffixes], *sheets]

    def __call__(self, target: Target) -> Record:
        source = target.source
        # Reading the picture first refuses a huge or foreign file before it is held in memory.
        is_rereadable = source.is_file() or not source.exists()
        original = b"" if is_rereadable else source.read_bytes()
        picture = read_picture(original or source, self.max_pixels, self.keep_metadata)
        original = original or source.read_bytes()
        named = target.named_suffix or self.suffix
        if self.in_place:
            outcome, path = self.decide(original, picture, source.suffix, is_named=False), source
        else:
            suffix = named or default_suffix(source, picture.file_format, len(picture.frames))
            outcome = self.decide(original, picture, suffix, is_named=bool(named))
            path = target.path("", suffix if outcome.result else named or source.suffix)
        record = {"output": str(path), **describe_outcome(original, outcome)}
        if self.compare and outcome.result:
            sheet = target.path("-compare", ".png")
            target.write(sheet, partial(_save_comparison, source.name, record, outcome))
            record["comparison"] = str(sheet)
        if not self.in_place:
            target.write(path, partial(write_bytes, content=outcome.content))
        elif outcome.result:
            record[REPLACEMENT] = outcome.content
        return record

    def decide(self, original: bytes, picture: Picture, suffix: str, is_named: bool) -> Outcome:
        """Compress, unless a copy of the original serves better."""
        file_format = WRITABLE.get(suffix.lower(), suffix)
        is_same_format = (picture.file_format or "").lower() == file_format
        max_size = self.recipe.max_size
        fits = max_size is None or len(original) <= max_size
        may_keep = fits and (self.in_place or is_same_format or not is_named)

        def kept(reason: str) -> Outcome:
            is_wiped = not (self.keep_metadata or self.in_place)
            return Outcome(
                without_location(original) if is_wiped else original, picture, None, reason
            )

        is_free = may_keep and (self.in_place or not self.colors_named)
        if obstacle := self._obstacle(picture, file_format, is_same_format):
            if is_free:
                return kept(obstacle)
            raise InputError(obstacle)
        estimate = self._estimate(picture, file_format) if is_free else 0
        if estimate > HOPELESS * len(original):
            return kept(f"as {file_format.upper()} it would take about {format_bytes(estimate)}")
        # If the original fits the size, so does whatever is smaller.
        recipe = replace(self.recipe, max_size=None) if is_free else self.recipe
        result = Compressor(picture, recipe, file_format).run()
        is_equal = result.mse == 0 and is_same_format and self.recipe.palette is None
        if len(result.content) >= len(original) and (is_free or (may_keep and is_equal)):
            return kept(
                f"as {file_format.upper()} it would take {format_bytes(len(result.content))}"
            )
        return Outcome(result.content, picture, result)

    def _obstacle(self, picture: Picture, file_format: str, is_same_format: bool) -> str:
        if self.in_place and not (is_same_format and file_format in PALETTE_FORMATS):
            return f"a palette file cannot take the place of {picture.file_format}"
        if self.in_place and picture.was_deep:
            return "a palette file cannot hold its 16 bits"
        if len(picture.frames) > 1 and not picture.display.animation:
            return f"a palette file cannot hold its {len(picture.frames)} pages"
        return ""

    def _estimate(self, picture: Picture, file_format: str) -> float:
        """A large photo's size from a small part of it; 0 where that is not worth trying."""
        count, height = picture.frames.shape[:2]
        is_worthwhile = (
            len(picture.pixels) > TRIAL_ABOVE_PIXELS and picture.file_format in PHOTO_FORMATS
        )
        if not is_worthwhile or count > 1 or height < 4 * TRIAL_BANDS * TRIAL_ROWS:
            return 0
        tops = (np.arange(TRIAL_BANDS) + 0.5) * height // TRIAL_BANDS
        rows = (tops[:, None] + np.arange(TRIAL_ROWS)).astype(int).ravel()
        bands = Picture(picture.frames.take(rows, axis=1))
        trial = Compressor(bands, replace(self.recipe, max_size=None), file_format).run()
        return len(trial.content) * height / len(rows)


def describe_outcome(original: bytes, outcome: Outcome) -> Record:
    record: Record = {"input_bytes": len(original), "bytes": len(outcome.content)}
    if not outcome.result:
        wiped = location_removed(original, outcome.content)
        return record | {"status": "kept", "reason": outcome.reason, "location_removed": wiped}
    result = outcome.result
    grew = len(outcome.content) > len(original)
    record |= {"colors": len(result.palette), **error_figures(result.mse), "grew": grew}
    return record | {"depth_reduced": outcome.picture.was_deep}


def describe_saving(before: int, after: int) -> str:
    change = f"{after / before:.0%}" if after <= before else f"larger: {after / before:.0%}"
    return f"{format_bytes(before)} to {format_bytes(after)} ({change})"


def _save_comparison(name: str, record: Record, outcome: Outcome, path: Path) -> None:
    assert outcome.result
    lines = [f"{describe_error(record['mse'])}, {format_bytes(record['bytes'])}"]
    panels = [
        original_panel(outcome.picture, name, record["input_bytes"]),
        result_panel(outcome.result, counted(record["colors"], "colour"), lines),
    ]
    save_sheet(draw_sheet(panels), path)
