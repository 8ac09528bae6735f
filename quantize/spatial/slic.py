"""A given number of connected superpixels, or supervoxels, by SLIC.

References
----------
R. Achanta et al., "SLIC superpixels compared to state-of-the-art superpixel methods", 2012.
"""

import math

import numpy as np

from quantize._typing import Array
from quantize.kernels.segmenting.slic import PLACE, SIZE, VALUES, add_up_labels, claim_pixels
from quantize.kernels.simd import LANES
from quantize.spatial.blurring import blurred
from quantize.spatial.components import Borders, connected_components
from quantize.spatial.merging import merge_tree

PASSES = 5
# One step of the grid of centres counts as this much difference in colour.
COMPACTNESS = 12.0
# A wider blur would turn the two sides of a sharp edge into a stripe of a third colour.
SIGMA = 0.5
# More centres than are asked for leave the merging some choice.
SPARE_CENTERS = 1.2
# Added to the squared difference of two components' colours, so that the small merge first.
EVENNESS = 200.0


def slic(planes: Array, visible: Array, count: int) -> Array:
    """Labels from 1 to `count` for three planes (pages, height, width) in units like Lab's.

    Pixels that are not `visible` get 0. There are fewer labels only if there are fewer pixels.
    """
    planes = blurred(planes, SIGMA)
    components, found = connected_components(_local_kmeans(planes, visible, count * SPARE_CENTERS))
    # A cluster may have several components. Merging the most alike leaves the number asked for.
    sizes, means = label_means(components, planes, found)
    borders = Borders.of(components)
    strengths = np.full(len(borders.ends), EVENNESS)
    tree = merge_tree(sizes, borders, strengths, EVENNESS, means=means[:, 3:], fewest=count)
    return tree.cut(count).astype(np.int32).take(components)


def label_means(labels: Array, planes: Array, count: int) -> tuple[Array, Array]:
    """For labels 0 to `count`: the pixels, and their mean z, y, x and three values."""
    totals = np.zeros((count + 1, VALUES + 3))
    add_up_labels(labels, planes, totals)
    return totals[:, SIZE], totals[:, PLACE:] / np.maximum(totals[:, [SIZE]], 1)


def _local_kmeans(planes: Array, visible: Array, count: float) -> Array:
    """Labels from 1 that start as the cells of a grid, of which about `count` are visible."""
    cells = _cells_along(visible.shape, count * visible.size / np.count_nonzero(visible))
    steps = (np.array(visible.shape) / cells).astype(np.float32)
    z, y, x = (np.arange(side) * n // side for side, n in zip(visible.shape, cells, strict=True))
    rows = ((z[:, None] * cells[1] + y) * cells[2] + 1).astype(np.int32)
    margin = [(0, 0), (0, 0), (0, -len(x) % LANES)]
    labels = np.pad((rows[..., None] + x.astype(np.int32)) * visible, margin)
    planes = np.pad(planes, [(0, 0), *margin])
    # No centre is nearer than the gap of a pixel that is not there.
    widest = np.where(labels > 0, np.float32(1e29), np.float32(-1))
    pull = np.full(3, (COMPACTNESS / steps.max()) ** 2, np.float32)
    ramp = np.arange(labels.shape[2], dtype=np.float32)
    for _ in range(PASSES):
        sizes, centers = label_means(labels, planes, math.prod(cells))
        centers[sizes == 0, 0] = -2 * steps[0]  # out of reach
        claim_pixels(planes, centers[1:].astype("f4"), steps, pull, ramp, widest.copy(), labels)
    return labels[..., : len(x)]


def _cells_along(shape: tuple[int, ...], count: float) -> list[int]:
    """The cells along each axis of a grid of at least `count`, as square as the shape allows."""
    cells = [1, 1, 1]
    axes = sorted(range(3), key=shape.__getitem__)
    for done, axis in enumerate(axes):
        step = (math.prod(shape[each] for each in axes[done:]) / count) ** (1 / (3 - done))
        wanted = math.ceil(count) if done == 2 else round(shape[axis] / step)
        cells[axis] = min(max(wanted, 1), shape[axis])
        count /= cells[axis]
    return cells
