"""The connected regions of a segmentation, and pictures that show them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike
from PIL import Image

from quantize._typing import Array
from quantize.errors import OptionError, OutputError
from quantize.image.palettes.fit import with_channels
from quantize.image.segmenting.stacks import without_page_axis
from quantize.kernels import regions as columns
from quantize.spatial.cleaning import without_small_regions
from quantize.spatial.components import connected_components
from quantize.spatial.strays import without_small_components
from quantize.support.files import PathLike, replacing, write_bytes

PLACE_COLUMNS = {2: b"x,y,left,top,right,bottom", 3: b"x,y,z,left,top,front,right,bottom,back"}
LINE_COLOR = 255, 235, 0, 255
# A line is one pixel thick for each so many of the picture's longer side, so that it still
# shows when the picture is fitted to a screen.
PIXELS_PER_LINE = 1500


@dataclass(frozen=True, eq=False)
class Regions:
    """Regions count from 1 in reading order, and 0 is transparent. Pixels touch by their sides."""

    labels: Array
    clusters: Array  # of each region, from 1
    areas: Array
    colors: Array  # the mean of the pixels measured
    centers: Array  # x, y; in a stack, also z
    boxes: Array  # the first x, y (and z), then those just past the last

    @classmethod
    def of(cls, label_map: Array, pixels: Array) -> "Regions":
        """From a volume of labels, and a row of colour for each pixel."""
        labels, count = connected_components(label_map)
        totals = measured(labels, pixels, count)[1:]
        clusters = np.zeros(count + 1, label_map.dtype)
        clusters[labels] = label_map
        return cls(
            without_page_axis(labels),
            clusters[1:],
            totals[:, columns.PIXELS],
            mean_colors(totals)[:, :3],
            *centers_and_boxes(labels, pixels, totals),
        )

    def save_labels(self, path: PathLike) -> None:
        """Write `labels` as a grey .png, or as .tif or .npy, which hold more."""
        save_label_map(self.labels.astype(np.min_scalar_type(len(self.areas))), path)

    def save_table(self, path: PathLike) -> None:
        """Write CSV. Its rows are formatted directly, since there can be millions."""
        codes = self.colors.astype(int) @ [1 << 16, 1 << 8, 1]
        numbers = np.arange(1, len(self.areas) + 1)
        fields = numbers, self.clusters, self.areas, codes, *self.centers.T, *self.boxes.T
        rows = zip(*(field.tolist() for field in fields), strict=True)
        axes = self.labels.ndim
        header = b"region,cluster,area,hex,%s\n" % PLACE_COLUMNS[axes]
        line = b"%d,%d,%d,#%06x" + b",%.2f" * axes + b",%d" * 2 * axes + b"\n"
        write_bytes(path, header + b"".join(line % row for row in rows))


def label_map_of(palette: Array, indices: Array) -> Array:
    """Each index counted from 1, and 0 for a transparent entry at the palette's end."""
    k = int(palette[:, 3:].all(axis=1).sum())
    return (np.arange(1, len(palette) + 1) % (k + 1)).astype(np.min_scalar_type(k))[indices]


def merge_small_regions(labels: Array, min_size: int) -> Array:
    """In a volume, each region of fewer pixels joins the neighbour that it borders most."""
    if min_size < 2:
        return labels
    if len(labels) > 1:
        return without_small_components(labels, min_size)
    return np.concatenate(list(without_small_regions(labels, min_size, int(labels.max()))))[None]


def measured(labels: Array, pixels: Array, count: int) -> Array:
    """The totals of labels 0 to `count`, given a row of colour for each pixel.

    The pages of a volume lie one below the other.
    """
    totals = np.zeros((count + 1, columns.BOTTOM + 1), np.int64)
    rows = np.ascontiguousarray(labels).reshape(-1, labels.shape[-1])
    columns.measure_regions(rows, pixels, totals)
    return totals


def centers_and_boxes(labels: Array, pixels: Array, totals: Array) -> tuple[Array, Array]:
    """As `Regions` has them, from a volume and the totals of its labels from 1."""
    across = totals[:, [columns.X_SUM, columns.LEFT, columns.RIGHT]]
    others = [totals]
    if len(labels) > 1:  # Each other axis in turn is laid out downwards.
        turned = (each.reshape(len(each), -1) for each in (labels.swapaxes(0, 1), labels))
        others = [measured(each, pixels, len(totals))[1:] for each in turned]
    down = (each[:, [columns.Y_SUM, columns.TOP, columns.BOTTOM]] for each in others)
    sums, starts, stops = np.array([across, *down]).T
    return sums / np.maximum(totals[:, [columns.PIXELS]], 1), np.hstack([starts, stops])


def mean_colors(totals: Array, dtype: DTypeLike = np.uint8) -> Array:
    """RGBA; opaque if any of the pixels is."""
    sizes = np.maximum(totals[:, [columns.PIXELS]], 1)
    means = np.floor(totals[:, :4] / sizes + 0.5).astype(dtype)
    means[totals[:, columns.OPAQUE_PIXELS] > 0, 3] = 255
    return means


def with_boundaries(frame: Array, labels: Array) -> Array:
    """The picture, or each page, with a line wherever two labels meet."""
    edges = np.zeros(labels.shape, bool)
    for step in range(1, 2 + max(labels.shape[-2:]) // PIXELS_PER_LINE):
        edges[..., step:] |= labels[..., step:] != labels[..., :-step]
        edges[..., step:, :] |= labels[..., step:, :] != labels[..., :-step, :]
    drawn = frame.copy()
    drawn[edges] = LINE_COLOR[: frame.shape[-1]]
    return drawn


def cut_out(frame: Array, mask: Array) -> Array:
    """RGBA that holds nothing of the picture outside the mask."""
    return with_channels(frame.reshape(mask.size, -1), 4).reshape(*mask.shape, 4) * mask[..., None]


def save_label_map(labels: Array, path: PathLike) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".tif", ".npy"):
        raise OptionError(f"labels are saved as .png, .tif or .npy, not as {Path(path).name}")
    if suffix == ".png" and labels.ndim > 2:
        raise OutputError(f"the labels of {len(labels)} frames must be saved as .tif or .npy")
    if suffix == ".png" and labels.itemsize > 2:
        raise OutputError(
            f"PNG cannot number {labels.max():,} regions; choose tif or npy, or set --min-size"
        )
    if suffix == ".tif":
        return save_pages(labels.reshape(-1, *labels.shape[-2:]).astype(np.int32), path)
    with replacing(path) as scratch, scratch.open("wb+") as stream:
        if suffix == ".npy":
            np.save(stream, labels)
        else:
            Image.fromarray(labels).save(stream, "PNG", compress_level=2)


def save_pages(pages: Array, path: PathLike) -> None:
    """Write a TIFF with a page for each."""
    first, *rest = map(Image.fromarray, pages)
    with replacing(path) as scratch, scratch.open("wb+") as stream:
        first.save(stream, "TIFF", append_images=rest, compression="tiff_adobe_deflate")
