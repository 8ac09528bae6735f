"""Classes that mean the same in every picture: fitted to many, learnt from examples, or saved."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.fit import kmeans
from quantize.cluster.metrics.euclidean import Euclidean
from quantize.cluster.models.saved import PictureSettings, SavedModel
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.models.training import MOST_POINTS, train_classes
from quantize.cluster.points import member_means
from quantize.cluster.result import Model
from quantize.errors import InputError, QuantizeError
from quantize.image.color.names import hex_color
from quantize.image.io.read import ImageLike
from quantize.image.palettes.fit import dark_to_light_order
from quantize.image.picture import Picture
from quantize.image.segmenting.lighting import flattened
from quantize.image.segmenting.spatial_clusters import SAMPLED_PIXELS, PixelPoints, PointSpace
from quantize.image.segmenting.stacks import read_stack, visible_voxels
from quantize.running.parallel import ordered_map

# For each class's name, a picture of nothing else, or a list of such pictures.
Examples = Mapping[str, ImageLike | Sequence[ImageLike]]

COORDINATES = {"rgb": "RGB", "lab": "Lab", "oklab": "Lab", "ab": "ab"}
# All pictures have the same say in shared classes: their part of this many pixels, within limits.
SHARED_PIXELS, FEWEST_EACH = 1_000_000, 200
# Of the way from black to white. Examples may be flat swatches, which no photo is.
EXAMPLE_NOISE = 0.005
# A pixel resembles no example if it is less likely than one so far out in the widest Gaussian.
UNMATCHED_DEVIATIONS = 4


@dataclass(frozen=True, eq=False)
class _Sample:
    points: Array
    shown: Array  # the same pixels as RGB bytes
    space: PointSpace
    white: int | None  # if the picture is deep and does not state it


def fit_shared(
    images: Sequence[ImageLike],
    k: int,
    settings: PictureSettings,
    options: dict[str, Any],
    max_pixels: int,
    skip_faulty: bool = False,
) -> SavedModel | None:
    """k-means on a sample of every picture; None if none of them has a pixel to give."""
    count = min(max(SHARED_PIXELS // max(1, len(images)), FEWEST_EACH), SAMPLED_PIXELS)
    found, settings = _samples(images, settings, count, max_pixels, skip_faulty)
    if not (samples := [each for each in found if each]):
        return None
    points = np.concatenate([each.points for each in samples])
    weights = np.concatenate([np.full(len(s.points), count / len(s.points)) for s in samples])
    run = kmeans(points, k, weights, **samples[0].space.with_start(options | {"record": False}, 3))
    colors = _mean_colors(samples, run.labels, len(run.centers))
    order = dark_to_light_order(colors) if isinstance(options["init"], str) else slice(None)
    return _saved(replace(run.model, centers=run.model.centers[order]), colors[order], settings)


def fit_examples(
    examples: Examples, settings: PictureSettings, seed: int, max_pixels: int
) -> SavedModel:
    """Each class gets the few Gaussians that its examples need. Those are taken as they are."""
    listed = [
        (label, name, image)
        for label, (name, images) in enumerate(examples.items())
        for image in (images if isinstance(images, list | tuple) else [images])
    ]
    pictures = [_read_example(name, image, max_pixels) for _, name, image in listed]
    found, plain = _samples(pictures, PictureSettings(settings.space), MOST_POINTS, max_pixels)
    samples = [each for each in found if each]
    labels = np.repeat([label for label, _, _ in listed], [len(each.points) for each in samples])
    points = np.concatenate([each.points for each in samples])
    noise = EXAMPLE_NOISE * 2 * samples[0].space.colors.half_range
    gaussians = train_classes(points, labels, noise=noise, seed=seed)
    model = Model(Euclidean(), gaussians.means, points.shape[1])
    colors = _mean_colors(samples, labels, len(examples))
    saved = _saved(model, colors, replace(settings, white=plain.white))
    return replace(saved, gaussians=gaussians, class_names=tuple(examples))


def comparable(picture: Picture, white: int | None) -> Picture:
    """The picture on the scale of a model: in sRGB, or with its white."""
    if not picture.depth:
        return picture.in_srgb()
    if picture.depth.is_stated or white in (None, picture.depth.white):
        return picture
    assert white
    levels = np.linspace(0, 255, white + 1, dtype=np.float32)
    depth = replace(picture.depth, samples=picture.samples.clip(max=white), levels=levels)
    return Picture.from_depth(depth, picture.display, picture.file_format)


def label_classes(
    picture: Picture, saved: SavedModel, regions: Array | None
) -> tuple[Array, float | None]:
    """Each pixel's class from 1; with `regions`, the commonest class of its region.

    For classes from examples, also the share of the pixels that resemble none of them.
    """
    assert saved.picture

    def label(points: Array, _: slice) -> Array:
        if saved.gaussians:
            return saved.gaussians.label(points)
        return saved.model.label(points.astype(np.float32, copy=False))

    points = _pixel_points(picture, saved.picture, SAMPLED_PIXELS)[0]
    labels, unmatched = points.labels(label), None
    if saved.gaussians and len(points.places):
        faintest = saved.gaussians.densities.peaks.min() - UNMATCHED_DEVIATIONS**2 / 2
        unmatched = float((saved.gaussians.scores(points.sample()).max(axis=0) < faintest).mean())
    if regions is None:
        return labels, unmatched
    votes = np.zeros((int(regions.max()) + 1, saved.classes + 1), np.uint32)
    np.add.at(votes, (regions, labels), 1)
    return votes.argmax(axis=1).astype(np.uint16)[regions], unmatched


def _pixel_points(
    picture: Picture, settings: PictureSettings, count: int
) -> tuple[PixelPoints, PointSpace]:
    """Alpha only says which pixels count, so that pictures with and without it compare."""
    space, visible = PointSpace.of(picture, settings.space), visible_voxels(picture.samples)
    colors = np.ascontiguousarray(picture.samples[..., :3])
    return PixelPoints(colors, visible, space, settings.smooth, count), space


def _samples(
    images: Sequence[ImageLike],
    settings: PictureSettings,
    count: int,
    max_pixels: int,
    skip_faulty: bool = False,
) -> tuple[list[_Sample | None], PictureSettings]:
    """A sample of each picture, and the settings with the white that all were scaled by."""

    def sampled(chosen: Iterable[ImageLike]) -> Iterable[_Sample | None]:
        draw = partial(_sample, settings, count, max_pixels, skip_faulty)
        return ordered_map(draw, chosen, portable=skip_faulty, if_fatal=lambda *_: None)

    samples = list(sampled(images))
    # A dim picture of 12 bits looks like one of 10, so it is read again with the others' white.
    whites = [each.white if each else None for each in samples]
    settings = replace(settings, white=max(filter(None, whites), default=None))
    dim = [at for at, white in enumerate(whites) if white and white != settings.white]
    for at, sample in zip(dim, sampled(images[at] for at in dim), strict=True):
        samples[at] = sample
    return samples, settings


def _sample(
    settings: PictureSettings, count: int, max_pixels: int, skip_faulty: bool, image: ImageLike
) -> _Sample | None:
    try:
        picture = comparable(read_stack(image, max_pixels), settings.white)
    except QuantizeError:
        if skip_faulty:  # The file is reported when its turn comes to be segmented.
            return None
        raise
    if picture.is_blank:
        return None
    points, space = _pixel_points(
        flattened(picture) if settings.flatten else picture, settings, count
    )
    white = picture.depth.white if picture.depth and not picture.depth.is_stated else None
    return _Sample(points.sample(), picture.pixels[points.places, :3], space, white)


def _read_example(name: str, image: Any, max_pixels: int) -> Picture:
    where = f" ({image})" if isinstance(image, str | os.PathLike) else ""
    try:
        picture = read_stack(image, max_pixels)
    except InputError as error:
        raise InputError(f"the example of {name}{where}: {error}") from error
    if picture.is_blank:
        raise InputError(f"the example of {name}{where} is wholly transparent")
    return picture


def _mean_colors(samples: list[_Sample], labels: Array, count: int) -> Array:
    shown = np.concatenate([each.shown for each in samples])
    return np.rint(member_means(shown, None, labels, count)).astype(np.uint8)


def _saved(model: Model, colors: Array, settings: PictureSettings) -> SavedModel:
    names = tuple(COORDINATES[settings.space])
    unscaled = Scaling("none", np.zeros(len(names)), np.ones(len(names)))
    codes = tuple(map(hex_color, colors))
    return SavedModel("picture", names, unscaled, model, colors=codes, picture=settings)
