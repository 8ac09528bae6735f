"""The connected regions of a segmentation, and pictures that show them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike
from PIL import Image

from quantize._typing import Array
from quantize.errors import OptionError, OutputError
from quantize.image.palettes.fit import with_channels
from quantize.kernels import regions as columns
from quantize.spatial.cleaning import without_small_regions
from quantize.support.files import PathLike, replacing, write_bytes

HEADER = b"region,cluster,area,hex,x,y,left,top,right,bottom\n"
ROW = b"%d,%d,%d,#%06x,%.2f,%.2f,%d,%d,%d,%d\n"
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
    centers: Array  # x, y
    boxes: Array  # left, top, right, bottom; the last two lie just outside

    @classmethod
    def of(cls, label_map: Array, pixels: Array) -> "Regions":
        from skimage.measure import label

        labels, count = label(label_map, connectivity=1, return_num=True)
        labels = labels.astype(np.int32)
        totals = measured(labels, pixels, count)[1:]
        clusters = np.zeros(count + 1, label_map.dtype)
        clusters[labels] = label_map
        areas = totals[:, columns.PIXELS]
        centers = totals[:, [columns.X_SUM, columns.Y_SUM]] / areas[:, None]
        return cls(
            labels,
            clusters[1:],
            areas,
            mean_colors(totals)[:, :3],
            centers,
            totals[:, columns.LEFT :],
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
        write_bytes(path, HEADER + b"".join(ROW % row for row in rows))


def label_map_of(palette: Array, indices: Array) -> Array:
    """Each index counted from 1, and 0 for a transparent entry at the palette's end."""
    k = int(palette[:, 3:].all(axis=1).sum())
    return (np.arange(1, len(palette) + 1) % (k + 1)).astype(np.min_scalar_type(k))[indices]


def merge_small_regions(labels: Array, min_size: int) -> Array:
    """Each region of fewer pixels joins the neighbour that it borders most."""
    return np.concatenate(list(without_small_regions([labels], min_size, int(labels.max()))))


def measured(labels: Array, pixels: Array, count: int) -> Array:
    """The totals of labels 0 to `count`, given a row of colour for each pixel."""
    totals = np.zeros((count + 1, columns.BOTTOM + 1), np.int64)
    columns.measure_regions(np.ascontiguousarray(labels), pixels, totals)
    return totals


def mean_colors(totals: Array, dtype: DTypeLike = np.uint8) -> Array:
    """RGBA; opaque if any of the pixels is."""
    sizes = np.maximum(totals[:, [columns.PIXELS]], 1)
    means = np.floor(totals[:, :4] / sizes + 0.5).astype(dtype)
    means[totals[:, columns.OPAQUE_PIXELS] > 0, 3] = 255
    return means


def with_boundaries(frame: Array, labels: Array) -> Array:
    """The picture with a line wherever two labels meet."""
    edges = np.zeros(labels.shape, bool)
    for step in range(1, 2 + max(labels.shape) // PIXELS_PER_LINE):
        edges[:, step:] |= labels[:, step:] != labels[:, :-step]
        edges[step:] |= labels[step:] != labels[:-step]
    drawn = frame.copy()
    drawn[edges] = LINE_COLOR[: frame.shape[2]]
    return drawn


def cut_out(frame: Array, mask: Array) -> Array:
    """RGBA that holds nothing of the picture outside the mask."""
    return with_channels(frame.reshape(mask.size, -1), 4).reshape(*mask.shape, 4) * mask[..., None]


def save_label_map(labels: Array, path: PathLike) -> None:
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".tif", ".npy"):
        raise OptionError(f"labels are saved as .png, .tif or .npy, not as {Path(path).name}")
    if suffix != ".npy" and labels.ndim > 2:
        raise OutputError(f"the labels of {len(labels)} frames must be saved as .npy")
    if suffix == ".png" and labels.itemsize > 2:
        raise OutputError(
            f"PNG cannot number {labels.max():,} regions; choose tif or npy, or set --min-size"
        )
    with replacing(path) as scratch, scratch.open("wb+") as stream:
        if suffix == ".npy":
            np.save(stream, labels)
        elif suffix == ".png":
            Image.fromarray(labels).save(stream, "PNG", compress_level=2)
        else:
            Image.fromarray(labels.astype(np.int32)).save(
                stream, "TIFF", compression="tiff_adobe_deflate"
            )
