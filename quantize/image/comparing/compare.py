"""`compare`: error figures and a sheet for any results of one original."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.errors import InputError, OptionError
from quantize.image.color.error import psnr
from quantize.image.comparing.measures import Difference, measure
from quantize.image.comparing.sheet import (
    Panel,
    draw_sheet,
    panel_size,
    preview,
    save_sheet,
    sheet_bytes,
)
from quantize.image.io.read import ImageLike, read_picture
from quantize.image.palettes.fit import dark_to_light_order, with_channels
from quantize.image.palettes.histogram import exact_histogram
from quantize.image.picture import Picture
from quantize.running.parallel import using_jobs
from quantize.support.files import PathLike
from quantize.support.limits import MAX_COLORS, MAX_PIXELS
from quantize.support.units import counted, format_bytes

# One fixed scale, so that maps can be compared; about 2 is just noticeable.
MAP_DELTA_E = 20
MAP_COLORS = np.array([[0, 0, 0], [80, 20, 120], [205, 60, 80], [250, 160, 20], [255, 255, 200]])
MAP_RAMP = np.column_stack(
    [np.interp(np.linspace(0, 4, 256), range(5), channel) for channel in MAP_COLORS.T]
).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Comparison:
    """How far some results are from their original. It shows itself in a notebook.

    Attributes
    ----------
    differences : tuple
        For each result, its `mse`, `psnr`, `ssim`, `delta_e` and `max_delta_e`.

    Examples
    --------
    >>> grey = np.full((8, 8), 100, np.uint8)
    >>> compare(grey, grey).differences[0].psnr
    inf
    """

    differences: tuple[Difference, ...]
    _panels: tuple[Panel | None, ...] = field(repr=False)

    def to_pil(self) -> Image.Image:
        """Each result beside the original, with its error map below."""
        return draw_sheet(self._panels, min(len(self.differences), 3) + 1)

    def save(self, path: PathLike) -> None:
        save_sheet(self.to_pil(), path)

    def _repr_png_(self) -> bytes:
        return sheet_bytes(self.to_pil())


class Comparer:
    """Gathers results one at a time, keeping only their previews."""

    def __init__(self, original: ImageLike, max_pixels: int = MAX_PIXELS) -> None:
        self._max_pixels = max_pixels
        self._original = read_picture(original, max_pixels)
        self._first = original_panel(self._original, *_name_and_size(original, "Original"))
        self._added: list[tuple[Difference, Panel, Panel]] = []

    def add(self, result: ImageLike) -> Difference:
        picture = read_picture(result, self._max_pixels)
        difference, error_map = measure(self._original, picture)
        name, size = _name_and_size(result, f"Result {len(self._added) + 1}")
        panels = _result_panel(picture, name, size, difference), _map_panel(error_map, difference)
        self._added.append((difference, *panels))
        return difference

    def finish(self) -> Comparison:
        panels: list[Panel | None] = []
        for first in range(0, len(self._added), 3):
            _, results, maps = zip(*self._added[first : first + 3], strict=True)
            gaps = [None] * (min(len(self._added), 3) - len(results))
            panels += [self._first, *results, *gaps, None, *maps, *gaps]
        return Comparison(tuple(added[0] for added in self._added), tuple(panels))


def compare(
    original: ImageLike, *results: ImageLike, max_pixels: int = MAX_PIXELS, jobs: int | None = None
) -> Comparison:
    """PSNR, SSIM, colour difference and an error map of each result, as shown in sRGB.

    Parameters
    ----------
    original, *results : path, bytes, Pillow image or array
        Pictures of one size. With transparency, each figure is the mean on black and on white.
    max_pixels : int
        Refuse a picture with more pixels, in all frames together.
    jobs : int, optional
        The number of threads; by default one for each processor.

    Returns
    -------
    Comparison
        The figures, with SSIM [1]_ and CIEDE2000 [2]_, and a sheet that shows the errors.

    References
    ----------
    .. [1] Z. Wang et al., "Image quality assessment: from error visibility to structural
       similarity", IEEE Transactions on Image Processing 13(4), 2004.
    .. [2] G. Sharma, W. Wu and E. Dalal, "The CIEDE2000 color-difference formula", Color Research
       and Application 30(1), 2005.

    Examples
    --------
    >>> grey = np.full((8, 8), 100, np.uint8)
    >>> compare(grey, grey + 2).differences[0].mse
    4.0
    """
    if not results:
        raise OptionError("compare needs an original and at least one result")
    with using_jobs(jobs):
        comparer = Comparer(original, max_pixels)
        for number, result in enumerate(results, 1):
            try:
                comparer.add(result)
            except InputError as error:
                raise InputError(f"result {number}: {error}") from error
        return comparer.finish()


def original_panel(picture: Picture, name: str, size: int | None) -> Panel:
    count, height, width = picture.frames.shape[:3]
    facts = [f"{width} × {height}"]
    if count > 1:
        facts.append(f"first of {count} frames")
    if size:
        facts.append(format_bytes(size))
    return Panel(preview(picture), name, [", ".join(facts)])


def describe_error(mse: float) -> str:
    return f"MSE {mse:.1f}, PSNR {psnr(mse):.1f} dB" if mse else "exact"


def describe_difference(mse: float, ssim: float | None, delta_e: float) -> str:
    decibels = f"PSNR {psnr(mse):.2f} dB" if mse else "equal"
    return f"{decibels}{'' if ssim is None else f', SSIM {ssim:.4f}'}, ΔE {delta_e:.2f}"


def _name_and_size(image: ImageLike, otherwise: str) -> tuple[str, int | None]:
    if isinstance(image, str | os.PathLike):
        return Path(image).name, Path(image).stat().st_size
    return otherwise, None


def _result_panel(picture: Picture, name: str, size: int | None, difference: Difference) -> Panel:
    facts = [format_bytes(size)] if size else []
    colors = shares = None
    if (histogram := exact_histogram(picture.pixels, MAX_COLORS)) and len(histogram.colors):
        order = dark_to_light_order(histogram.colors)
        colors = with_channels(histogram.colors[order], picture.frames.shape[3])
        colors = picture.display.profile.to_srgb(colors)
        shares = histogram.counts[order]
        facts.insert(0, counted(len(order), "colour"))
    lines = [
        describe_difference(difference.mse, difference.ssim, difference.delta_e),
        ", ".join(facts),
    ]
    return Panel(preview(picture), name, lines, colors, shares)


def _map_panel(error_map: Array, difference: Difference) -> Panel:
    levels = (np.minimum(error_map, MAP_DELTA_E) * (255 / MAP_DELTA_E)).astype(np.uint8)
    shrunk = Image.fromarray(levels).resize(panel_size(*levels.shape[::-1]), Image.Resampling.BOX)
    lines = [f"mean {difference.delta_e:.2f}, largest {difference.max_delta_e:.1f}"]
    title = f"Colour difference, ΔE 0 to {MAP_DELTA_E}"
    return Panel(Image.fromarray(MAP_RAMP[np.asarray(shrunk)]), title, lines, MAP_RAMP)
