"""`segment`: cluster a picture's pixels, and repaint each with its cluster's centre."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Unpack

import numpy as np

from quantize._typing import Array
from quantize.cluster.options import KMeansOptions
from quantize.cluster.result import Clustering
from quantize.errors import OptionError
from quantize.image.color.names import ColorsLike
from quantize.image.io.read import ImageLike
from quantize.image.picture import Picture
from quantize.image.segmenting.color_clusters import class_colors, cluster_colors, cluster_means
from quantize.image.segmenting.options import (
    Background,
)
from quantize.image.segmenting.regions import label_map_of, merge_small_regions
from quantize.image.segmenting.result import Segmentation, repaint
from quantize.image.segmenting.settings import Settings
from quantize.image.segmenting.spatial_clusters import PointSpace, cluster_pixels, cluster_regions
from quantize.image.segmenting.stacks import read_stack, require_still
from quantize.image.segmenting.units import PixelSize
from quantize.running.parallel import using_jobs
from quantize.support.choices import SegmentSpace, StartName
from quantize.support.files import PathLike
from quantize.support.limits import MAX_PIXELS

if TYPE_CHECKING:
    from quantize.cluster.models.saved import SavedModel
    from quantize.image.segmenting.classes import Examples
    from quantize.image.segmenting.merging import Merge, RegionTree


def segment(
    image: ImageLike,
    k: int | None = None,
    *,
    space: SegmentSpace = "rgb",
    init: StartName | ColorsLike = "auto",
    position: float = 0,
    smooth: float = 0,
    min_size: int = 0,
    superpixels: int | None = None,
    merge: "Merge | None" = None,
    flatten: bool = False,
    shared: Sequence[ImageLike] | None = None,
    example: "Examples | None" = None,
    model: "PathLike | SavedModel | None" = None,
    background: Background | None = None,
    objects: bool = False,
    pixel_size: str | None = None,
    max_pixels: int = MAX_PIXELS,
    jobs: int | None = None,
    **options: Unpack[KMeansOptions],
) -> Segmentation:
    """Repaint each pixel with the nearest of `k` colours; or find regions, classes and objects.

    Parameters
    ----------
    image : path, bytes, Pillow image or array
        Grey, RGB or RGBA. Samples of more than 8 bits are clustered at their own depth. A TIFF
        of many pages, or an array of shape (pages, height, width), is one volume.
    k : int, optional
        The number of clusters. `superpixels`, `merge`, `example` and `model` need none.
    space : {"rgb", "lab", "oklab", "ab"}
        Where colours are compared. "ab" is Lab without its lightness.
    init : {"auto", "k-means++", "random", "first"} or k colours
        "auto" fits a histogram of the pixels. Any other start runs Lloyd's passes [1]_ on every
        pixel. Colours are given as they are shown, in 0..255, and keep their order.
    position : float
        The weight of x and y. At 1, crossing the picture counts as much as black against white.
    smooth : float
        Cluster colours that are smoothed over this many pixels (a sigma), keeping edges.
    min_size : int
        Merge each region of fewer pixels into the neighbour that it borders most. With
        `objects`, this also says what a speck is.
    superpixels : int, optional
        Find this many SLIC superpixels [2]_. With `k`, they are clustered.
    merge : int or "auto", optional
        Join superpixels by colour, texture and edges, until so many regions are left or the edges
        are strong. With `k`, the regions are clustered. The result's `recut` gives other numbers.
    flatten : bool
        Even out uneven light first.
    shared : list of pictures, optional
        Fit the k classes to these instead. The result's `model` gives the others the same.
    example : dict, optional
        For each class's name, a picture of nothing else, or a list of such pictures.
    model : path or SavedModel, optional
        Use these classes, with the `space`, `flatten` and `smooth` that they were fitted with.
    background : str, int or a list of them, optional
        The name or number, from 1, of each class to leave out of the shares and the objects.
    objects : bool
        Number and measure what is not background: by default, what is not of the class that holds
        most of the border. Objects that touch are split, and specks are ignored.
    pixel_size : str, optional
        Such as "0.1mm", "300dpi" or, for x, y and z, "0.5x0.5x2um". Adds sizes in millimetres.
    max_pixels : int
        Refuse a picture with more pixels, in all frames together.
    jobs : int, optional
        The number of threads; by default one for each processor.
    **options
        Those of `kmeans`, such as `metric`, `max_iter` and `seed`. `algorithm` is "fast" unless a
        start is given.

    Returns
    -------
    Segmentation
        The palette, each pixel's index into it, and the centres in the picture's own units.

    References
    ----------
    .. [1] S. P. Lloyd, "Least squares quantization in PCM", IEEE Transactions on Information
       Theory 28(2), 1982.
    .. [2] R. Achanta et al., "SLIC superpixels compared to state-of-the-art superpixel methods",
       IEEE Transactions on Pattern Analysis and Machine Intelligence 34(11), 2012.

    Examples
    --------
    >>> import numpy as np
    >>> segment(np.array([[0, 10, 250]], np.uint8), 2).to_array()[..., 0].tolist()
    [[5, 5, 250]]
    >>> segment(np.array([[1000, 1002, 1400]], np.uint16), 2).centers[:, 0].tolist()
    [1001, 1400]
    """
    init = list(init) if isinstance(init, Iterator) else init  # It is read twice.
    if shared is not None and not (isinstance(shared, list | tuple) and shared):
        raise OptionError("shared must be a list of the pictures that the classes are fitted to")
    settings = Settings.of(
        k, shared is not None, space=space, init=init, position=position, smooth=smooth,
        min_size=min_size, superpixels=superpixels, merge=merge, flatten=flatten, example=example,
        model=model, background=background, objects=objects, pixel_size=pixel_size, **options,
    )  # fmt: skip
    with using_jobs(jobs):
        picture = read_stack(image, max_pixels)
        return segment_picture(picture, settings.with_classes(shared, max_pixels))


def segment_picture(picture: Picture, settings: Settings) -> Segmentation:
    """Even out the light, find any superpixels or regions, label and repaint, and measure.

    A step is imported when it is taken, so that plain repainting starts no later for the others.
    """
    if settings.model and settings.model.picture:
        from quantize.image.segmenting.classes import comparable

        picture = comparable(picture, settings.model.picture.white)
    if settings.looks_around:
        require_still(picture)
    lit, regions = picture, None
    if settings.flatten:
        from quantize.image.segmenting.lighting import flattened

        lit = flattened(picture)
    if settings.merge and not picture.is_blank:
        from quantize.image.segmenting.merging import RegionTree, starting_superpixels

        count = settings.superpixels or starting_superpixels(picture, settings.merge)
        tree = RegionTree.of(lit, count, settings.seed)
        return _cut(picture, lit, tree, settings, settings.merge)
    if settings.superpixels and not picture.is_blank:
        from quantize.image.segmenting.superpixels import superpixel_labels

        regions = superpixel_labels(lit, settings.superpixels)
    return _measured(picture, _repainted(picture, lit, regions, settings), settings)


def _cut(
    picture: Picture, lit: Picture, tree: "RegionTree", settings: Settings, merge: "Merge"
) -> Segmentation:
    """The result for one cut of the tree of merged regions, which can be cut again."""
    result = _measured(picture, _repainted(picture, lit, tree.cut(merge), settings), settings)
    return replace(result, _recut=partial(_cut, picture, lit, tree, settings))


def _repainted(
    picture: Picture, lit: Picture, regions: Array | None, settings: Settings
) -> Segmentation:
    """Give each pixel of the evenly `lit` picture a class, and paint it with its class's mean."""
    if settings.model:
        from quantize.image.segmenting.classes import label_classes

        labels, unmatched = label_classes(lit, settings.model, regions)
        labels = merge_small_regions(labels, settings.min_size)
        centers, indices, palette = class_colors(picture, labels, settings.model.colors)
        result = repaint(picture, centers, indices, None, "model", palette)
        return replace(result, unmatched=unmatched)
    if picture.is_blank or not (settings.changes_labels or settings.space == "ab"):
        colors = PointSpace.of(picture, settings.space).colors
        return repaint(picture, *cluster_colors(picture, settings.k or 1, colors, settings.fitting))
    labels, run = _clustered(lit, regions, settings)
    labels = merge_small_regions(labels, settings.min_size)
    centers, indices = cluster_means(picture, labels, isinstance(settings.fitting["init"], str))
    reason = None if settings.k else "merged" if settings.merge else "superpixels"
    return repaint(picture, centers, indices, run, reason)


def _clustered(
    lit: Picture, regions: Array | None, settings: Settings
) -> tuple[Array, Clustering | None]:
    space, k = PointSpace.of(lit, settings.space), settings.k or 1
    if regions is not None and not settings.k:
        return regions, None
    if regions is not None:
        return cluster_regions(lit, regions, k, space, settings.position, settings.fitting)
    if settings.position or settings.smooth or not space.has_lightness:
        return cluster_pixels(lit, k, space, settings.smooth, settings.position, settings.fitting)
    centers, indices, run = cluster_colors(lit, k, space.colors, settings.fitting)
    return label_map_of(centers, indices.reshape(lit.frames.shape[:3])), run


def _measured(picture: Picture, result: Segmentation, settings: Settings) -> Segmentation:
    """With the background left out of the shares, and any objects numbered."""
    background = settings.background_numbers()
    size = PixelSize.parse(settings.pixel_size) if settings.pixel_size else None
    result = replace(result, background=background, pixel_size=size, model=settings.model)
    if not settings.objects:
        return result
    from quantize.image.segmenting.objects import border_class, find_objects

    classes = np.reshape(result.label_map(), result.frames.shape)
    left_out = background or {border_class(classes)}
    names = {n: name for n, name in enumerate(result.names, 1) if n not in left_out}
    return replace(result, objects=find_objects(picture, classes, names, size, settings.min_size))
