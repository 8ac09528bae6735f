"""What `segment` returns."""

from dataclasses import dataclass

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, require_whole
from quantize.image.color.names import hex_color
from quantize.image.indexed import IndexedImage
from quantize.image.io.read import ImageLike, read_picture
from quantize.image.segmenting.regions import Regions, cut_out, save_label_map, with_boundaries
from quantize.support.csv_text import write_csv
from quantize.support.files import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation(IndexedImage):
    """A repainted picture. Any transparent entry comes last in its palette."""

    n_iter: int = 0
    stop_reason: str = "few_points"
    errors: tuple[float, ...] = ()  # with record=True, the mean squared distance after each pass

    @property
    def k(self) -> int:
        """The number of clusters: the palette without its transparent entry."""
        return int(self.palette[:, 3:].all(axis=1).sum())

    def label_map(self) -> Array:
        """Each pixel's cluster counted from 1, and 0 where it is transparent."""
        numbers = np.arange(1, len(self.palette) + 1) % (self.k + 1)
        return numbers.astype(np.min_scalar_type(self.k))[self.indices]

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
        """Write each cluster's colour, pixels and share as CSV."""
        channels = ["red", "green", "blue", "alpha"][: self.palette.shape[1]]
        clusters = enumerate(zip(self.palette[: self.k], self.counts, self.shares, strict=False), 1)
        rows = (
            [n, hex_color(color), *color, count, round(share, 6)]
            for n, (color, count, share) in clusters
        )
        write_csv(path, [["cluster", "hex", *channels, "pixels", "share"], *rows])

    def _frame_of(self, original: ImageLike) -> Array:
        frames = read_picture(original).frames
        require_still(frames)
        if frames.shape[:3] != self.frames.shape:
            raise InputError("the original has another size than the segmentation")
        return frames[0]


def require_still(frames: Array) -> None:
    if len(frames) > 1:
        raise InputError(f"regions are found in one picture, not in {len(frames)} frames")
