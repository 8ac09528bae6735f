"""Even out uneven light.

Light changes slowly and objects abruptly, so a smooth surface is fitted to the gentle slopes of
the logarithm of brightness. That needs no knowledge of what is background, and leaves large
objects whole, which dividing by a blurred copy would hollow out.
"""

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from quantize._typing import Array
from quantize.cluster.fit import kmeans
from quantize.image.picture import Picture
from quantize.image.segmenting.stacks import visible_voxels, with_samples
from quantize.running.parallel import for_each, spans

# The light is judged on about this many cells along a picture's sides, or a stack's.
CELLS, STACK_CELLS = 96, 32
DEGREE, CELLS_PER_DEGREE = 4, 4
# Shade multiplies brightness and glare adds to it. Lifting the black by these shares of the
# brightest cell, before the logarithm, goes from the one to the other. Even the least keeps the
# noise of a black background from counting as slopes.
LIFTS = 0.01, 0.3, 3.0
# Each further lift must leave this much less unexplained, since it also shifts the hues.
LIFT_PRICE = 1.05
ROUNDS = 12
# Misfits beyond this many times the median one are edges or objects (Tukey's biweight).
OUTLIER = 4.0
MOST_GAIN = 8.0
STRIP_PIXELS = 1 << 18


def flattened(picture: Picture) -> Picture:
    """The picture under even light of its usual strength."""
    samples = picture.samples
    colors, seen, places = _cells(samples)
    brightness = colors.mean(axis=3)
    if not seen.any() or not brightness.max():
        return picture
    degrees = [min(DEGREE, (len(each) - 1) // CELLS_PER_DEGREE) for each in places]
    bases = [
        chebvander(np.linspace(-1, 1, side), degree)
        for side, degree in zip(samples.shape, degrees, strict=False)
    ]
    coarse = [basis[at] for basis, at in zip(bases, places, strict=True)]
    fits = []
    for step, lift in enumerate(np.multiply(LIFTS, brightness.max())):
        surface, light = _fit_surface(np.log(brightness + lift), seen, coarse)
        evened = (colors[seen] + lift) * np.exp(-light)[:, None]
        fits.append((_unexplained(evened) * LIFT_PRICE**step, np.float32(lift), surface))
    _, lift, surface = min(fits, key=lambda fit: fit[0])
    white = picture.depth.white if picture.depth else 255
    out = samples.copy()

    def correct(rows: slice) -> None:
        light = np.einsum("abc,za,yb->zyc", surface, bases[0], bases[1][rows])
        gains = np.exp(-np.einsum("zyc,xc->zyx", light, bases[2]), dtype=np.float32)
        lifted = (samples[:, rows, :, :3] + lift) * gains.clip(1 / MOST_GAIN, MOST_GAIN)[..., None]
        out[:, rows, :, :3] = np.rint(lifted - lift).clip(0, white)

    pages, height, width = samples.shape[:3]
    for_each(correct, spans(height, max(1, STRIP_PIXELS // (pages * width))))
    return with_samples(picture, out)


def _cells(samples: Array) -> tuple[Array, Array, list[Array]]:
    """The mean colours of a grid of cells, which of them show whole, and their centres."""
    most = CELLS if len(samples) == 1 else STACK_CELLS
    # A few pixels of each cell are enough.
    steps = [max(1, side // (4 * most)) for side in samples.shape[:3]]
    some = samples[:: steps[0], :: steps[1], :: steps[2]]
    colors, seen, places = some[..., :3].astype(float), visible_voxels(some), []
    for axis, step in enumerate(steps):
        side = some.shape[axis]
        edges = np.linspace(0, side, min(most, side) + 1).astype(int)
        sizes = np.diff(edges).reshape(-1, *[1] * (3 - axis))
        colors = np.add.reduceat(colors, edges[:-1], axis) / sizes
        seen = np.logical_and.reduceat(seen, edges[:-1], axis)
        places.append((edges[:-1] + edges[1:] - 1) * step // 2)
    return colors, seen, places


def _fit_surface(levels: Array, seen: Array, bases: list[Array]) -> tuple[Array, Array]:
    """A polynomial with the slopes of `levels` and a median of 0, and its values where `seen`."""
    terms = np.einsum("za,yb,xc->zyxabc", *bases)
    shape = terms.shape[3:]
    wanted = np.flatnonzero(np.indices(shape).sum(axis=0) <= DEGREE)[1:]
    terms = terms.reshape(*levels.shape, -1)[..., wanted]
    pairs = [(axis, np.delete(seen, 0, axis) & np.delete(seen, -1, axis)) for axis in range(3)]
    slopes = np.concatenate([np.diff(levels, axis=axis)[both] for axis, both in pairs])
    design = np.concatenate([np.diff(terms, axis=axis)[both] for axis, both in pairs])
    surface, light = np.zeros(shape), np.zeros(1)
    if design.size:
        surface.flat[wanted] = found = _robust_fit(design, slopes, [b.sum() for _, b in pairs])
        light = np.einsum("ni,i->n", terms[seen], found)
    surface.flat[0] = -np.median(light)
    return surface, light - np.median(light)


def _unexplained(colors: Array) -> float:
    """The share of their variance that two clusters leave."""
    return kmeans(colors, 2, algorithm="fast").sse / (colors.var(axis=0).sum() * len(colors) or 1)


def _robust_fit(design: Array, values: Array, counts: list[int]) -> Array:
    """Least squares, reweighted so that outliers count for nothing.

    The values come in groups of `counts`, one for each axis. Each is judged by its own misfits,
    or light that falls along one axis alone would be all outliers.
    """
    found = np.zeros(design.shape[1])
    for _ in range(ROUNDS):
        misfits = np.abs(values - np.einsum("ni,i->n", design, found))
        groups = np.split(misfits, np.cumsum(counts)[:-1])
        limit = OUTLIER * np.repeat([np.median(g) if len(g) else 0 for g in groups], counts) + 1e-3
        weighted = design * np.square(1 - np.square(misfits / limit).clip(max=1))[:, None]
        normal = np.einsum("ni,nj->ij", weighted, design)
        # A slight pull towards even light settles what transparency hides.
        normal += (1e-4 * normal.diagonal().mean() + 1e-12) * np.eye(len(normal))
        found = np.linalg.solve(normal, np.einsum("ni,n->i", weighted, values))
    return found
