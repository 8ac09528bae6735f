"""SLIC superpixels, found on a smaller copy of a large picture and then fitted to its edges."""

import math

import numpy as np
from PIL import Image

from quantize._typing import Array
from quantize.image.palettes.fit import with_channels
from quantize.image.picture import visible_pixels
from quantize.image.segmenting.regions import mean_colors, measured
from quantize.running.parallel import for_each, spans
from quantize.spatial.cleaning import without_small_regions

# SLIC sees at least this many pixels, and this many for each superpixel. Its time grows with the
# pixels, and `_enlarged` restores the edges that the smaller copy loses.
WORKING_PIXELS, PIXELS_EACH = 400_000, 200
# SLIC also covers what is transparent, so more are asked for; these keep their numbers in 16 bits.
LEAST_VISIBLE_SHARE, MOST_ASKED = 0.05, 40_000
STRIP_ROWS = 128


def superpixel_labels(frame: Array, count: int) -> Array:
    """About `count` compact regions, numbered from 1; 0 where the picture is transparent."""
    from skimage.segmentation import slic

    height, width, channels = frame.shape
    visible = visible_pixels(frame)
    rgb = with_channels(frame.reshape(-1, channels), 3).reshape(height, width, 3)
    if rgb.dtype != np.uint8:  # SLIC stretches its input anyway, so no contrast is lost here.
        low, high = rgb[visible].min(), rgb[visible].max()
        rgb = np.rint(np.interp(np.arange(1 << 16), (low, high), (0, 255))).astype(np.uint8)[rgb]
    rgb = rgb if channels == 3 else rgb * visible[..., None]
    factor = max(1, math.isqrt(height * width // max(WORKING_PIXELS, PIXELS_EACH * count)))
    small = np.asarray(Image.fromarray(rgb).reduce(factor))
    wanted = min(round(count / max(visible.mean(), LEAST_VISIBLE_SHARE)), MOST_ASKED)
    labels = slic(small.astype(np.float32) / 255, wanted, start_label=1).astype(np.uint16)
    if factor > 1:
        colors = mean_colors(measured(labels, small.reshape(-1, 3), int(labels.max())))[:, :3]
        enlarged = _enlarged(labels, colors.astype(np.int32), rgb, factor)
        labels = np.concatenate(list(without_small_regions([enlarged], 4 * factor**2, len(colors))))
    return labels * visible


def _enlarged(labels: Array, colors: Array, rgb: Array, factor: int) -> Array:
    """Each pixel joins the superpixel of the most like colour among the four cells around it."""
    out = np.empty(rgb.shape[:2], labels.dtype)
    rows, columns = (
        [
            np.clip((np.arange(side) + shift) // factor, 0, cells - 1)
            for shift in (-(factor // 2), factor // 2)
        ]
        for side, cells in zip(rgb.shape[:2], labels.shape, strict=True)
    )

    def fill(strip: slice) -> None:
        choices = np.array(
            [labels[down[strip]].take(across, axis=1) for down in rows for across in columns]
        )
        out[strip] = choices[0]
        is_open = (choices != choices[0]).any(axis=0)
        candidates = choices[:, is_open]
        gaps = np.square(colors[candidates] - rgb[strip][is_open]).sum(axis=2)
        out[strip][is_open] = np.take_along_axis(candidates, gaps.argmin(axis=0)[None], axis=0)[0]

    for_each(fill, spans(len(out), STRIP_ROWS))
    return out
