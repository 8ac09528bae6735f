"""Code one rectangle of a GIF over what is on screen. A word is a pixel's RGBA as one number."""

import numpy as np

from quantize._typing import Array
from quantize.image.encoding.frame_patches import clear_index
from quantize.image.encoding.gif import code_bits
from quantize.image.palettes.fit import with_channels
from quantize.image.palettes.repaint import nearest_indices
from quantize.image.palettes.vision import PERCEPTUAL
from quantize.kernels.compressing import lzw
from quantize.kernels.compressing.dither import FORBIDDING
from quantize.kernels.simd import LANES

# These were tuned for the fewest bytes at equal colour difference, on films and screen recordings.
# LZW's strings scatter more noise in colour than deflate's copies do.
CHROMA_EMPHASIS = np.array([1, 1.5, 1.5], np.float32)
# Where most pixels could be left as they are, drawing one costs this many bits, so that the table
# fills with long strings of "no change". A pixel could be left if that costs less than NEAR_BITS.
DRAWING_BITS, NEAR_BITS = 1.5, 2
CLEAR_POINT = 100  # stands for a clear pixel, far from every colour


def draw_frame(wanted: Array, screen: Array, table: Array, weights: Array, dither: float) -> bytes:
    """Draw the `wanted` words onto the `screen`, and return the codes that do it.

    `weights` are the bits that a unit of squared error is worth, or FORBIDDING.
    """
    beneath, see_through = screen.flatten(), clear_index(table)
    pixels = np.empty((wanted.size, lzw.COLUMNS), np.float32)
    aims, shown = _points(wanted), _points(beneath)
    pixels[:, : lzw.WEIGHT], pixels[:, lzw.BENEATH : lzw.GATE] = aims, shown
    pixels[:, lzw.WEIGHT], pixels[:, lzw.GATE] = weights.ravel(), weights.ravel() < FORBIDDING
    colors = np.zeros((256, 4), np.float32)
    colors[: len(table), :3] = _points(table.view(np.uint32))
    neighbors = _neighbors_of(colors[: len(table)])
    if see_through is not None:
        gaps = np.square(aims - shown)
        costs = (gaps[:, 0] + gaps[:, 1] + gaps[:, 2]) * weights.ravel()
        colors[:, lzw.DRAWING] = round(DRAWING_BITS * float(np.mean(costs < NEAR_BITS)), 2)
        colors[see_through, lzw.DRAWING] = 0
    frame = lzw.Frame(
        pixels=pixels,
        width=wanted.shape[1],
        nearest=nearest_indices(as_colors(wanted), table, PERCEPTUAL),
        colors=colors,
        neighbors=neighbors,
        see_through=lzw.NO_CODE if see_through is None else see_through,
        code_bits=code_bits(len(table)),
        dither=float(dither),
        indices=np.empty(wanted.size, np.uint8),
    )
    codes = _codes(frame)
    drawn = as_words(table[None])[0][frame.indices]
    screen[:] = np.where(drawn == 0, beneath, drawn).reshape(screen.shape)
    # Where a coarse palette's own errors outweigh the bits, the search cuts its strings short.
    return min(codes, _codes(_held(frame)), key=len) if pixels[:, lzw.GATE].any() else codes


def _codes(frame: lzw.Frame) -> bytes:
    symbols, parents, children, siblings = np.empty((4, lzw.TABLE_SIZE), np.int32)
    way = np.zeros((lzw.TABLE_SIZE + 1, 4), np.float32)
    out = np.zeros(2 * len(frame.pixels) + 16, np.uint8)
    bits = lzw.code_frame(frame, lzw.Tree(symbols, parents, children, siblings, way), out)
    return out[: (bits + 7) // 8].tobytes()


def _held(frame: lzw.Frame) -> lzw.Frame:
    """A frame that can only get the indices that this one has, in the longest strings there are."""
    pixels, colors = np.zeros_like(frame.pixels), np.zeros_like(frame.colors)
    pixels[:, 0], pixels[:, lzw.WEIGHT], colors[:, 0] = frame.indices, FORBIDDING, np.arange(256)
    return frame._replace(
        pixels=pixels,
        nearest=frame.indices.astype(frame.nearest.dtype),
        colors=colors,
        neighbors=np.arange(256, dtype=frame.neighbors.dtype).reshape(256, 1),
        see_through=lzw.NO_CODE,
    )


def as_words(frame: Array) -> Array:
    """A word for each pixel; 0 where it is clear."""
    rgba = with_channels(frame.reshape(-1, frame.shape[2]), 4)
    return (rgba.view(np.uint32)[:, 0] * (rgba[:, 3] > 0)).reshape(frame.shape[:2])


def as_colors(words: Array) -> Array:
    """A row of RGBA for each word."""
    return np.ascontiguousarray(words).reshape(-1, 1).view(np.uint8)


def _points(words: Array) -> Array:
    rgba = as_colors(words)
    points = PERCEPTUAL.points(with_channels(rgba, 3)) * CHROMA_EMPHASIS
    points[rgba[:, 3] == 0] = CLEAR_POINT
    return points


def _neighbors_of(points: Array) -> Array:
    """The indices of the LANES nearest colours to each, itself first. A short list repeats."""
    planes = np.ascontiguousarray(points.T)
    gaps = np.square(planes[:, :, None] - planes[:, None]).sum(axis=0, dtype=np.float32)
    np.fill_diagonal(gaps, -1)
    # Positive floats sort as their bits do, and sorting with the index in the last byte is quick.
    order = np.sort(gaps.view(np.int32) & ~255 | np.arange(len(points), dtype=np.int32)) & 255
    return order.take(range(LANES), axis=1, mode="wrap").astype(np.int32)
