"""What `segment` returns."""

from dataclasses import dataclass, field

from quantize._typing import Array
from quantize.cluster.result import Clustering
from quantize.errors import InputError, require_whole
from quantize.image.color.names import hex_color
from quantize.image.indexed import IndexedImage
from quantize.image.io.read import ImageLike, read_picture
from quantize.image.palettes.repaint import tally
from quantize.image.picture import Picture
from quantize.image.segmenting.regions import (
    Regions,
    cut_out,
    label_map_of,
    save_label_map,
    with_boundaries,
)
from quantize.support.csv_text import write_csv
from quantize.support.files import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation(IndexedImage):
    """A picture repainted with its clusters' centres; the result of `segment`.

    It has all that an `IndexedImage` has. Any transparent entry comes last in its palette.

    Attributes
    ----------
    centers : array of shape (k, 3 or 4)
        Each cluster's colour in the file's own units, such as 0..4095. Alpha is in 0..255.
        For an 8-bit picture, these are the palette's colours.
    n_iter : int
        The passes that k-means made.
    stop_reason : str
        Why it stopped, as for `kmeans`; or "superpixels" if those were not clustered.
    errors : tuple of float
        With `record=True`, the mean squared distance after each pass.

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

    @property
    def k(self) -> int:
        """The number of clusters: the palette without its transparent entry."""
        return int(self.palette[:, 3:].all(axis=1).sum())

    def label_map(self) -> Array:
        """Each pixel's cluster counted from 1, and 0 where it is transparent."""
        return label_map_of(self.palette, self.indices)

    def regions(self, original: ImageLike | None = None) -> Regions:
        """The connected regions, with their mean colours in the original if it is given."""
        frame = self._frame_of(self if original is None else original)
        return Regions.of(self.label_map(), frame.reshape(-1, frame.shape[2]))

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
        frames = read_picture(original).frames
        require_still(frames)
        if frames.shape[:3] != self.frames.shape:
            raise InputError("the original has another size than the segmentation")
        return frames[0]


def repaint(
    picture: Picture,
    centers: Array,
    indices: Array,
    run: Clustering | None,
    stop_reason: str | None = None,
) -> Segmentation:
    """The result, from centres at the picture's depth and an index for each pixel."""
    depth = picture.depth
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


def require_still(frames: Array) -> None:
    if len(frames) > 1:
        raise InputError(f"regions are found in one picture, not in {len(frames)} frames")
