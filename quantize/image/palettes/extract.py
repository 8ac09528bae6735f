"""`extract_palette`: a picture's main colours and their shares."""

import numpy as np

from quantize._typing import Array
from quantize.cluster.points import PointSet
from quantize.errors import InputError, require_whole
from quantize.image.color.spaces import SPACES
from quantize.image.io.read import ImageLike, read_picture
from quantize.image.palettes.files import Palette
from quantize.image.palettes.fit import fit_palette, with_channels
from quantize.image.palettes.histogram import Histogram, exact_histogram, histogram_for
from quantize.image.palettes.repaint import nearest_indices, tally
from quantize.image.picture import Picture, whole_pixels
from quantize.running.parallel import using_jobs
from quantize.support.limits import DEFAULT_MAIN_COLORS, MAX_PIXELS

SPACE = SPACES["oklab"]
# A picture is a graphic if this share of its pixels equal their neighbours.
GRAPHIC_SHARE = 0.6
# A colour that makes up this much of its cluster stands for it, instead of the mean.
DOMINANT_SHARE = 0.5
INTERIOR_PIXELS = 1 << 20


def extract_palette(
    image: ImageLike,
    k: int = DEFAULT_MAIN_COLORS,
    *,
    max_pixels: int = MAX_PIXELS,
    jobs: int | None = None,
) -> Palette:
    """Exactly k main colours in sRGB, or all if there are fewer; the most common comes first.

    Parameters
    ----------
    image : path, bytes, Pillow image or array
        Pixels that are less than half opaque are left out.
    k : int
        The number of colours, up to 256. They are found by k-means in Oklab [1]_.
    max_pixels : int
        Refuse a picture with more pixels, in all frames together.
    jobs : int, optional
        The number of threads; by default one for each processor.

    Returns
    -------
    Palette
        The colours, with their shares of the picture.

    References
    ----------
    .. [1] B. Ottosson, "A perceptual color space for image processing", 2020.

    Examples
    --------
    >>> extract_palette(np.array([[0, 255, 255]], np.uint8), 4).hex
    ['#ffffff', '#000000']
    """
    k = require_whole("k", k, 1, 256)
    with using_jobs(jobs):
        picture = read_picture(image, max_pixels).in_srgb()
        pixels = _visible(picture.pixels)
        if few := exact_histogram(pixels, k):
            colors, counts = few.colors[:, :3], few.counts
        else:
            colors = _main_colors(_interior_colors(picture, k) or histogram_for(pixels, k), k)
            colors = _filled_up(colors, pixels, k)
            counts = tally(pixels, colors, nearest_indices(pixels, colors, SPACE))[0]
    order = np.argsort(-counts, kind="stable")
    return Palette(colors[order], counts[order] / counts.sum())


def _visible(pixels: Array) -> Array:
    if pixels.shape[1] == 3:
        return pixels
    strongest = pixels[:, 3].max()
    if not strongest:
        raise InputError("the picture is fully transparent, so it has no colours")
    return with_channels(pixels.compress(pixels[:, 3] > strongest // 2, axis=0), 3)


def _interior_colors(picture: Picture, k: int) -> Histogram | None:
    """A graphic's colours without the blends along its edges; None for a photo."""
    step = max(1, len(picture.pixels) // INTERIOR_PIXELS)
    whole = whole_pixels(picture.frames)
    here = whole[:, :-1:step, :-1]
    is_interior = (here == whole[:, 1::step, :-1]) & (here == whole[:, :-1:step, 1:])
    pixels = here[is_interior][:, None].view(np.uint8)
    if not len(pixels) or is_interior.mean() < GRAPHIC_SHARE or not pixels[:, 3:].any(axis=0).all():
        return None
    histogram = exact_histogram(_visible(pixels))
    return histogram if len(histogram.colors) >= k else None


def _main_colors(histogram: Histogram, k: int) -> Array:
    colors = with_channels(histogram.colors, 3)
    counts = histogram.counts
    palette, clustering = fit_palette(colors, counts, k, SPACE, algorithm="fast")
    dominant = counts > DOMINANT_SHARE * clustering.sizes[clustering.labels]
    palette[clustering.labels[dominant]] = colors[dominant]
    return np.unique(palette, axis=0)


def _filled_up(colors: Array, pixels: Array, k: int) -> Array:
    """Centres can round to the same colour; the worst-served colours take their places."""
    if len(colors) < k:
        own = with_channels(exact_histogram(pixels).colors, 3)
        points = PointSet(SPACE.points(own))
        while len(colors) < k:
            colors = np.vstack([colors, own[points.distances_to(SPACE.points(colors)).argmax()]])
    return colors
