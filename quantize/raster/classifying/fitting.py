"""Fit classes to a sample of one scene, or of many tiles."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from quantize._typing import Array
from quantize.cluster.chunked import Totals
from quantize.cluster.lloyd import Rules
from quantize.cluster.methods.auto import LARGE_MIN_GAIN
from quantize.cluster.metrics.euclidean import Euclidean
from quantize.cluster.models.gaussians import Gaussians
from quantize.cluster.models.refining import refine_by_likelihood
from quantize.cluster.models.saved import SavedModel
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.points import member_means
from quantize.cluster.result import Model
from quantize.cluster.sample import refine_on_all
from quantize.cluster.selection.sweep import Sweep, best_of
from quantize.errors import InputError
from quantize.raster.classifying.field_data import FieldData
from quantize.raster.classifying.options import Fitting
from quantize.raster.classifying.supervised import name_clusters, train_on, trained_prior
from quantize.raster.classifying.validation import Validation
from quantize.raster.geometry.grid import Window
from quantize.raster.maps.colors import natural_colors
from quantize.raster.maps.legend import class_colors
from quantize.raster.maps.quicklook import shown_bands
from quantize.raster.pixels.features import Features, fit_features
from quantize.raster.pixels.gaps import Series
from quantize.raster.pixels.sampling import Drawn, Sample, pick
from quantize.raster.pixels.usable import sample_scenes
from quantize.raster.scenes.bands import describe_names
from quantize.raster.scenes.matching import model_bands
from quantize.raster.scenes.scene import Scene
from quantize.running.parallel import ordered_map
from quantize.spatial.prior import SpatialPrior
from quantize.support.choices import (
    StartName,
)
from quantize.support.limits import DEFAULT_SEED
from quantize.support.phrases import phrase

# With --fit all, a scene of up to this many values is held; a larger one is read for each pass.
HELD_VALUES = 12_000_000
# Tuned on the labelled scenes of docs/classifying.md.
REFINED_PRIOR = SpatialPrior(radius=2, strength=4)
# k-means cuts a broad class in two sooner than it finds a small one. So refining starts from twice
# the clusters, but at most this many more.
MOST_SPARE_CLUSTERS = 6


class Fitted(NamedTuple):
    model: SavedModel
    sweep: Sweep | None = None  # if there were several k
    validation: Validation | None = None  # if there was field data


def fit_model(
    scenes: Sequence[Scene], fitting: Fitting, notes: list[str], *, keep_bands: bool
) -> Fitted:
    """Sample the scenes, and find classes in the sample or learn them from field data."""
    train = fitting.train
    field_data = None if train is None else FieldData.read(train, fitting.field, notes)
    sample = sample_scenes(scenes, notes, keep_bands=keep_bands)
    pca = fitting.components(len(sample.scene.bands))
    features = fit_features(sample, notes, scale=fitting.scale, pca=pca, smooth=fitting.smooth)
    if field_data is None:
        return _clustered(sample, features, fitting, notes)
    examples = field_data.examples([each.scene for each in sample.samplers], features, notes)
    if fitting.ks:
        model, sweep, _ = _clustered(sample, features, fitting, notes)
        names, validation = name_clusters(model, examples)
        labels = (model.gaussians or model.model).label(features.of(sample).rows)
    else:
        gaussians, validation = train_on(examples, fitting.options.get("seed", DEFAULT_SEED))
        labels = gaussians.label(features.of(sample).rows)
        model = _saved(sample, features, gaussians, labels, _prior(fitting, features))
        model, names, sweep = replace(model, class_values=examples.values), examples.names, None
    notes += validation.describe()
    means = member_means(sample.values, None, labels, model.classes)
    colors = natural_colors(sample.scene, means, names) or model.colors
    return Fitted(replace(model, class_names=names, colors=colors), sweep, validation)


def _clustered(sample: Sample, features: Features, fitting: Fitting, notes: list[str]) -> Fitted:
    drawn = features.of(sample)
    cluster = partial(_kmeans, drawn.rows, sample, features, fitting)
    classes: Model | Gaussians
    if fitting.refine == "none":
        classes, sweep = cluster(fitting.ks, notes)
        labels, k = classes.label(drawn.rows, np.float32), len(classes.centers)
    else:
        start, k, sweep = _clusters_to_refine(cluster, fitting, notes)
        classes = _refined(start, drawn, k)
        labels, k = classes.label(drawn.rows), classes.classes
    if fitting.init is None or isinstance(fitting.init, str):
        # Classes run from dark to bright, whatever the metric or projection.
        means = member_means(sample.scaled(features.scaling), None, labels, k)
        order = means.sum(axis=1).argsort(kind="stable")
        classes, labels = _in_order(classes, order), order.argsort()[labels]
    return Fitted(_saved(sample, features, classes, labels, _prior(fitting, features)), sweep)


def _clusters_to_refine(
    cluster: Callable[..., tuple[Model, Sweep | None]], fitting: Fitting, notes: list[str]
) -> tuple[Model, int, Sweep | None]:
    """A start, how many classes to make of it, and the scores if there are several k."""
    k, sweep = fitting.ks[0], None
    if len(fitting.ks) > 1 or fitting.names_its_kmeans:
        start, sweep = cluster(fitting.ks, notes)
        k = len(start.centers)
        if fitting.names_its_kmeans:
            return start, k, sweep
    start, _ = cluster([k + min(k, MOST_SPARE_CLUSTERS)], [], algorithm="fast")
    if len(start.centers) < k:
        notes.append(_describe_few_values(len(start.centers)))
    return start, k, sweep


def _refined(start: Model, drawn: Drawn, k: int) -> Gaussians:
    """The patches may miss a rare cluster, so each also gets one that is made of its pixels."""
    labels, size = start.label(drawn.rows, np.float32), drawn.patches.shape[1]
    members = (np.flatnonzero(labels == label) for label in np.unique(labels))
    own = [drawn.rows[each[np.arange(size) * len(each) // size]] for each in members]
    patches = np.concatenate([drawn.patches, own])
    clusters = start.label(patches.reshape(-1, patches.shape[2]), np.float32)
    numbers = np.cumsum(np.bincount(clusters) > 0) - 1
    return refine_by_likelihood(
        patches, numbers[clusters].reshape(-1, size), k, REFINED_PRIOR.strength
    )


def _in_order(classes: Model | Gaussians, order: Array) -> Model | Gaussians:
    if isinstance(classes, Model):
        return replace(classes, centers=classes.centers[order])
    parts = classes.means[order], classes.covariances[order], classes.priors[order]
    return Gaussians(*parts, classes.owners)


def _prior(fitting: Fitting, features: Features) -> dict[str, Any]:
    if fitting.refine != "spatial":
        return {}
    return asdict(REFINED_PRIOR if fitting.ks else trained_prior(features.count))


def _saved(
    sample: Sample,
    features: Features,
    classes: Model | Gaussians,
    labels: Array,
    prior: dict[str, Any],
) -> SavedModel:
    """`labels` are the classes of the sample's pixels, whose looks give the colours."""
    scene, gaussians = sample.scene, None
    if isinstance(classes, Gaussians):
        gaussians, classes = classes, Model(Euclidean(), classes.means, features.count)
    k = gaussians.classes if gaussians else len(classes.centers)
    shown = sample.scaled(features.scaling)[:, shown_bands(scene)]
    natural = natural_colors(scene, member_means(sample.values, None, labels, k))
    return SavedModel(
        "scene",
        scene.names,
        features.scaling,
        classes,
        features.projection,
        features.smoothing,
        natural or _colors(shown, member_means(shown, None, labels, k)),
        gaussians,
        bands=model_bands(scene),
        prior=prior,
        relations=scene.relations if isinstance(scene, Series) else None,
    )


def _kmeans(
    points: Array,
    sample: Sample,
    features: Features,
    fitting: Fitting,
    ks: Sequence[int],
    notes: list[str],
    **chosen: Any,
) -> tuple[Model, Sweep | None]:
    settings: dict[str, Any] = {**fitting.options, **_start(fitting.init, features)}
    if fitting.fit == "all":
        return _fit_every_pixel(points, sample, features, ks, settings | chosen, notes)
    is_exact = settings.keys() & {"init", "algorithm", "tol"}
    stopping = {} if is_exact else {"min_gain": LARGE_MIN_GAIN}  # A sample is no more exact.
    return _fit(points, ks, stopping | settings | chosen, notes)


def _start(init: StartName | ArrayLike | None, features: Features) -> dict[str, Any]:
    """The `init` of `kmeans`. Centres are given in the bands' own units."""
    if init is None or isinstance(init, str):
        return {} if init is None else {"init": init}
    centers = features.scaling.starting_centers(init, describe_names(features.scene.bands))
    return {"init": centers if features.projection is None else centers @ features.projection}


def _colors(pixels: Array, means: Array) -> tuple[str, ...]:
    """Colours like those of the classes in a picture stretched over four deviations."""
    deviations = Scaling.fitted("standard", pixels, ()).apply(means)
    return class_colors((0.4 + deviations / 4).clip(0, 1))


def _fit(
    points: Array, ks: Sequence[int], settings: dict[str, Any], notes: list[str]
) -> tuple[Model, Sweep | None]:
    clustering, sweep = best_of(points, ks, **settings)
    if clustering.stop_reason == "few_points":
        notes.append(_describe_few_values(len(clustering.centers)))
    return clustering.model, sweep


def _describe_few_values(count: int) -> str:
    return phrase(
        "The pixels have only {count} distinct values, so there are that many classes.", count=count
    )


def _fit_every_pixel(
    points: Array,
    sample: Sample,
    features: Features,
    ks: Sequence[int],
    settings: dict[str, Any],
    notes: list[str],
) -> tuple[Model, Sweep | None]:
    grids = [sampler.scene.grid for sampler in sample.samplers]
    if sum(grid.height * grid.width for grid in grids) * points.shape[1] <= HELD_VALUES:
        return _fit(features.of_every_pixel(sample), ks, settings, notes)
    model, sweep = _fit(points, ks, settings, notes)
    if not model.metric.has_means:
        raise InputError(
            "medians of every pixel would not fit in memory; fit this scene on a sample"
        )
    limits = {name: settings[name] for name in ("max_iter", "tol", "min_gain") if name in settings}
    run = refine_on_all(model, partial(_over_windows, sample, features), Rules(**limits))
    return replace(model, centers=run.centers), sweep


def _over_windows(
    sample: Sample, features: Features, work: Callable[[Array], Totals]
) -> Iterator[Totals]:
    for sampler in sample.samplers:
        with closing(sampler.scene) as scene:
            on_window = partial(_on_window, replace(features, scene=scene), work)
            yield from ordered_map(on_window, scene.windows(), portable=True)


def _on_window(features: Features, work: Callable[[Array], Totals], window: Window) -> Totals:
    return work(pick(features.scene, features, features.halo, 1, np.inf, window).rows)
