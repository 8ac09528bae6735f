"""Repaint one picture with a palette, at any price of a bit."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.image.compressing.effort import EFFORTS, Effort
from quantize.image.compressing.fidelity import estimated_quality
from quantize.image.compressing.gif import GifFrames, Leeway, code_gif, exact_gif, frame_palettes
from quantize.image.compressing.indices import IndexChooser
from quantize.image.compressing.lossless import own_colors, repainted_exactly
from quantize.image.compressing.pack import packed
from quantize.image.compressing.recipe import Recipe
from quantize.image.compressing.result import Compressed
from quantize.image.encoding.frame_patches import clear_index
from quantize.image.encoding.png import Coding
from quantize.image.indexed import IndexedImage
from quantize.image.palettes.coverage import Coverage, coverage_of
from quantize.image.palettes.fit import with_channels
from quantize.image.palettes.perceptual import (
    FittedPalette,
    among,
    fit_to_coverage,
    given_palette,
    refitted,
)
from quantize.image.palettes.repaint import exact_indices, tally
from quantize.image.palettes.vision import Texture, texture_of
from quantize.image.picture import Picture

# The squared error that a bit is worth at step 0, for a palette of the usual error. It grows more
# slowly than the palette's error: a picture that fits its palette well can still give up a little.
USUAL_PRICE, USUAL_ERROR, ERROR_POWER, LEAST_ERROR = 1.17e-5, 1e-5, 0.42, 1e-8
# Beyond this price, copies would smear the picture; only fewer colours make it smaller still.
HIGHEST_PRICE = 1.5e-3
# Many colours with long copies look better than few colours, so they go only from this step on,
# and then halve in every three.
FULL_PALETTE_STEPS, COARSEST_STEP = 2, 29
FEWEST_FOR_A_QUALITY = 16  # Fewer save little, and lose the colours of small things.
# The default dithering, which fades away between these numbers of colours.
USUAL_DITHER, UNDITHERED_COLORS, DITHERED_COLORS = 0.5, 8, 32
# If dithering is asked for, a palette with more error than this gets it pixel by pixel.
COARSE_ERROR = 1.5e-4


@dataclass(frozen=True, eq=False)
class Draft:
    """A repainted picture that is not packed yet."""

    step: float
    colors: Array
    indices: Array  # (frames, height, width)
    quality: float
    gif: GifFrames | None = None  # LZW's codes are chosen together with the indices


class Painter:
    """One picture on its way to one format. What does not depend on the price is found once."""

    def __init__(self, picture: Picture, recipe: Recipe, file_format: str) -> None:
        if recipe.palette is not None or file_format == "gif":
            picture = picture.in_srgb()
        shown = _with_hard_edges(picture) if file_format == "gif" else picture
        self.picture, self._given_colors = _matched(shown, recipe)
        self._original = picture if picture.has_alpha else self.picture
        self._recipe, self._format = recipe, file_format
        self._palettes: dict[int, FittedPalette] = {}

    @cached_property
    def coverage(self) -> Coverage:
        return coverage_of(self.picture, self._textures)

    @cached_property
    def few_colors(self) -> Array | None:
        """The picture's own colours, if a palette can hold them."""
        return own_colors(self.picture, 256)

    def exact(self) -> Compressed | None:
        """The picture without loss, if the colours allowed are enough."""
        own, given = self.few_colors, self._given_colors
        if self._frame_palettes:
            own = own_colors(self.picture)
        elif own is not None and given is None and len(own) > self._recipe.k:
            return None
        if own is None:
            return None
        indices = exact_indices(self.picture.pixels, own)
        if given is not None:
            matches = (own[:, None] == given).all(axis=2) | (own[:, 3:] == 0) & (given[:, 3] == 0)
            if not matches.any(axis=1).all():
                return None
            own, indices = given, matches.argmax(axis=1).astype(np.uint8)[indices]
        effort, keep_order = self._recipe.effort, given is not None
        return repainted_exactly(self._original, own, indices, self._format, effort, keep_order)

    def paint(self, step: float, effort: Effort) -> Draft:
        """At a step, a bit is worth 2 ** step times the usual error."""
        frames, count, asked = self.picture.frames, self._colors_at(step), self._recipe.dither
        if count == 256 and self._frame_palettes:
            dither = USUAL_DITHER if asked is None else asked
            return self._gif(step, self._frame_palettes, 2**step * self._usual_price, dither)
        palette = self._palette(count)
        fading = np.log2([UNDITHERED_COLORS, DITHERED_COLORS])
        usual = np.interp(np.log2(len(palette.colors)), fading, [0, USUAL_DITHER])
        dither = round(float(usual), 3) if asked is None else asked
        is_dotted = bool(asked) and palette.error > COARSE_ERROR
        price = 2**step * (USUAL_PRICE / 10 if is_dotted else self._usual_price)
        if palette.error:  # A picture's own few colours go only after all else has been tried.
            price = min(price, HIGHEST_PRICE)
        is_dotted = is_dotted and step <= 0
        if self._format == "gif" and not is_dotted:
            return self._gif(step, [palette.colors] * len(frames), price, dither)
        # In a picture of few colours nearly every pixel has a flat colour, and none could change.
        only_locked = None if self.few_colors is None else self._recipe.locked
        for _ in range(effort.rounds):
            chooser = IndexChooser(palette, price, dither, effort, is_dotted, only_locked)
            indices, residuals = chooser.for_frames(frames, self._textures)
            # Dots leave errors as large as the palette's gaps, which say nothing of its colours.
            if self._given_colors is None and not is_dotted:
                palette = refitted(palette, residuals, frames.shape[3])
        return self._draft(step, palette.colors, indices)

    def paint_quickly(self, step: float) -> Draft:
        """As `paint`, with no more than the normal effort, which gives about the same quality."""
        effort = self._recipe.effort
        return self.paint(step, EFFORTS["normal"] if effort.thorough else effort)

    def pack(self, draft: Draft, mark: bytes = b"") -> Compressed:
        picture, effort = self.picture, self._recipe.effort
        colors, indices = draft.colors, draft.indices
        counts, mse = tally(self._original.pixels, colors, indices.reshape(-1), picture.depth)
        image = IndexedImage(colors, indices, counts, mse, picture.display)
        coding = Coding(effort.level, mark=mark)
        if draft.gif:
            result = Compressed.of(image, "gif", draft.gif.to_bytes(picture.display, mark), coding)
        else:
            keep_order = self._given_colors is not None
            dotted = exact_gif(image, coding) if self._format == "gif" else None
            result = dotted or packed(image, self._format, coding, effort.thorough, keep_order)
        return replace(result, quality=max(0.0, draft.quality))

    def _gif(self, step: float, palettes: list[Array], price: float, dither: float) -> Draft:
        flats, locked = self.coverage.flats.colors, self._recipe.locked
        flats = flats[among(flats, np.vstack(palettes))]
        gif = code_gif(self.picture, palettes, Leeway(self._textures, price, dither, flats, locked))
        return replace(self._draft(step, gif.colors, gif.indices), gif=gif)

    def _draft(self, step: float, colors: Array, indices: Array) -> Draft:
        frames = self.picture.frames
        colors = with_channels(colors, frames.shape[3])
        return Draft(step, colors, indices, estimated_quality(frames, colors, indices))

    @cached_property
    def _textures(self) -> list[Texture]:
        return [texture_of(frame) for frame in self.picture.frames]

    @cached_property
    def _frame_palettes(self) -> list[Array] | None:
        """For an animation with too many colours for one palette, but few enough in each frame."""
        is_free = self._format == "gif" and not self._recipe.names_colors
        is_animated = len(self.picture.frames) > 1
        return (
            frame_palettes(self.picture)
            if is_free and is_animated and self.few_colors is None
            else None
        )

    @cached_property
    def _usual_price(self) -> float:
        error = 0 if self._frame_palettes else self._palette(self._recipe.k).error
        # Rounded, because powers differ in their last bit from one processor to the next.
        return USUAL_PRICE * round(float((max(error, LEAST_ERROR) / USUAL_ERROR) ** ERROR_POWER), 4)

    def _colors_at(self, step: float) -> int:
        # Where the palette has little error, the first steps only bring the price up to the usual.
        step += min(0, math.log2(self._usual_price / USUAL_PRICE))
        count = round(256 / 2 ** (max(0, step - FULL_PALETTE_STEPS) / 3))
        fewest = 2 if self._recipe.max_size else FEWEST_FOR_A_QUALITY
        return min(self._recipe.k, max(count, len(self._recipe.locked) + fewest))

    def _palette(self, count: int) -> FittedPalette:
        given, locked, own = self._given_colors, self._recipe.locked, self.few_colors
        if given is None and own is not None and len(own) <= count:
            given = own
        count = count if given is None else 0
        if count not in self._palettes:
            if not self.picture.has_alpha:
                locked = locked[locked[:, 3] == 255]
            # An animation packs better with an entry left for "no change".
            spare = count == 256 and len(self.picture.frames) > 1 and not self.coverage.has_clear
            self._palettes[count] = (
                fit_to_coverage(self.coverage, count - spare, locked)
                if given is None
                else given_palette(self.coverage, given, locked)
            )
        return self._palettes[count]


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
