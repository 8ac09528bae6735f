"""Count and measure what is not background."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from quantize._typing import Array
from quantize.image.color.names import hex_color
from quantize.image.comparing.sheet import on_checkers, save_sheet
from quantize.image.picture import Picture
from quantize.image.segmenting.regions import (
    centers_and_boxes,
    mean_colors,
    measured,
    save_label_map,
    with_boundaries,
)
from quantize.image.segmenting.stacks import without_page_axis
from quantize.image.segmenting.units import PixelSize
from quantize.kernels.regions import PIXELS
from quantize.support.csv_text import write_csv
from quantize.support.files import PathLike

# The width is the least of this many caliper readings, which errs by 0.2% of the length at most.
CALIPER_ANGLES = np.linspace(0, math.pi, 720, endpoint=False)
CALIPERS = np.array([np.sin(CALIPER_ANGLES), np.cos(CALIPER_ANGLES)])
# Numbers are drawn on a picture of at least this side, and as high as this share of the usual
# object's width, within limits.
SMALLEST_SIDE, TEXT_SHARE, SMALLEST_TEXT, LARGEST_TEXT_SHARE = 600, 0.45, 11, 1 / 25


@dataclass(frozen=True, eq=False)
class Objects(Sequence[dict[str, Any]]):
    """A row of measurements for each object, as the JSON and the table have them.

    Attributes
    ----------
    labels : ndarray
        Each pixel's object, counted from 1 in reading order; 0 elsewhere.
    specks : int
        How many were too small to count.
    """

    rows: list[dict[str, Any]]
    specks: int
    labels: Array = field(repr=False)
    picture: Picture = field(repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: Any) -> Any:
        return self.rows[at]

    def save_table(self, path: PathLike) -> None:
        """Write the rows as CSV."""
        header = list(self.rows[0]) if self.rows else ["object", "pixels"]
        write_csv(path, [header, *(list(row.values()) for row in self.rows)])

    def save_labels(self, path: PathLike) -> None:
        """Write `labels` as a grey .png, or as .tif or .npy, which hold more."""
        save_label_map(self.labels.astype(np.min_scalar_type(len(self))), path)

    def save_picture(self, path: PathLike) -> None:
        """Write what `to_pil` draws."""
        save_sheet(self.to_pil(), path)

    def to_pil(self) -> Image.Image:
        """The picture with each object outlined and numbered. A stack is seen from the front."""
        frame, labels = self._front_view()
        zoom = max(1, SMALLEST_SIDE // max(labels.shape))
        frame, labels = (each.repeat(zoom, 0).repeat(zoom, 1) for each in (frame, labels))
        image = on_checkers(Image.fromarray(with_boundaries(frame, labels))).convert("RGB")
        usual = np.median([row["width"] for row in self.rows] or [0]) * zoom
        size = round(
            max(SMALLEST_TEXT, min(TEXT_SHARE * usual, LARGEST_TEXT_SHARE * max(image.size)))
        )
        pen, font = ImageDraw.Draw(image), ImageFont.load_default(size)
        for row in self.rows:
            middle = (row["x"] + 0.5) * zoom, (row["y"] + 0.5) * zoom
            rim = {"stroke_width": 1 + size // 16, "stroke_fill": "black"}
            pen.text(middle, str(row["object"]), "white", font, "mm", **rim)  # type: ignore[arg-type]
        return image

    def _front_view(self) -> tuple[Array, Array]:
        """Where an object lies, the page on which the nearest begins; elsewhere, the middle one."""
        frames, to_srgb = self.picture.frames, self.picture.display.profile.to_srgb
        if len(frames) == 1:
            return to_srgb(frames[0]), self.labels
        nearest = np.take_along_axis(self.labels, (self.labels > 0).argmax(axis=0)[None], 0)[0]
        own = (self.labels == nearest)[..., None]
        means = np.mean(frames, axis=0, where=own, dtype=np.float32)
        return to_srgb(np.rint(means).astype(np.uint8)), nearest


def border_class(labels: Array) -> int:
    """The label, perhaps the 0 of transparency, that holds most of the sides of the pages."""
    sides = labels[:, [0, -1]].reshape(-1), labels[:, :, [0, -1]].reshape(-1)
    return int(np.bincount(np.concatenate(sides)).argmax())


def find_objects(
    picture: Picture,
    classes: Array,
    names: dict[int, str],
    pixel_size: PixelSize | None,
    min_size: int,
) -> Objects:
    """The objects made of the `classes` that have `names`."""
    from quantize.spatial.objects import number_objects

    spacing = np.array(pixel_size.spacing if pixel_size else (1.0, 1.0, 1.0))
    labels, specks = number_objects(np.isin(classes, list(names)), spacing, min_size)
    count, pixels = int(labels.max()), picture.sample_rows
    totals = measured(labels, pixels, count)[1:]
    centers, boxes = centers_and_boxes(labels, pixels, totals)
    colors = mean_colors(totals, pixels.dtype)
    shown = picture.depth.to_bytes(colors) if picture.depth else colors
    means = totals[:, :3] / totals[:, [PIXELS]] * (picture.depth.unit if picture.depth else 1)
    rows = []
    for at, box in enumerate(boxes):
        starts, stops = box.reshape(2, -1)[:, ::-1]
        within: Any = (..., *map(slice, starts, stops))
        own = labels[within] == at + 1
        row: dict[str, Any] = {"object": at + 1, "pixels": int(totals[at, PIXELS])}
        row |= dict(zip(("length", "width"), _rounded(_extents(own, np.ones(3))), strict=True))
        if pixel_size:
            row |= pixel_size.measure(row["pixels"], len(labels))
            row |= dict(
                zip(("length_mm", "width_mm"), _rounded(_extents(own, spacing)), strict=True)
            )
        row |= {"hex": hex_color(shown[at, :3])}
        row |= dict(zip(("red", "green", "blue"), _rounded(means[at]), strict=True))
        row |= dict(zip("xyz", centers[at].round(2).tolist(), strict=False))
        row["at_edge"] = bool((starts == 0).any() or (stops == labels.shape[-len(stops) :]).any())
        rows.append(row | _class_shares(classes[within][own], names))
    return Objects(rows, specks, without_page_axis(labels), picture)


def _class_shares(classes: Array, names: dict[int, str]) -> dict[str, float]:
    """Such as the diseased share of each leaf. With one class there is nothing to tell."""
    if len(names) < 2:
        return {}
    counts = np.bincount(classes, minlength=max(names) + 1)[list(names)]
    shares = (counts / max(1, counts.sum())).round(6).tolist()
    return {f"{name} share": share for name, share in zip(names.values(), shares, strict=True)}


def _extents(own: Array, spacing: Array) -> Array:
    """The length and the width of a mask.

    In one page, the width is the narrowest gap that it passes through, and the length is taken
    at right angles. In more, they are the two longest extents along its principal axes.
    """
    z, y = np.nonzero(own.any(axis=2))
    # Only the first and the last pixel of a row can be outermost.
    ends = own.argmax(axis=2)[z, y], own.shape[2] - 1 - own[..., ::-1].argmax(axis=2)[z, y]
    outermost = np.column_stack([np.tile(z, 2), np.tile(y, 2), np.concatenate(ends)]) * spacing
    if len(own) == 1:
        axes = np.vstack([np.zeros(CALIPERS.shape[1]), CALIPERS])
    else:
        axes = np.linalg.eigh(np.cov((np.argwhere(own) * spacing).T))[1]
    # From the middle of one pixel to that of another is one pixel less than from side to side.
    extents = np.ptp(np.einsum("ni,ia->na", outermost, axes), axis=0)
    extents += np.sqrt(np.square(axes * spacing[:, None]).sum(axis=0))
    if len(own) == 1:
        extents = extents[extents.argmin() - np.array([0, len(extents) // 2])]
    return np.sort(extents)[::-1][:2]


def _rounded(values: Array) -> list[float]:
    return [float(f"{value:.6g}") for value in values]
