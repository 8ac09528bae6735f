"""`segment`: cluster a picture's pixels, and repaint each with its cluster's centre."""

from collections.abc import Iterator
from typing import Unpack

from quantize.cluster.options import KMeansOptions
from quantize.image.color.names import ColorsLike
from quantize.image.io.read import ImageLike, read_picture
from quantize.image.segmenting.color_clusters import cluster_colors, cluster_means
from quantize.image.segmenting.options import check_segment_options, kmeans_options
from quantize.image.segmenting.regions import label_map_of, merge_small_regions
from quantize.image.segmenting.result import Segmentation, repaint, require_still
from quantize.image.segmenting.spatial_clusters import cluster_pixels, cluster_superpixels
from quantize.running.parallel import using_jobs
from quantize.support.choices import SpaceName, StartName
from quantize.support.limits import MAX_PIXELS


def segment(
    image: ImageLike,
    k: int | None = None,
    *,
    space: SpaceName = "rgb",
    init: StartName | ColorsLike = "auto",
    position: float = 0,
    smooth: float = 0,
    min_size: int = 0,
    superpixels: int | None = None,
    max_pixels: int = MAX_PIXELS,
    jobs: int | None = None,
    **options: Unpack[KMeansOptions],
) -> Segmentation:
    """Repaint each pixel with the nearest of `k` colours found by k-means.

    Parameters
    ----------
    image : path, bytes, Pillow image or array
        Grey, RGB or RGBA. Samples of more than 8 bits are clustered at their own depth.
    k : int, optional
        The number of clusters. It may be left out only with `superpixels`.
    space : {"rgb", "lab", "oklab"}
        Where colours are compared.
    init : {"auto", "k-means++", "random", "first"} or k colours
        "auto" fits a histogram of sampled pixels. Any other start runs Lloyd's passes [1]_ on every
        pixel. Colours are given as they are shown, in 0..255, and keep their order.
    position : float
        The weight of x and y. At 1, crossing the picture counts as much as black against white.
    smooth : float
        Cluster colours that are smoothed over this many pixels (a sigma), keeping edges.
    min_size : int
        Merge each region of fewer pixels into the neighbour that it borders most.
    superpixels : int, optional
        Find about this many SLIC superpixels [2]_. With `k`, they are clustered.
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
    check_segment_options(
        k, space=space, init=init, position=position, smooth=smooth, min_size=min_size,
        superpixels=superpixels, **options,
    )  # fmt: skip
    fitting = kmeans_options(k, init, options)
    with using_jobs(jobs):
        picture = read_picture(image, max_pixels)
        colors = picture.color_space(space)
        if picture.is_blank or not (superpixels or position or smooth or min_size > 1):
            return repaint(picture, *cluster_colors(picture, k or 1, colors, fitting))
        require_still(picture.frames)
        if superpixels:
            labels, run = cluster_superpixels(picture, k, colors, superpixels, position, fitting)
        elif position or smooth:
            labels, run = cluster_pixels(picture, k or 1, colors, smooth, position, fitting)
        else:
            centers, indices, run = cluster_colors(picture, k or 1, colors, fitting)
            labels = label_map_of(centers, indices.reshape(picture.frames.shape[1:3]))
        labels = merge_small_regions(labels, min_size)
        centers, indices = cluster_means(picture, labels, sort=isinstance(fitting["init"], str))
        return repaint(picture, centers, indices, run, "superpixels" if k is None else None)
