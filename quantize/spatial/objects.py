"""Number the objects in a mask (pages, height, width), splitting those that touch."""

import math

import numpy as np
from scipy import ndimage
from skimage.morphology import local_maxima, reconstruction
from skimage.segmentation import watershed

from quantize._typing import Array
from quantize.running.parallel import ordered_map
from quantize.spatial.components import connected_components

# A waist splits an object if it is at most this share as wide as the narrower side.
WAIST = 0.85
# Added to both widths, in pixels, so that a ragged outline makes no waist.
RAGGEDNESS = 2.0
# A part that is thinner than this share of the thickest is a stalk, not an object.
THINNEST_PART = 0.2
# A clump is split on a smaller copy if its pixels outnumber those of its outline by twice this.
WORKING_THICKNESS = 16
# A speck is smaller than this share of the usual object ...
SPECK_SHARE = 0.05
# ... unless it is 10 pixels across and covers this share of the picture, like seeds by a ruler.
SPECK_SIDE, SPECK_SHARE_OF_PICTURE = 10, 5e-5
FEWEST_PIXELS, FEWEST_TO_SPLIT = 5, 30
# A hole of a speck's size counts as part of its object if it is also less than this share of it.
PINHOLE_SHARE = 0.02
# A larger share of a clump is no blemish on it, as in a ring.
BLEMISH_SHARE = 0.1


def number_objects(mask: Array, spacing: Array, min_size: int = 0) -> tuple[Array, int]:
    """Objects numbered from 1 in reading order, and the count of the specks that were left out.

    `spacing` is a pixel's size along each axis. A `min_size` says what a speck is.
    """
    clumps, count = connected_components(mask.view(np.uint8))
    boxes = [_widened(box, mask.shape) for box in ndimage.find_objects(clumps)]
    largest_speck = max(SPECK_SIDE ** (2 + (len(mask) > 1)), SPECK_SHARE_OF_PICTURE * mask.size)
    large = np.flatnonzero(np.bincount(clumps.reshape(-1))[1:] >= FEWEST_TO_SPLIT).tolist()
    labels = clumps.copy()

    def split(clump: int) -> Array:
        return _parts(clumps[boxes[clump]] == clump + 1, spacing / spacing[1:].min(), largest_speck)

    for clump, parts in zip(large, ordered_map(split, large), strict=True):
        np.copyto(labels[boxes[clump]], parts + count, where=parts > 0)
        count += int(parts.max())
    inside = labels[labels > 0]
    numbers, firsts, sizes = np.unique(inside, return_index=True, return_counts=True)
    usual = np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf") if len(sizes) else 0
    kept = sizes >= (min_size or max(FEWEST_PIXELS, min(SPECK_SHARE * usual, largest_speck)))
    renumbered = np.zeros(count + 1, np.int32)
    renumbered[numbers[kept][firsts[kept].argsort()]] = np.arange(1, kept.sum() + 1)
    return renumbered[labels], int((~kept).sum())


def _widened(box: tuple[slice, ...], shape: tuple[int, ...]) -> tuple[slice, ...]:
    """With a rim of background, except where the picture ends: objects go on beyond it."""
    sides = zip(box, shape, strict=True)
    return tuple(slice(max(0, at.start - 1), min(side, at.stop + 1)) for at, side in sides)


def _parts(clump: Array, spacing: Array, largest_speck: float) -> Array:
    """A clump's objects, from 1. Its holes are either blemishes, or gaps between its objects."""
    holes, _ = connected_components((~clump).view(np.uint8))
    shares = np.bincount(holes.reshape(-1)) / np.count_nonzero(clump)
    shares[0] = shares[holes[:, [0, -1]]] = shares[holes[:, :, [0, -1]]] = np.inf
    solid = clump | (shares < BLEMISH_SHARE)[holes]
    parts, roundness = _split_at_waists(solid, spacing)
    if (solid != clump).any():
        others, their_roundness = _split_at_waists(clump, spacing)
        # It takes three objects to enclose a gap.
        if others.max() >= parts.max() + 2 and their_roundness > roundness:
            return others
    pinhole = min(PINHOLE_SHARE / parts.max(), largest_speck / np.count_nonzero(clump))
    return parts * (clump | (shares < pinhole)[holes])


def _domes(heights: Array, inside: Array, lowest: float) -> tuple[Array, int]:
    """Numbers the peaks that a waist sets apart, and counts them."""
    square, lowered = np.ones((3,) * inside.ndim, bool), heights + math.log(WAIST)
    is_top = heights > lowered.max()
    tops, count = ndimage.label(is_top, square)
    # Most clumps are one object, with no peak outside its top; the full search costs far more.
    are_peaks = (heights == ndimage.maximum_filter(heights, 3)) & inside & (lowered >= lowest)
    if count == 1 and is_top[are_peaks].all():
        return tops, count
    domes = reconstruction(lowered, heights)
    return ndimage.label(local_maxima(domes) & inside & (domes >= lowest), square)


def _split_at_waists(clump: Array, spacing: Array) -> tuple[Array, float]:
    """The watershed of the distance from the outline, and the size of the balls in its parts."""
    outline = sum(np.count_nonzero(np.diff(clump, axis=axis)) for axis in range(3))
    stride = np.count_nonzero(clump) // max(1, outline) // WORKING_THICKNESS
    steps = [int(max(1, min(stride, side // WORKING_THICKNESS))) for side in clump.shape]
    small = clump[:: steps[0], :: steps[1], :: steps[2]]
    if small.all() or not small.any():
        return clump.astype(np.int32), math.inf
    axes = np.array(small.shape) > 1
    inside, sampling = small.squeeze(), (spacing * steps)[axes]
    depths = ndimage.distance_transform_edt(inside, sampling)
    heights = np.log(depths + RAGGEDNESS * steps[2])
    lowest = math.log(WAIST * (THINNEST_PART * depths.max() + RAGGEDNESS * steps[2]))
    markers, count = _domes(heights, inside, lowest)
    if count < 2:
        return clump.astype(np.int32), float(depths.max() ** inside.ndim)
    parts = watershed(-depths, markers, mask=inside)
    radii = ndimage.maximum(depths, markers, range(1, count + 1))
    nearest = ndimage.distance_transform_edt(parts == 0, sampling, False, return_indices=True)
    cells = (np.arange(side) // step for side, step in zip(clump.shape, steps, strict=True))
    enlarged = parts[tuple(nearest)].reshape(small.shape)[np.ix_(*cells)]
    return enlarged * clump, float(np.sum(np.power(radii, inside.ndim)))
