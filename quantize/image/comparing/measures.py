"""How far one picture is from another: squared error, SSIM and colour difference."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.image.color.error import psnr
from quantize.image.color.spaces import SPACES
from quantize.image.picture import Picture, describe_size
from quantize.running.parallel import ordered_map, spans, with_halo

SSIM_WINDOW = 7
STRIP_PIXELS = 1 << 17


@dataclass(frozen=True)
class Difference:
    """With transparency, each figure is the mean of that on black and that on white."""

    mse: float
    psnr: float  # in dB; infinite for equal pictures
    ssim: float | None  # None for a picture smaller than SSIM's window
    delta_e: float  # mean CIEDE2000
    max_delta_e: float


def measure(original: Picture, result: Picture) -> tuple[Difference, Array]:
    """The figures over all frames, and the first frame's colour difference at each pixel."""
    if original.frames.shape[:3] != result.frames.shape[:3]:
        found, wanted = (describe_size(*each.frames.shape[:3]) for each in (result, original))
        raise InputError(f"it is {found}, but the original is {wanted}")
    original, result = original.on_scale_of(result), result.on_scale_of(original)
    count, height, width = original.frames.shape[:3]
    backgrounds = (0, 255) if original.has_alpha or result.has_alpha else (0,)
    halo = SSIM_WINDOW // 2
    error_map = np.zeros((height, width), np.float16)

    def measure_strip(place: tuple[int, slice]) -> Array:
        frame, rows = place
        wider, own = with_halo(rows, halo, height)
        shown = [picture.shown(frame, wider) for picture in (original, result)]
        sums = np.zeros(3)
        delta_e: Array = np.zeros((1, 1), np.float32)
        for background in backgrounds:
            a, b = (_flattened(pixels, background) for pixels in shown)
            sums[0] += np.square(a[own] - b[own].astype(np.float32)).sum(dtype=float) / 3
            sums[1] += _ssim_sum(a, b)
            delta_e = delta_e + _delta_e(a[own], b[own]) / len(backgrounds)
        if frame == 0:
            error_map[rows] = delta_e
        return np.array([*sums[:2] / len(backgrounds), delta_e.sum(dtype=float), delta_e.max()])

    strips = spans(height, max(32, STRIP_PIXELS // width))
    parts = np.array(list(ordered_map(measure_strip, product(range(count), strips))))
    mse, _, delta_e = parts[:, :3].sum(axis=0) / (count * height * width)
    windows = count * max(0, height - 2 * halo) * max(0, width - 2 * halo)
    ssim = float(parts[:, 1].sum() / windows) if windows else None
    worst = float(parts[:, 3].max())
    return Difference(float(mse), psnr(mse), ssim, float(delta_e), worst), error_map


def _flattened(pixels: Array, background: int) -> Array:
    if pixels.shape[2] == 3:
        return pixels
    opacity = pixels[..., 3:] / np.float32(255)
    return pixels[..., :3] * opacity + background * (1 - opacity)


def _ssim_sum(a: Array, b: Array) -> float:
    """SSIM added up over the windows that fit in the strip."""
    from skimage.metrics import structural_similarity

    rows, columns = (side - SSIM_WINDOW + 1 for side in a.shape[:2])
    if min(rows, columns) < 1:
        return 0
    planes = (np.moveaxis(pixels, 2, 0).astype(np.float32, order="C") for pixels in (a, b))
    return float(structural_similarity(*planes, data_range=255, channel_axis=0)) * rows * columns


def _delta_e(a: Array, b: Array) -> Array:
    from skimage.color import deltaE_ciede2000

    rows = (np.rint(p).astype(np.uint8) if p.dtype != np.uint8 else p for p in (a, b))
    labs = (SPACES["lab"].points(pixels.reshape(-1, 3)) for pixels in rows)
    return np.asarray(deltaE_ciede2000(*labs)).reshape(a.shape[:2])
