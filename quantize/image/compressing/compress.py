"""`compress`: the smallest palette file for a quality or a size."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, OptionError, require_choice, require_number, require_whole
from quantize.image.color.names import ColorsLike, parse_colors
from quantize.image.compressing.budget import best_within
from quantize.image.compressing.coverage import Survey, survey_of
from quantize.image.compressing.effort import EFFORTS, Quality
from quantize.image.compressing.indices import IndexChooser
from quantize.image.compressing.pack import Compressed, packed
from quantize.image.compressing.palette import FittedPalette, distinct, fit_to_survey, given_palette
from quantize.image.compressing.vision import Texture, texture_of
from quantize.image.encoding.encode import check_fits
from quantize.image.encoding.frame_patches import clear_index
from quantize.image.indexed import IndexedImage
from quantize.image.io.read import ImageLike, read_picture
from quantize.image.palettes.files import PaletteLike, read_palette
from quantize.image.palettes.fit import with_channels
from quantize.image.palettes.histogram import exact_histogram
from quantize.image.palettes.repaint import exact_indices, tally
from quantize.image.picture import Picture
from quantize.running.parallel import using_jobs
from quantize.support.formats import PALETTE_FORMATS
from quantize.support.limits import DEFAULT_QUALITY, MAX_PIXELS
from quantize.support.units import parse_size


@dataclass(frozen=True, eq=False)
class Recipe:
    """The checked options of `compress`."""

    k: int
    quality: float
    dither: float | None
    effort: str
    max_size: int | None
    palette: Array | None
    locked: Array

    @classmethod
    def of(
        cls,
        k: int = 256,
        quality: float | None = None,
        dither: float | None = None,
        effort: str = "normal",
        max_size: int | str | None = None,
        palette: PaletteLike | None = None,
        lock: ColorsLike | None = None,
    ) -> "Recipe":
        k = require_whole("k", k, 2, 256)
        locked = distinct(parse_colors(lock)) if lock is not None else np.empty((0, 4), np.uint8)
        colors = None if palette is None else read_palette(palette, k)
        if colors is not None:
            colors = np.concatenate(
                [colors, distinct(np.vstack([colors, locked]))[len(distinct(colors)) :]]
            )
        if (count := len(locked if colors is None else colors)) > k:
            raise OptionError(f"{count} colours are named, but at most {k} are allowed")
        if quality is None:
            quality = DEFAULT_QUALITY if max_size is None else 100
        return cls(
            k=k,
            quality=require_number("quality", quality, 0, 100),
            dither=None if dither is None else require_number("dither", dither, 0, 1),
            effort=require_choice("effort", effort, EFFORTS),
            max_size=None if max_size is None else parse_size(max_size),
            palette=colors,
            locked=locked,
        )

    def colors_at(self, quality: float) -> int:
        """Low quality takes colours away, but not the locked ones."""
        return min(self.k, max(Quality.at(quality, self.k).colors, len(self.locked) + 2))


def compress(
    image: ImageLike,
    k: int = 256,
    quality: float | None = None,
    *,
    dither: float | None = None,
    effort: str = "normal",
    max_size: int | str | None = None,
    palette: PaletteLike | None = None,
    lock: ColorsLike | None = None,
    file_format: str = "png",
    keep_metadata: bool = False,
    max_pixels: int = MAX_PIXELS,
    jobs: int | None = None,
) -> Compressed:
    """A picture of at most `k` colours, chosen to look right and to make a small file.

    `quality` runs from 0 to 100 (default 80), and `dither` from 0 to 1. `effort` is fast, normal
    or best. `max_size` is a number of bytes or a text such as "60kB". `palette` gives the colours,
    and `lock` some that must stay exact. `file_format` is png, gif or webp.

    >>> ramp = np.tile(np.arange(256, dtype=np.uint8), (64, 1))
    >>> compress(ramp).mse, len(compress(ramp, k=16).palette)
    (0.0, 16)
    """
    recipe = Recipe.of(k, quality, dither, effort, max_size, palette, lock)
    require_choice("file_format", file_format, PALETTE_FORMATS)
    with using_jobs(jobs):
        return Compressor(read_picture(image, max_pixels, keep_metadata), recipe, file_format).run()


class Compressor:
    """One picture on its way to one format."""

    def __init__(self, picture: Picture, recipe: Recipe, file_format: str) -> None:
        check_fits(np.empty((0, 3)), len(picture.frames), picture.display, file_format)
        if recipe.palette is not None or file_format == "gif":
            picture = picture.in_srgb()
        shown = _with_hard_edges(picture) if file_format == "gif" else picture
        self.picture, self._given_colors = _matched(shown, recipe)
        self._original = picture if picture.has_alpha else self.picture
        self._recipe, self._format = recipe, file_format
        self._effort = EFFORTS[recipe.effort]
        self._palettes: dict[int, FittedPalette] = {}

    def run(self) -> Compressed:
        if self._recipe.max_size is None:
            return self._attempt(self._recipe.quality, 1)
        return best_within(self._recipe.max_size, self._recipe.quality, self._attempt)

    @cached_property
    def survey(self) -> Survey:
        return survey_of(self.picture, self._textures)

    @cached_property
    def few_colors(self) -> Array | None:
        """The picture's own RGBA colours, with any clear one last, if a palette can hold them."""
        histogram = exact_histogram(self.picture.pixels, 256)
        if histogram is None:
            return None
        colors = np.pad(histogram.colors, [(0, int(self.picture.has_clear_pixels)), (0, 0)])
        return colors if len(colors) <= 256 else None

    @cached_property
    def _textures(self) -> list[Texture]:
        return [texture_of(frame) for frame in self.picture.frames]

    def _attempt(self, quality: float, price: float) -> Compressed:
        recipe = self._recipe
        count = self._recipe.colors_at(quality)
        # While searching for a size, a given palette's exact picture is only the first try.
        is_first_try = recipe.palette is None or quality == recipe.quality
        is_blank = self.few_colors is not None and len(self.few_colors) == 1
        if ((is_first_try and price == 1) or is_blank) and (exact := self._exact(count)):
            return exact
        palette = self._palette(count)
        level = Quality.at(quality, recipe.k)
        dither = recipe.dither
        if dither is None:
            dither = min(level.dither, Quality.at(100, len(palette.colors) + 1).dither)
        chooser = IndexChooser(
            palette, level.bit_price * price, dither, self._effort, recipe.dither is not None
        )
        indices = chooser.for_frames(self.picture.frames, self._textures)
        return self._packed(palette.colors, indices, self._effort.thorough)

    def _exact(self, count: int) -> Compressed | None:
        """The picture without loss, if the colours allowed are enough."""
        own, given = self.few_colors, self._given_colors
        if own is None or (given is None and len(own) > count):
            return None
        indices = exact_indices(self.picture.pixels, own)
        if given is not None:
            matches = (own[:, None] == given).all(axis=2) | (own[:, 3:] == 0) & (given[:, 3] == 0)
            if not matches.any(axis=1).all():
                return None
            own = given
            indices = matches.argmax(axis=1).astype(np.uint8)[indices]
        return self._packed(own, indices, self._recipe.effort != "fast")

    def _palette(self, count: int) -> FittedPalette:
        if count not in self._palettes:
            given, locked = self._given_colors, self._recipe.locked
            if not self.picture.has_alpha:
                locked = locked[locked[:, 3] == 255]
            self._palettes[count] = (
                fit_to_survey(self.survey, count - self._needs_spare(count), locked)
                if given is None
                else given_palette(self.survey, given, locked)
            )
        return self._palettes[count]

    def _needs_spare(self, count: int) -> bool:
        """An animation packs better with an entry left for "no change"."""
        return count == 256 and len(self.picture.frames) > 1 and not self.survey.has_clear

    def _packed(self, colors: Array, indices: Array, thorough: bool) -> Compressed:
        picture = self.picture
        colors = with_channels(colors, picture.frames.shape[3])
        counts, mse = tally(self._original.pixels, colors, indices.reshape(-1), picture.depth)
        frames = indices.reshape(picture.frames.shape[:3])
        image = IndexedImage(colors, frames, counts, mse, picture.display)
        keep_order = self._recipe.palette is not None
        return packed(image, self._format, self._effort.level, thorough, keep_order)


def _matched(picture: Picture, recipe: Recipe) -> tuple[Picture, Array | None]:
    """The picture and the given palette, each with the transparency that the other calls for."""
    colors = recipe.palette
    if colors is not None and picture.has_clear_pixels and clear_index(colors) is None:
        if len(colors) >= recipe.k:
            raise InputError("the palette is full, but the picture needs a transparent entry")
        colors = np.pad(colors, [(0, 1), (0, 0)])
    if colors is None and len(recipe.locked) + picture.has_clear_pixels > recipe.k:
        raise InputError("every colour is locked, but the picture needs a transparent entry")
    if colors is not None and colors[:, 3].min() < 255 and not picture.has_alpha:
        frames = with_channels(picture.pixels, 4).reshape(*picture.frames.shape[:3], 4)
        picture = replace(picture, frames=frames)
    return picture, colors


def _with_hard_edges(picture: Picture) -> Picture:
    """GIF shows a pixel fully or not at all."""
    if not picture.has_alpha:
        return picture
    frames = picture.frames.copy()
    frames[..., 3] = (frames[..., 3] >= 128) * np.uint8(255)
    return replace(picture, frames=frames)
