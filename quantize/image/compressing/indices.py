"""Run the parse over strips and frames."""

import math
from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.image.compressing.codebook import codebook
from quantize.image.compressing.effort import Effort
from quantize.image.compressing.scratch import scratch_for
from quantize.image.encoding.frame_patches import changed_window
from quantize.image.palettes.fit import with_channels
from quantize.image.palettes.perceptual import FittedPalette, among
from quantize.image.palettes.repaint import nearest_indices
from quantize.image.palettes.vision import PERCEPTUAL, Texture
from quantize.image.picture import whole_pixels
from quantize.kernels.compressing import parse
from quantize.kernels.compressing.strip import CELL, Settings, Strip
from quantize.kernels.compressing.texture import pin_exact_pixels
from quantize.kernels.jit.loader import aligned_zeros
from quantize.kernels.simd import LANES
from quantize.running.parallel import ordered_map, spans

STRIP_PIXELS, FEWEST_STRIP_ROWS = 1 << 18, 64
# The share of the dithering that goes along the row; the rest goes to the row below.
ACROSS_SHARE = 0.43
# Larger errors than this come from colours that the palette lacks, and are not made up for.
MOST_CARRIED, MOST_CARRIED_BY_DOTS = 0.03, 0.5
STREAK_PER_DITHER = 4.4  # the weight of an error in lightness that lasts along a row
# Changes this small between frames are noise from an earlier, lossy, encoding.
STILL_TOLERANCE = 2


@dataclass(frozen=True, eq=False)
class IndexChooser:
    """Chooses indices into one palette."""

    palette: FittedPalette
    price: float  # the squared error that a bit is worth
    dither: float
    effort: Effort
    is_dotted: bool = False  # pixel by pixel as Floyd and Steinberg did, with no copies
    # If set, only these RGBA colours are exact everywhere; flat colours are so only in flat cells.
    only_locked: Array | None = None

    def for_frames(self, frames: Array, textures: list[Texture]) -> tuple[Array, Array]:
        """The indices, and the errors that each colour left, as in `Strip.residuals`.

        Pixels that do not change keep their index, so still areas never flicker.
        """
        indices = np.empty(frames.shape[:3], np.uint8)
        residuals = self._fill(frames[0], textures[0], None, indices[0])
        settled = frames[0].copy() if len(frames) > 1 else frames[0]
        for number, frame in enumerate(frames[1:], 1):
            changed = self._differs(frame, settled)
            returned = changed & ~self._differs(frame, frames[0])
            indices[number] = np.where(returned, indices[0], indices[number - 1])
            np.copyto(whole_pixels(settled), whole_pixels(frame), where=changed)
            np.copyto(whole_pixels(settled), whole_pixels(frames[0]), where=returned)
            window = changed_window(changed, CELL)
            cells = tuple(slice(side.start // CELL, math.ceil(side.stop / CELL)) for side in window)
            part = indices[number][window].copy()
            still = (returned | ~changed)[window]
            texture = textures[number].part(*cells)
            residuals += self._fill(frame[window].copy(), texture, still, part)
            indices[number][window] = part
        return indices, residuals

    def _differs(self, frame: Array, other: Array) -> Array:
        gap = np.maximum(frame, other) - np.minimum(frame, other)
        moved = np.maximum(np.maximum(gap[..., 0], gap[..., 1]), gap[..., 2])
        differs = (moved > STILL_TOLERANCE) | gap[..., 3:].any(axis=2)
        if self.palette.exact.any() and len(slight := np.flatnonzero((moved > 0) & ~differs)):
            colors = with_channels(frame.reshape(-1, frame.shape[2])[slight], 4).view(np.uint32)
            exact = self.palette.colors[self.palette.exact].view(np.uint32)
            differs.flat[slight] = np.isin(colors[:, 0], exact)
        return differs

    def _fill(self, frame: Array, texture: Texture, still: Array | None, indices: Array) -> Array:
        """Write `indices`, except where `still` says that they are settled; return residuals."""
        height, width, channels = frame.shape
        colors = with_channels(self.palette.colors, channels)
        points = PERCEPTUAL.points(colors)
        pixels = frame.reshape(-1, channels)
        nearest = nearest_indices(pixels, colors, PERCEPTUAL, translucent_may_vanish=True)
        pinned = np.empty((height, width), np.uint8)
        counts = np.zeros(len(colors), np.int64)
        exact = self.palette.exact.view(np.uint8)
        pin_exact_pixels(pixels, nearest, colors, exact, pinned.reshape(-1), counts)
        nearest = nearest.reshape(height, width)
        if self.only_locked is not None:
            is_flat = (texture.flats > 0).repeat(CELL, axis=0).repeat(CELL, axis=1)[:height, :width]
            is_held = among(self.palette.colors, self.only_locked) | (
                self.palette.colors[:, 3] == 0
            )
            pinned &= is_flat | is_held[nearest]
            counts += np.bincount(nearest[pinned == 0], minlength=len(counts))
        if still is not None:
            nearest[still], pinned[still] = indices[still], 1
        book = codebook(points, counts, may_copy=not self.is_dotted)
        settings = self._settings()
        weights = texture.sensitivity / np.float32(self.price)

        def choose(rows: slice) -> Array:
            part = frame[rows].reshape(-1, channels)
            strip = Strip(
                pixels=part,
                points=PERCEPTUAL.points(part),
                nearest=nearest[rows],
                pinned=pinned[rows],
                weights=weights[rows.start // CELL :],
                indices=indices[rows],
                residuals=aligned_zeros((256, LANES)),
            )
            scratch = scratch_for(len(strip.indices), width, self.effort.distances(width))
            parse.choose_indices(strip, book, *scratch, settings)
            return strip.residuals[:, :5]

        count = max(1, min(round(height * width / STRIP_PIXELS + 0.1), height // FEWEST_STRIP_ROWS))
        strips = spans(height, CELL * math.ceil(height / count / CELL))
        return sum(ordered_map(choose, strips), np.zeros((256, 5)))

    def _settings(self) -> Settings:
        has_opaque = self.palette.colors[:, 3].max() == 255
        may_copy = not self.is_dotted
        return Settings(
            across=self.dither * ACROSS_SHARE,
            down=self.dither * (1 - ACROSS_SHARE),
            most_carried=MOST_CARRIED if may_copy else MOST_CARRIED_BY_DOTS,
            streak=STREAK_PER_DITHER * self.dither * may_copy,
            opaque=PERCEPTUAL.half_range * 254.5 / 255 if has_opaque else math.inf,
        )
