"""What `compress` delivers for one file's bytes: a new file, or a copy of the original."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from quantize.errors import InputError
from quantize.image.color.error import error_figures
from quantize.image.compressing.compress import compress_picture, markers_of
from quantize.image.compressing.effort import EFFORTS
from quantize.image.compressing.lossless import CannotHoldError, is_own_output, without_loss
from quantize.image.compressing.recipe import Recipe
from quantize.image.compressing.result import Compressed
from quantize.image.containers.signatures import format_by_start
from quantize.image.copying import jpeg, webp
from quantize.image.copying.copy import location_removed, without_location
from quantize.image.io.png_frames import DEPTH_IN_FILE
from quantize.image.io.read import read_picture
from quantize.image.picture import Picture
from quantize.running.batch import Record
from quantize.support.formats import LOSSY, PALETTE_FORMATS, WRITABLE
from quantize.support.limits import DEFAULT_FLOOR
from quantize.support.units import format_bytes

# If a palette leaves more than this share of a file, packing it without loss may do better.
POOR_SHARE = 0.6
# An exact file is worth this many times the bytes of one with a palette.
EXACT_WORTH = 1.1
KEEPS_PIXELS = "a lossy file keeps its pixels"


@dataclass(frozen=True, eq=False)
class Outcome:
    """The bytes to deliver. A copy has the `reason` why nothing smaller was made."""

    content: bytes
    reason: str = ""
    picture: Picture | None = None
    result: Compressed | None = None


@dataclass(frozen=True, eq=False)
class Policy:
    """The options that decide between a new file and a copy."""

    recipe: Recipe
    in_place: bool
    keep_metadata: bool
    max_pixels: int

    def outcome(self, name: str, original: bytes, file_format: str | None) -> Outcome:
        """Compress to `file_format`, or if that is None to the file's own, whatever its name."""
        outcome = self._smallest(name, original, file_format)
        if len(outcome.content) > (budget := self.recipe.max_size or len(outcome.content)):
            sizes = format_bytes(budget), format_bytes(len(outcome.content))
            cause = outcome.reason or KEEPS_PIXELS
            advice = "; --format png would repaint it with a palette" * (cause == KEEPS_PIXELS)
            raise InputError(
                f"it cannot fit in {sizes[0]}: it takes {sizes[1]}, and {cause}{advice}"
            )
        return outcome

    def _smallest(self, name: str, original: bytes, file_format: str | None) -> Outcome:
        own, recipe = stored_format(original), self.recipe
        is_same = file_format in (None, own)
        is_lossy = own in LOSSY.values() or (own == "webp" and webp.is_lossy(original))
        if is_same and is_lossy and not recipe.names_colors:
            return self._with_same_pixels(original, own)
        picture = read_picture(original, self.max_pixels, self.keep_metadata)
        by_name = WRITABLE.get(Path(name).suffix.lower())
        file_format = file_format or next((f for f in (own, by_name) if f in PALETTE_FORMATS), None)
        is_same = file_format == own
        if len(picture.frames) > 1 and not picture.display.animation:
            return self._copy(original, f"PNG cannot hold its {len(picture.frames)} pages")
        if file_format is None:
            return self._copy(original, f"a palette file cannot replace {picture.file_format}")
        if self.in_place and picture.was_deep and not recipe.lossless:
            return self._copy(original, "a palette file cannot hold its 16 bits")
        recipe = recipe.with_locked(markers_of(name, picture))
        fits = (is_same or self.in_place) and len(original) <= (recipe.max_size or len(original))
        if fits and is_own_output(original, picture, recipe, file_format):
            return self._copy(original, "it is compressed already")
        is_free = fits and (self.in_place or not recipe.names_colors)
        try:
            # If the original fits the size, so does whatever is smaller.
            wanted = replace(recipe, max_size=None) if is_free else recipe
            result = compress_picture(picture, wanted, file_format)
        except CannotHoldError as error:
            if not is_free:
                raise
            return self._copy(original, str(error))
        if is_free and result.mse and len(result.content) > POOR_SHARE * len(original):
            result = _or_exact(result, picture, recipe)
        if is_free or (fits and result.mse == 0 and recipe.palette is None):
            copy = self._copy(original, f"anew it would take {format_bytes(len(result.content))}")
            if len(copy.content) <= len(result.content):
                return copy
        return Outcome(result.content, "", picture, result)

    def _copy(self, original: bytes, reason: str) -> Outcome:
        """What is left in its place is not touched, so it keeps all of its tags."""
        is_whole = self.keep_metadata or self.in_place
        return Outcome(original if is_whole else without_location(original), reason)

    def _with_same_pixels(self, original: bytes, own: str | None) -> Outcome:
        """A file that has lost something once is not made to lose more."""
        outcome = self._copy(original, KEEPS_PIXELS)
        if own != "heic":  # Decoding finds damage, but HEIC would need the extra for it.
            picture = read_picture(original, self.max_pixels)
            if own == "jpeg" and self.recipe.effort != EFFORTS["fast"]:
                repacked = self._repacked_jpeg(outcome.content, picture)
                outcome = Outcome(repacked) if len(repacked) < len(outcome.content) else outcome
        return outcome

    def _repacked_jpeg(self, content: bytes, picture: Picture) -> bytes:
        import mozjpeg_lossless_optimization as mozjpeg

        if jpeg.is_one_picture(content):
            with suppress(ValueError):
                repacked = mozjpeg.optimize(content, mozjpeg.COPY_MARKERS.ALL)
                # Decoders patch over slight damage, each in its own way.
                if np.array_equal(read_picture(repacked, self.max_pixels).frames, picture.frames):
                    return repacked
        return content


def _or_exact(result: Compressed, picture: Picture, recipe: Recipe) -> Compressed:
    """Drawn gradients often pack better with all their colours than with a palette."""
    if not recipe.names_colors and result.file_format != "gif":
        with suppress(CannotHoldError):
            exact = without_loss(picture, result.file_format, recipe.effort)
            if len(exact.content) <= EXACT_WORTH * len(result.content):
                return exact
    return result


def stored_format(content: bytes) -> str | None:
    """None for the bitmaps that become PNG, and for what is no picture."""
    found = format_by_start(content)
    return found if found in (*PALETTE_FORMATS, *LOSSY.values()) else None


def outcome_record(original: bytes, outcome: Outcome, recipe: Recipe) -> Record:
    """What --json says of an outcome."""
    record: Record = {"input_bytes": len(original), "bytes": len(outcome.content)}
    if outcome.reason:
        wiped = location_removed(original, outcome.content)
        return record | {"status": "kept", "reason": outcome.reason, "location_removed": wiped}
    record["grew"] = len(outcome.content) > len(original)
    if not (outcome.result and outcome.picture):
        return record | {**error_figures(0), "quality": 100.0, "lossless": True}
    result = outcome.result
    record |= {"colors": len(result.palette), **error_figures(result.mse)}
    is_deep = result.file_format == "png" and result.content[DEPTH_IN_FILE] == 16
    record["depth_reduced"] = outcome.picture.was_deep and not is_deep
    record |= {"quality": result.quality, "lossless": not (result.mse or record["depth_reduced"])}
    if result.best_with_palette is not None:
        record["best_with_palette"] = result.best_with_palette
    if result.quality < (DEFAULT_FLOOR if recipe.max_size else recipe.floor):
        record["spoiled"] = True
    return record
