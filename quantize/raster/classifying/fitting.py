"""Fit classes to a sample of one scene, or of many tiles."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from quantize._typing import Array
from quantize.cluster.chunked import Totals
from quantize.cluster.fit import check_options
from quantize.cluster.lloyd import Rules
from quantize.cluster.methods.auto import LARGE_MIN_GAIN
from quantize.cluster.metrics.registry import metric_kind
from quantize.cluster.models.saved import SavedModel, refuse_fitting
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.options import KMeansOptions
from quantize.cluster.points import member_means
from quantize.cluster.result import Model
from quantize.cluster.sample import refine_on_all
from quantize.cluster.selection.sweep import Sweep, best_of
from quantize.errors import InputError, OptionError, require_choice, require_number, require_whole
from quantize.raster.geometry.grid import Window
from quantize.raster.maps.colors import natural_colors
from quantize.raster.maps.legend import class_colors
from quantize.raster.maps.quicklook import shown_bands
from quantize.raster.pixels.features import Features
from quantize.raster.pixels.sampling import Sample, pick
from quantize.raster.scenes.bands import describe_names
from quantize.raster.scenes.matching import model_bands
from quantize.running.parallel import ordered_map
from quantize.support.choices import (
    DEFAULT_SCENE_SCALE,
    FITTED_PIXELS,
    SCALINGS,
    FittedPixels,
    ScaleName,
    StartName,
)
from quantize.support.files import PathLike
from quantize.support.inputs import protect
from quantize.support.limits import MAX_CLASSES, MAX_SIGMA
from quantize.support.phrases import phrase

# With --fit all, a scene of up to this many values is held; a larger one is read for each pass.
HELD_VALUES = 12_000_000


def load_model(model: PathLike | SavedModel, **fitting_options: object) -> SavedModel:
    """A saved model of a scene. Raises if any option for fitting one is given beside it."""
    refuse_fitting(**fitting_options)
    protect(model)
    return SavedModel.load(model, "scene")


def check_fitting(
    k: int | Sequence[int] | None,
    scale: ScaleName | None,
    pca: int | None,
    smooth: float | None,
    fit: FittedPixels | None,
    options: KMeansOptions,
) -> tuple[list[int], ScaleName]:
    """Check the options before any work. Return each k, and the scaling that suits the metric."""
    if k is None:
        raise OptionError("give the number of classes, k, or a saved model")
    ks = [require_whole("k", each, 1, MAX_CLASSES) for each in np.ravel(k).tolist()]
    metric = metric_kind(check_options(**options))
    if metric.is_categorical:
        raise OptionError("bands are quantities, not categories, so they have no modes")
    if metric.is_angle and (scale not in (None, "none") or pca):
        raise OptionError("the spectral angle needs unscaled bands; scaling or PCA would undo it")
    if pca is not None:
        require_whole("pca", pca, 1)
    if fit is not None:
        require_choice("fit", fit, FITTED_PIXELS)
    require_number("smooth", smooth or 0, 0, MAX_SIGMA)
    scale = scale or ("none" if metric.is_angle else DEFAULT_SCENE_SCALE)
    require_choice("scale", scale, SCALINGS)
    return ks, scale


def fit_classes(
    sample: Sample,
    features: Features,
    ks: Sequence[int],
    notes: list[str],
    *,
    fit: FittedPixels | None,
    init: StartName | ArrayLike | None,
    options: KMeansOptions,
) -> tuple[SavedModel, Sweep | None]:
    """Cluster the sample's features. Return the model, and the scores if there are several k."""
    points = features.of(sample)
    settings: dict[str, Any] = {**options, **_start(init, features)}
    if fit == "all":
        model, sweep = _fit_every_pixel(points, sample, features, ks, settings, notes)
    else:
        is_exact = settings.keys() & {"init", "algorithm", "tol"}
        stopping = {} if is_exact else {"min_gain": LARGE_MIN_GAIN}  # A sample is no more exact.
        model, sweep = _fit(points, ks, stopping | settings, notes)
    scaled = sample.scaled(features.scaling)
    means = member_means(scaled, None, model.label(points, np.float32), len(model.centers))
    if init is None or isinstance(init, str):
        # Classes run from dark to bright, whatever the metric or projection.
        order = means.sum(axis=1).argsort(kind="stable")
        model, means = replace(model, centers=model.centers[order]), means[order]
    shown = shown_bands(sample.scene)
    spectra = member_means(sample.values, None, model.label(points, np.float32), len(means))
    colors = natural_colors(sample.scene, spectra) or _colors(scaled[:, shown], means[:, shown])
    steps = features.scaling, model, features.projection, features.smoothing
    return SavedModel(
        "scene", sample.scene.names, *steps, colors, bands=model_bands(sample.scene)
    ), sweep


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
        notes.append(
            phrase(
                "The pixels have only {count} distinct values, so there are that many classes.",
                count=len(clustering.centers),
            )
        )
    return clustering.model, sweep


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
    return work(pick(features.scene, features, features.halo, 1, window))
