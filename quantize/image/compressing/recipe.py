"""The options of `compress`, checked once for any number of pictures."""

import re
from dataclasses import dataclass, replace

import numpy as np

from quantize._typing import Array
from quantize.errors import OptionError, require_choice, require_number, require_whole
from quantize.image.color.names import ColorsLike, parse_colors
from quantize.image.compressing.effort import EFFORTS, Effort
from quantize.image.palettes.files import PaletteLike, read_palette
from quantize.image.palettes.perceptual import distinct
from quantize.image.picture import Picture
from quantize.support.choices import EFFORT_NAMES, EffortName
from quantize.support.limits import DEFAULT_FLOOR, DEFAULT_QUALITY
from quantize.support.units import parse_size

QualityLike = float | tuple[float, float] | str
QUALITY_TEXT = re.compile(r"(?:(\d+(?:\.\d+)?)?(-|–|\.\.))?(\d+(?:\.\d+)?)?")
# A single quality below the usual floor brings its floor this far below itself.
FLOOR_MARGIN = 10


@dataclass(frozen=True, eq=False)
class Recipe:
    """What to make of a picture; `compress` describes the options."""

    k: int
    quality: float  # the aim
    floor: float  # a picture that no palette brings to this quality loses nothing instead
    names_floor: bool
    names_colors: bool  # the user gave k or a palette, so only a palette file will do
    lossless: bool
    dither: float | None
    effort: Effort
    max_size: int | None
    palette: Array | None
    locked: Array
    shares_palette: bool = False

    def spares(self, picture: Picture) -> bool:
        """Whether the picture is to lose nothing if its colours are few enough."""
        return self.quality >= min(DEFAULT_QUALITY, picture.marked_quality)

    def for_format(self, file_format: str) -> "Recipe":
        """A GIF shares the colours that translucent pictures asked for, but shows them opaque."""
        if file_format != "gif" or not self.shares_palette or self.palette is None:
            return self
        palette = self.palette.copy()
        palette[palette[:, 3] > 0, 3] = 255
        return replace(self, palette=palette)

    def with_locked(self, colors: Array) -> "Recipe":
        """With these RGBA colours locked too, and added to a given palette that lacks them."""
        locked, palette = distinct(np.vstack([self.locked, colors])), self.palette
        if palette is not None:
            missing = distinct(np.vstack([palette, locked]))[len(distinct(palette)) :]
            palette = np.concatenate([palette, missing])
        if (count := len(locked if palette is None else palette)) > self.k:
            raise OptionError(f"{count} colours are needed, but at most {self.k} are allowed")
        return replace(self, locked=locked, palette=palette)


def checked_recipe(
    k: int | None,
    quality: QualityLike | None,
    lossless: bool,
    dither: float | None,
    effort: EffortName,
    max_size: int | str | None,
    palette: PaletteLike | None,
    lock: ColorsLike | None,
    shares_palette: bool = False,
) -> Recipe:
    lossy = {"k": k, "quality": quality, "dither": dither, "palette": palette, "lock": lock}
    for name, value in (lossy | {"a shared palette": shares_palette or None}).items():
        if lossless and value is not None:
            raise OptionError(f"lossless keeps every pixel, so it cannot be used with {name}")
    most = 256 if k is None else require_whole("k", k, 2, 256)
    names_colors = shares_palette or k is not None or palette is not None
    floor, aim = _quality_range(quality, DEFAULT_QUALITY if max_size is None else 100)
    usual_floor = 0 if names_colors or max_size else min(DEFAULT_FLOOR, aim - FLOOR_MARGIN)
    recipe = Recipe(
        k=most,
        quality=aim,
        floor=usual_floor if floor is None else floor,
        names_floor=floor is not None,
        names_colors=names_colors,
        lossless=lossless,
        dither=None if dither is None else require_number("dither", dither, 0, 1),
        effort=EFFORTS[require_choice("effort", effort, EFFORT_NAMES)],
        max_size=None if max_size is None else parse_size(max_size),
        palette=None if palette is None else read_palette(palette, most),
        locked=np.empty((0, 4), np.uint8),
        shares_palette=shares_palette,
    )
    return recipe.with_locked(recipe.locked if lock is None else parse_colors(lock))


def _quality_range(quality: QualityLike | None, usual: float) -> tuple[float | None, float]:
    """The floor, if one is given, and the aim."""
    low: float | None
    high: float | None
    if isinstance(quality, str):
        match = QUALITY_TEXT.fullmatch("".join(quality.split()))
        if not match or not (match[1] or match[3]):
            raise OptionError(f"quality is a number or a range such as 65-80, not {quality!r}")
        low, high = (float(number) if number else None for number in (match[1], match[3]))
    elif isinstance(quality, tuple | list) and len(quality) == 2:
        low, high = quality
    else:
        low, high = None, quality
    floor = None if low is None else require_number("the lowest quality", low, 0, 100)
    aim = max(usual, floor or 0) if high is None else high
    return floor, require_number("quality", aim, floor or 0, 100)
