"""SLIC superpixels, found on a smaller copy of a large picture and then fitted to its edges."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.image.color.spaces import color_space
from quantize.image.picture import Picture
from quantize.image.segmenting.regions import mean_colors, measured
from quantize.image.segmenting.stacks import visible_voxels
from quantize.kernels.segmenting.resampling import enlarge_page
from quantize.running.parallel import for_each, spans
from quantize.spatial.slic import slic
from quantize.spatial.strays import one_component_each

# A copy keeps at least this many pixels, or voxels, and this many for each superpixel. The time
# grows with the pixels, and `enlarged` restores the edges that the copy loses.
WORKING_PIXELS, WORKING_VOXELS, PIXELS_EACH = 400_000, 1_000_000, 200
FEWEST_PAGES = 16
# People part regions by hue more readily than by lightness, which shadows change.
LAB_WEIGHTS = np.array([[1], [2], [2]], np.float32)
STRIP_ROWS = 256


@dataclass(frozen=True, eq=False)
class WorkingCopy:
    """A picture in bytes, and the same reduced by a whole factor along each axis."""

    frames: Array
    small: Array
    factors: tuple[int, int, int]

    @classmethod
    def of(cls, picture: Picture, superpixels: int, pixels: int) -> "WorkingCopy":
        frames = _stretched(picture.samples) if picture.depth else picture.frames
        pages = len(frames)
        visible = np.count_nonzero(frames[..., 3]) if picture.has_alpha else len(picture.pixels)
        excess = visible / max(pixels if pages == 1 else WORKING_VOXELS, PIXELS_EACH * superpixels)
        deep = max(1, min(int(excess ** (1 / 3)), pages // FEWEST_PAGES))
        factor = max(1, math.isqrt(int(excess / deep)))
        small = frames[deep // 2 :: deep]
        if factor > 1:
            small = np.array([Image.fromarray(page).reduce(factor) for page in small])
        return cls(frames, np.ascontiguousarray(small), (deep, factor, factor))

    def planes(self) -> Array:
        """The smaller copy as planes of L, a and b, weighted."""
        colors = np.ascontiguousarray(self.small.reshape(-1, self.small.shape[3])[:, :3])
        planes = np.multiply(color_space("lab").points(colors).T, LAB_WEIGHTS, order="C")
        return planes.reshape(3, *self.small.shape[:3])

    def superpixels(self, planes: Array, count: int) -> Array:
        """Of the smaller copy. Where all that shows is too faint to be left in it, all counts."""
        visible = visible_voxels(self.small)
        return slic(planes, visible if visible.any() else ~visible, count)

    def enlarged(self, labels: Array) -> Array:
        """Each pixel joins the label of the most like colour among the cells around it."""
        if self.factors == (1, 1, 1):
            return labels
        totals = measured(labels, self.small.reshape(labels.size, -1), int(labels.max()))
        colors = mean_colors(totals)
        out = np.empty(self.frames.shape[:3], np.uint16)
        pages, rows, columns = map(_nearest_cells, out.shape, self.factors, labels.shape)

        def fill(strip: tuple[int, slice]) -> None:
            z, at = strip
            cells = labels[pages[z, : 1 + (pages[z, 0] != pages[z, 1])]]
            enlarge_page(self.frames[z, at], cells, colors, rows[at], columns, out[z, at])

        for_each(fill, product(range(len(out)), spans(len(rows), STRIP_ROWS)))
        if self.frames.shape[3] == 4:  # Specks that the copy lost join the first label.
            out = np.maximum(out, 1) * (self.frames[..., 3] > 0)
        return out

    def tidied(self, labels: Array) -> Array:
        """Enlarging leaves stray pixels along the edges."""
        return labels if self.factors == (1, 1, 1) else one_component_each(labels)


def superpixel_labels(picture: Picture, count: int) -> Array:
    """`count` compact regions, numbered from 1; 0 where the picture is transparent."""
    copy = WorkingCopy.of(picture, count, WORKING_PIXELS)
    return copy.tidied(copy.enlarged(copy.superpixels(copy.planes(), count)))


def _stretched(samples: Array) -> Array:
    """Deep samples as bytes that span their range, since they may use very little of it."""
    colors = samples[..., :3] if samples.shape[3] == 3 else samples[samples[..., 3] > 0][:, :3]
    levels = np.interp(np.arange(1 << 16), (colors.min(), int(colors.max()) + 1), (0, 256))
    frames = levels.clip(max=255).astype(np.uint8)[samples]
    frames[..., 3:] = samples[..., 3:]
    return frames


def _nearest_cells(side: int, factor: int, cells: int) -> Array:
    """For each pixel along an axis, its own cell and the nearest other."""
    own, within = np.divmod(np.arange(side), factor)
    return np.column_stack([own, own + np.sign(2 * within + 1 - factor)]).clip(0, cells - 1)
