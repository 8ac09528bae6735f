"""What `segment` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from quantize._typing import Array
from quantize.cluster.result import Clustering
from quantize.errors import InputError, OptionError, require_whole
from quantize.image.color.names import hex_color
from quantize.image.indexed import IndexedImage
from quantize.image.io.read import ImageLike
from quantize.image.palettes.repaint import tally
from quantize.image.picture import Picture
from quantize.image.segmenting.options import checked_merge
from quantize.image.segmenting.regions import (
    Regions,
    cut_out,
    label_map_of,
    save_label_map,
    with_boundaries,
)
from quantize.image.segmenting.stacks import read_stack, require_still, without_page_axis
from quantize.image.segmenting.units import PixelSize
from quantize.support.csv_text import write_csv
from quantize.support.files import PathLike

if TYPE_CHECKING:
    from quantize.cluster.models.saved import SavedModel
    from quantize.image.segmenting.merging import Merge
    from quantize.image.segmenting.objects import Objects


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation(IndexedImage):
    """A picture repainted with its clusters' centres; the result of `segment`.

    It has all that an `IndexedImage` has. Any transparent entry comes last in its palette.

    Attributes
    ----------
    centers : array of shape (k, 3 or 4)
        Each cluster's colour in the file's own units, such as 0..4095. Alpha is in 0..255.
        For an 8-bit picture, these are the palette's colours, except that the classes of a model
        are painted alike in every picture.
    n_iter : int
        The passes that k-means made.
    stop_reason : str
        Why it stopped, as for `kmeans`; or "superpixels", "merged" or "model" if it did not run.
    errors : tuple of float
        With `record=True`, the mean squared distance after each pass.
    background : frozenset of int
        The classes, counted from 1, that are left out of `shares`.
    objects : sequence of dict, or None
        With `objects=True`, each one's measurements. It also has `labels`, `specks`, `to_pil()`,
        `save_table(path)`, `save_picture(path)` and `save_labels(path)`.
    model : SavedModel or None
        With `shared`, `example` or `model`, the classes: to `save`, or to give as `model`.
    unmatched : float or None
        For classes from examples, the share of pixels that resemble none, yet were given a class.

    Examples
    --------
    >>> import numpy as np, quantize
    >>> result = quantize.segment(np.array([[0, 250, 10]], np.uint8), 2)
    >>> result.label_map().tolist(), result.regions().areas.tolist()
    ([[1, 2, 1]], [1, 1, 1])
    """

    centers: Array = field(kw_only=True)
    n_iter: int = 0
    stop_reason: str = "few_points"
    errors: tuple[float, ...] = ()
    background: frozenset[int] = frozenset()
    pixel_size: PixelSize | None = None
    objects: "Objects | None" = None
    model: "SavedModel | None" = None
    unmatched: float | None = None
    _recut: "Callable[[Merge], Segmentation] | None" = None

    @property
    def k(self) -> int:
        """The number of clusters: the palette without its transparent entry."""
        return int(self.palette[:, 3:].all(axis=1).sum())

    @property
    def shares(self) -> Array:
        """Each colour's share of the pixels that are neither transparent nor background."""
        counted = self.counts * self.palette[:, 3:].all(axis=1)
        counted[[number - 1 for number in self.background if number <= self.k]] = 0
        return counted / max(1, counted.sum())

    @property
    def names(self) -> list[str]:
        """The name of each class: that of its example, or else such as "class 2"."""
        given = self.model.class_names if self.model else ()
        return list(given) or [f"class {number + 1}" for number in range(self.k)]

    @property
    def classes(self) -> list[dict[str, Any]]:
        """A row for each class: its number, name, colour, pixels, share, and real size if known."""
        columns = zip(self.names, self.palette, self.counts.tolist(), self.shares, strict=False)
        return [
            {
                "class": number,
                "name": name,
                "hex": hex_color(color),
                "pixels": pixels,
                "share": round(float(share), 6),
                **(self.pixel_size.measure(pixels, len(self.frames)) if self.pixel_size else {}),
                **({"background": True} if number in self.background else {}),
            }
            for number, (name, color, pixels, share) in enumerate(columns, 1)
        ]

    def recut(self, merge: "Merge") -> "Segmentation":
        """The result of `merge` for another number of regions, from the same order of merges."""
        if not self._recut:
            raise OptionError("only a result of merge can be cut again")
        return self._recut(checked_merge(merge))

    def label_map(self) -> Array:
        """Each pixel's cluster counted from 1, and 0 where it is transparent."""
        return label_map_of(self.palette, self.indices)

    def regions(self, original: ImageLike | None = None) -> Regions:
        """The connected regions, with their mean colours in the original if it is given."""
        frame = self._frame_of(self if original is None else original)
        labels = self.label_map().reshape(self.frames.shape)
        return Regions.of(labels, frame.reshape(labels.size, -1))

    def boundaries(self, original: ImageLike) -> Array:
        """The original with lines where clusters meet."""
        return with_boundaries(self._frame_of(original), self.indices)

    def mask(self, cluster: int) -> Array:
        """Where a cluster, counted from 1, lies."""
        return self.indices == require_whole("cluster", cluster, 1, self.k) - 1

    def cutout(self, original: ImageLike, cluster: int) -> Array:
        """The original's pixels in one cluster, as RGBA."""
        return cut_out(self._frame_of(original), self.mask(cluster))

    def save_labels(self, path: PathLike) -> None:
        """Write `label_map` as a grey .png or .tif, or as .npy."""
        save_label_map(self.label_map(), path)

    def save_table(self, path: PathLike) -> None:
        """Write each cluster's colour as shown, its centre, pixels and share as CSV."""
        channels = ["red", "green", "blue", "alpha"][: self.palette.shape[1]]
        clusters = zip(self.palette, self.centers, self.counts, self.shares, strict=False)
        rows = (
            [number, hex_color(color), *center, count, round(share, 6)]
            for number, (color, center, count, share) in enumerate(clusters, 1)
        )
        write_csv(path, [["cluster", "hex", *channels, "pixels", "share"], *rows])

    def _frame_of(self, original: ImageLike) -> Array:
        require_still(self)
        frames = read_stack(original).frames
        if frames.shape[:3] != self.frames.shape:
            raise InputError("the original has another size than the segmentation")
        return without_page_axis(frames)


def repaint(
    picture: Picture,
    centers: Array,
    indices: Array,
    run: Clustering | None,
    stop_reason: str | None = None,
    palette: Array | None = None,
) -> Segmentation:
    """The result, from centres at the picture's depth and an index for each pixel."""
    depth = picture.depth
    if palette is None:
        palette = depth.to_bytes(centers) if depth else centers
    counts, mse = tally(picture.pixels, palette, indices, depth)
    visible = centers[centers[:, 3:].all(axis=1)]
    return Segmentation(
        palette,
        indices.reshape(picture.frames.shape[:3]),
        counts,
        mse,
        picture.display,
        centers=depth.in_file_units(visible) if depth else visible,
        n_iter=run.n_iter if run else 0,
        stop_reason=run.stop_reason if run else stop_reason or Segmentation.stop_reason,
        errors=tuple(float(step.sse / run.sizes.sum()) for step in run.history) if run else (),
    )
