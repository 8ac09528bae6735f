"""A quick estimate of how good a repainted picture looks, on the scale of SSIMULACRA 2.

That measure compares the pictures' structure at several scales, in the colour space XYB. Most of
what a palette does to it shows in averages over 4 to 16 pixels, so only those are compared here,
beside the grain that is added. 100 is exact, 90 hard to tell apart, 70 good and 50 fair.
"""

import numpy as np

from quantize._typing import Array
from quantize.image.color.spaces import srgb_to_light
from quantize.image.palettes.vision import CONES, around
from quantize.kernels.compressing import fidelity
from quantize.kernels.compressing.fidelity import BLOCK
from quantize.running.parallel import for_each, spans

LIGHT = srgb_to_light(np.arange(256) / 255).astype(np.float32)
# From the cube roots of the cones' responses to red-green, brightness and blue-yellow.
OPPONENTS = np.array([[7, -7, 0], [0.5, 0.5, 0], [-0.5, -0.5, 1]])
DARK_LIGHT, STILL_VARIANCE, SCORE_POWER = 0.0038, 9e-4, 0.63  # as in SSIMULACRA 2
# One for each of the `flaws`, fitted by least squares to SSIMULACRA 2; see docs/methods.md.
WEIGHTS = np.array([35.5, 24.2, 1763, 103, 49.6, 85.1, 122, 355])
MOST_FRAMES, STRIP_PIXELS = 4, 1 << 19


def estimated_quality(frames: Array, palette: Array, indices: Array) -> float:
    """The mean over a few frames; with transparency, on black and on white."""
    numbers = np.linspace(0, len(frames) - 1, min(len(frames), MOST_FRAMES)).astype(int)
    grounds = (0, 255) if frames.shape[3] == 4 else (0,)
    found = [flaws(frames[n], palette, indices[n], ground) for n in numbers for ground in grounds]
    # Rounded, because roots differ in their last bit from one processor to the next.
    return round(100 - 10 * float(np.mean(found, axis=0) @ WEIGHTS) ** SCORE_POWER, 1)


def flaws(frame: Array, palette: Array, indices: Array, ground: int) -> list[float]:
    """The added grain; lost structure and wrong colours over 8 pixels; and blue against yellow."""
    blocks = np.moveaxis(_described(frame, palette, indices, ground), 2, 0)
    variance, grain = blocks[fidelity.VARIANCE], blocks[fidelity.ERROR_VARIANCE]
    light = _halved(blocks[: fidelity.VARIANCE])
    original = _xyb(light[:3])
    errors = _xyb(light[3:]) - original
    planes = np.concatenate([errors, errors[1:2] ** 2, original[1:2], original[1:2] ** 2])
    means = around(around(planes))
    lost = np.maximum(means[3] - means[1] ** 2, 0)
    lost /= 2 * (means[5] - means[4] ** 2) + STILL_VARIANCE
    coarse = _halved(errors[2:])
    return [
        (grain / (2 * variance + STILL_VARIANCE)).mean(),
        _high_mean(grain) ** 0.5,
        lost.mean(),
        _high_mean(lost),
        *map(_high_mean, errors - means[:3]),
        _high_mean(coarse - around(around(coarse))),
    ]


def _described(frame: Array, palette: Array, indices: Array, ground: int) -> Array:
    height, width, channels = frame.shape
    blocks = np.empty((-(-height // BLOCK), -(-width // BLOCK), fidelity.COLUMNS), np.float32)

    def describe(rows: slice) -> None:
        lines = slice(BLOCK * rows.start, BLOCK * rows.stop)
        pixels = frame[lines].reshape(-1, channels)
        fidelity.describe_blocks(pixels, palette, indices[lines], ground, LIGHT, blocks[rows])

    for_each(describe, spans(len(blocks), max(1, STRIP_PIXELS // BLOCK // width)))
    return blocks


def _halved(planes: Array) -> Array:
    for axis in (1, 2):
        if planes.shape[axis] % 2:
            planes = np.concatenate([planes, planes.take([-1], axis)], axis)
    rows = planes[:, ::2] + planes[:, 1::2]
    return np.ascontiguousarray(rows[:, :, ::2] + rows[:, :, 1::2]) / 4


def _xyb(light: Array) -> Array:
    cones = np.cbrt(np.einsum("ij,jyx->iyx", CONES.astype(np.float32), light) + DARK_LIGHT)
    return np.einsum("ij,jyx->iyx", OPPONENTS.astype(np.float32), cones)


def _high_mean(values: Array) -> float:
    """A mean that leans to the worst places, as the eye does."""
    return float(np.square(np.square(values, dtype=np.float64)).mean()) ** 0.25
