"""Run the parse over strips and frames."""

import math
from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.image.compressing.codebook import codebook
from quantize.image.compressing.effort import Effort
from quantize.image.compressing.palette import FittedPalette
from quantize.image.compressing.vision import PERCEPTUAL, Texture
from quantize.image.encoding.frame_patches import changed_window
from quantize.image.palettes.fit import with_channels
from quantize.image.palettes.repaint import nearest_indices
from quantize.image.picture import whole_pixels
from quantize.kernels.compressing import parse
from quantize.kernels.compressing.strip import CELL, WINDOW, Row, Settings, Stream, Strip
from quantize.kernels.compressing.texture import pin_exact_pixels
from quantize.kernels.simd import LANES
from quantize.running.parallel import for_each, spans

STRIP_PIXELS, FEWEST_STRIP_ROWS = 1 << 18, 64
# The price of a bit grows more slowly than the palette's error: a picture that fits its palette
# almost exactly can still give up a little.
USUAL_ERROR, ERROR_POWER, LEAST_ERROR = 1e-5, 0.65, 1e-8
# Errors above this would show as lines if only the next row made up for them.
MOST_CARRIED = 0.014
# Palettes with more error than this are dithered pixel by pixel, as Floyd and Steinberg did.
COARSE_ERROR, COARSE_ACROSS, COARSE_MOST_CARRIED = 1.5e-4, 7 / 16, 0.5
# Changes this small between frames are noise from an earlier, lossy, encoding.
STILL_TOLERANCE = 2


@dataclass(frozen=True, eq=False)
class IndexChooser:
    """Chooses indices into one palette."""

    palette: FittedPalette
    bit_price: float
    dither: float
    effort: Effort
    insist_on_dither: bool = False

    def for_frames(self, frames: Array, textures: list[Texture]) -> Array:
        """Pixels that do not change keep their index, so still areas never flicker."""
        indices = np.empty(frames.shape[:3], np.uint8)
        self._fill(frames[0], textures[0].sensitivity, None, indices[0])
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
            self._fill(frame[window].copy(), textures[number].sensitivity[cells], still, part)
            indices[number][window] = part
        return indices

    def _differs(self, frame: Array, other: Array) -> Array:
        gap = np.maximum(frame, other) - np.minimum(frame, other)
        moved = np.maximum(np.maximum(gap[..., 0], gap[..., 1]), gap[..., 2])
        differs = (moved > STILL_TOLERANCE) | gap[..., 3:].any(axis=2)
        if self.palette.exact.any() and len(slight := np.flatnonzero((moved > 0) & ~differs)):
            colors = with_channels(frame.reshape(-1, frame.shape[2])[slight], 4).view(np.uint32)
            exact = self.palette.colors[self.palette.exact].view(np.uint32)
            differs.flat[slight] = np.isin(colors[:, 0], exact)
        return differs

    def _fill(self, frame: Array, sensitivity: Array, still: Array | None, indices: Array) -> None:
        """Write `indices`, except where `still` says that they are settled."""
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
        if still is not None:
            nearest[still], pinned[still] = indices[still], 1
        reaches, planned = self.effort.reaches(width)
        book = codebook(points, counts, reaches)
        settings = self._settings(planned)
        weights = sensitivity / np.float32(self._error_per_bit)
        dither = np.sqrt(np.sqrt(sensitivity)) * np.float32(self.dither)

        def choose(rows: slice) -> None:
            cells = slice(rows.start // CELL, None)
            strip_points = PERCEPTUAL.points(frame[rows].reshape(-1, channels))
            strip = Strip(
                strip_points,
                nearest[rows],
                pinned[rows],
                weights[cells],
                dither[cells],
                indices[rows],
            )
            row = _new_row(width, planned)
            stream = _new_stream(rows.stop - rows.start, width)
            parse.choose_indices(strip, book, row, stream, settings)

        count = max(1, min(round(height * width / STRIP_PIXELS + 0.1), height // FEWEST_STRIP_ROWS))
        for_each(choose, spans(height, CELL * math.ceil(height / count / CELL)))

    @property
    def _is_coarse(self) -> bool:
        return self.insist_on_dither and self.dither > 0 and self.palette.error > COARSE_ERROR

    @property
    def _error_per_bit(self) -> float:
        if self._is_coarse:
            return USUAL_ERROR / 10
        error = max(self.palette.error, LEAST_ERROR)
        return self.bit_price * USUAL_ERROR * float((error / USUAL_ERROR) ** ERROR_POWER)

    def _settings(self, planned: int) -> Settings:
        has_opaque = self.palette.colors[:, 3].max() == 255
        opaque = PERCEPTUAL.half_range * 254.5 / 255 if has_opaque else math.inf
        if self._is_coarse:
            return Settings(0, 0, False, COARSE_ACROSS, COARSE_MOST_CARRIED, opaque)
        depth = self.effort.chain_depth
        return Settings(planned, depth, True, 0.0, MOST_CARRIED, opaque)


def _new_row(width: int, planned: int) -> Row:
    padded = width + 2 * LANES
    return Row(
        wanted=np.zeros((6, padded), np.float32),
        carried=np.zeros((3, padded), np.float32),
        errors=np.zeros(padded, np.float32),
        flat=np.zeros(width, np.int32),
        to_go=np.where(np.arange(padded) <= width, 0, np.inf),
        hints=np.zeros(width, np.int32),
        states=np.zeros((1 + planned, LANES), np.float32),
        run_states=np.full(256, np.inf, np.float32),
        pattern=np.empty((4, LANES), np.float32),
        lanes=np.arange(2 * LANES, dtype=np.int32),
    )


def _new_stream(height: int, width: int) -> Stream:
    size = WINDOW + height * (width + 1) + 3 * LANES
    return Stream(
        indices=np.zeros(size, np.uint8),
        shown=np.full((4, size), np.inf, np.float32),
        heads=np.zeros(1 << parse.HASH_BITS, np.int32),
        chain=np.zeros(size, np.int32),
    )
