"""Give each pixel the index of its nearest palette colour."""

from collections.abc import Callable

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import nearest_centers
from quantize.image.color.depth import Depth
from quantize.image.color.spaces import ColorSpace
from quantize.image.palettes.distinct import DistinctColors, are_worth_listing
from quantize.image.palettes.histogram import Histogram, deep_keys, exact_histogram, table_of
from quantize.kernels.color import (
    SCORED_COLORS,
    TALLIES,
    index_nearest,
    tally_opaque,
    tally_translucent,
)
from quantize.kernels.histogram import OPAQUE, look_up_colors, sort_by_cell
from quantize.running.parallel import even_spans, for_each, ordered_map, spans

BATCH_PIXELS = 1 << 16  # A batch and its points stay in the processor's cache.
QUICK_BATCH_PIXELS = 1 << 20  # For work so quick that a smaller batch would not repay a thread.
TALLIED_AT_ONCE = 1024  # Their squared errors add up to less than 2**32.
# Up to this many colours, trying all of them is quicker than sorting the pixels to skip some.
FEW_COLORS = 40
CELL_BITS = 5  # Pixels are sorted by this many leading bits of each channel. Only speed changes.
# Reading binary digits as octal ones spaces them three bits apart.
SPREAD_BITS = np.array([int(f"{byte >> 8 - CELL_BITS:b}", 8) for byte in range(256)], np.uint32)


def nearest_indices(
    pixels: Array, palette: Array, space: ColorSpace, translucent_may_vanish: bool = False
) -> Array:
    """Indices for rows of pixels. Opaque and fully transparent pixels stay so, if they can."""
    indices = _new_indices(pixels, palette)
    if are_worth_listing(pixels):

        def repaint_opaque(at: slice) -> None:
            if len(palette) <= SCORED_COLORS and space.curve is None:
                index_nearest(pixels[at], _scores(palette), np.empty(0, np.int32), indices[at])
            else:
                indices[at] = listed_indices(DistinctColors.of(pixels[at]), palette, space)

        for_each(repaint_opaque, even_spans(len(pixels), QUICK_BATCH_PIXELS))
        return indices
    centers = space.points(palette).astype(np.float32)
    alphas = palette[:, 3] if palette.shape[1] == 4 else np.full(len(palette), OPAQUE)
    visible, opaque, clear = (
        np.flatnonzero(m) for m in (alphas > 0, alphas == OPAQUE, alphas == 0)
    )

    if translucent_may_vanish:
        visible = np.arange(len(palette))

    def repaint(at: slice) -> None:
        batch, found = pixels[at], indices[at]
        if batch.shape[1] == 3:
            found[:] = _nearest(batch, centers, space)
            return
        alpha = batch[:, 3]
        found[:] = clear[0] if len(clear) else 0
        for group, allowed in (
            (alpha == OPAQUE, opaque),
            ((alpha > 0) & (alpha < OPAQUE), visible),
        ):
            if len(rows := np.flatnonzero(group)):
                allowed = allowed if len(allowed) else np.arange(len(palette))
                found[rows] = allowed[_nearest(batch.take(rows, axis=0), centers[allowed], space)]

    for_each(repaint, spans(len(pixels), BATCH_PIXELS))
    return indices


def listed_indices(distinct: DistinctColors, palette: Array, space: ColorSpace) -> Array:
    """Indices for pixels whose distinct colours are known."""
    centers = space.points(palette).astype(np.float32)
    labels = _new_indices(distinct.colors, palette)

    def label(at: slice) -> None:
        labels[at] = nearest_centers(space.points(distinct.colors[at]), centers)

    for_each(label, spans(len(labels), 2 * BATCH_PIXELS))
    return distinct.for_pixels(labels)


def _scores(palette: Array) -> Array:
    colors, scores = palette.astype(np.float32), np.empty((len(palette), 4), np.float32)
    scores[:, :3] = -2 * SCORED_COLORS * colors
    scores[:, 3] = SCORED_COLORS * np.square(colors).sum(axis=1) + np.arange(len(colors))
    return scores


def exact_indices(pixels: Array, palette: Array) -> Array:
    """Indices into a palette that holds each visible colour once, then any transparent entry."""
    return _looked_up(pixels, palette, palette, np.arange(len(palette)))


def model_indices(
    pixels: Array, palette: Array, histogram: Histogram | None, label: Callable[[Array], Array]
) -> Array:
    """Indices by any rule, which is asked once for each distinct colour."""
    colors = (histogram or exact_histogram(pixels)).colors
    labels = label(colors)
    palette[labels[colors[:, 3] == OPAQUE], 3:] = OPAQUE
    return _looked_up(pixels, palette, colors, labels)


def _looked_up(pixels: Array, palette: Array, colors: Array, labels: Array) -> Array:
    indices = _new_indices(pixels, palette)
    if pixels.dtype != np.uint8:
        keys = deep_keys(colors)
        order = keys.argsort()
        places = np.searchsorted(keys[order], deep_keys(pixels)).clip(max=len(keys) - 1)
        indices[:] = np.where(pixels[:, 3:].all(axis=1), labels[order][places], len(palette) - 1)
        return indices
    table = table_of(colors)
    by_bin = np.append(len(palette) - 1, labels).astype(indices.dtype)
    for_each(
        lambda at: look_up_colors(pixels[at], table, by_bin, indices[at]),
        spans(len(pixels), 4 * BATCH_PIXELS),
    )
    return indices


def tally(
    pixels: Array, palette: Array, indices: Array, depth: Depth | None = None
) -> tuple[Array, float]:
    """How many pixels use each colour, and the mean squared error of a channel.

    With `depth`, the error is that from the samples, of which `pixels` are the rounded bytes.
    """

    def tally_batch(at: slice) -> tuple[Array, float]:
        tallies = np.zeros((TALLIES, len(palette)), np.int64)
        if pixels.shape[1] == 3:
            packed = (palette[:, :3] << np.array([0, 8, 16], np.uint32)).sum(1, np.uint32)
            shown = np.empty(TALLIED_AT_ONCE, np.uint32)
            error = tally_opaque(pixels[at], packed, indices[at], shown, tallies)
        else:
            error = tally_translucent(pixels[at], palette, indices[at], tallies)
        counts = tallies.sum(axis=0)
        if not depth:
            return counts, error
        remainders = depth.remainders(depth.samples.reshape(len(pixels), -1)[at])
        return counts, max(0, error + _added_error(pixels[at], palette[indices[at]], remainders))

    batches = spans(len(pixels), QUICK_BATCH_PIXELS)
    counts, errors = zip(*ordered_map(tally_batch, batches), strict=True)
    return np.sum(counts, axis=0), sum(errors) / (3 * len(pixels))


def _added_error(pixels: Array, colors: Array, remainders: Array) -> float:
    """(e + r)² - e², summed. Its mean on black and on white is its value on mid-grey."""
    before, after = (side[:, :3] - 127.5 for side in (pixels, colors))
    if pixels.shape[1] == 4:
        opacity, new_opacity = (side[:, 3:] / OPAQUE for side in (pixels, colors))
        before, remainders, after = before * opacity, remainders * opacity, after * new_opacity
    return float((remainders * (2 * (before - after) + remainders)).sum(dtype=float))


def _nearest(pixels: Array, centers: Array, space: ColorSpace) -> Array:
    if pixels.dtype != np.uint8 or (len(centers) <= FEW_COLORS and space.curve is None):
        return nearest_centers(space.points(pixels), centers)
    grouped = np.empty_like(pixels)
    places = np.empty(len(pixels), np.int64)
    count = sort_by_cell(pixels, SPREAD_BITS, np.zeros(8**CELL_BITS, np.uint32), places, grouped)
    return nearest_centers(space.points(grouped[:count]), centers).take(places)


def _new_indices(pixels: Array, palette: Array) -> Array:
    return np.empty(len(pixels), np.min_scalar_type(max(0, len(palette) - 1)))
