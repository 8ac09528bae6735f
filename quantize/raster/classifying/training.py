"""Fit a model to one scene, or to many tiles."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.axes import principal_axes
from quantize.cluster.chunked import ChunkedPoints, Totals
from quantize.cluster.lloyd import Rules, lloyd
from quantize.cluster.methods.auto import LARGE_MIN_GAIN
from quantize.cluster.models.saved import SMOOTHING_KEYS, SavedModel
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.points import member_means
from quantize.cluster.result import Model
from quantize.cluster.selection.sweep import Sweep, best_of
from quantize.errors import InputError, OptionError
from quantize.raster.classifying.method import Method
from quantize.raster.geometry.grid import Window
from quantize.raster.maps.legend import class_colors
from quantize.raster.maps.quicklook import shown_bands
from quantize.raster.pixels.features import Features
from quantize.raster.pixels.sampling import FIXED_SIDE, Sampler, nothing_left, pick
from quantize.raster.scenes.bands import describe_names
from quantize.raster.scenes.block import Piece
from quantize.raster.scenes.scene import Scene
from quantize.running.parallel import ordered_map
from quantize.spatial.smoothing import edge_between
from quantize.support.phrases import phrase

# With --fit all, a scene of up to this many values is held; a larger one is read for each pass.
HELD_VALUES, STREAMED_MIN_GAIN = 12_000_000, 1e-4
# Before smoothing, values beyond this many deviations are drawn in, so that one bright roof does
# not outweigh the field around it.
KNEE = 0.9
FeaturePlanes = Callable[[Features, Piece], Array]


def train(
    scenes: Sequence[Scene], method: Method, notes: list[str], keep_constant: bool
) -> tuple[SavedModel, Sweep | None]:
    """A model of the bands that vary, and the scores if there are several k."""
    samplers, values = _samples(scenes)
    names = scenes[0].names
    varies = values.min(axis=0) < values.max(axis=0)
    if varies.any() and not varies.all() and not keep_constant:
        constant, varying = (np.compress(which, names).tolist() for which in (~varies, varies))
        notes.append(phrase("Left out as constant: {bands}.", bands=describe_names(constant)))
        return train([scene.with_bands(varying) for scene in scenes], method, notes, True)

    scaling = Scaling.fitted(method.scale, values, names)
    scaled = scaling.apply(values)
    features = Features(samplers[0].scene, scaling, _projection(scaled, method.pca, notes))
    if method.smooth:
        features = _with_smoothing(features, samplers, method)
        rows = _gather(samplers, features, Features.__call__, features.halo)
    else:
        rows = features.projected(scaled.T.astype(np.float32, order="C")).T
    model, scores = _fit(rows, samplers, features, method, notes)

    labels, k = model.label(rows, np.float32), len(model.centers)
    means = member_means(scaled, None, labels, k)
    if isinstance(method.options.get("init", "auto"), str):
        # Classes run from dark to bright, whatever the metric or projection.
        order = means.sum(axis=1).argsort(kind="stable")
        model, means = replace(model, centers=model.centers[order]), means[order]
    shown = shown_bands(scenes[0])
    deviations = Scaling.fitted("standard", scaled[:, shown], ()).apply(means[:, shown])
    colors = class_colors((0.4 + deviations / 4).clip(0, 1))
    smoothing = {name: getattr(features, name) for name in SMOOTHING_KEYS} if method.smooth else {}
    saved = SavedModel("scene", names, scaling, model, features.projection, smoothing, colors)
    return saved, scores


def _samples(scenes: Sequence[Scene]) -> tuple[list[Sampler], Array]:
    """A sampler for each scene that has data, and all their pixels in the bands' own units."""
    pixels = np.array([scene.grid.height * scene.grid.width for scene in scenes])
    shares = zip(scenes, pixels / pixels.sum(), strict=True)
    sampled = list(ordered_map(_sample, shares, portable=len(scenes) > 1))
    values = np.concatenate([sampler.scene.measurements(rows) for sampler, rows in sampled])
    if not len(values):
        raise nothing_left(scenes[0])
    return [sampler for sampler, rows in sampled if len(rows)], values


def _with_smoothing(features: Features, samplers: list[Sampler], method: Method) -> Features:
    features = replace(features, knee=KNEE if method.scale == "standard" else 0)
    pixels, neighbors = np.hsplit(_gather(samplers, features, Features.with_neighbors, 1), 2)
    return replace(features, sigma=method.smooth, edge=edge_between(pixels, neighbors))


def _sample(scene_and_share: tuple[Scene, float]) -> tuple[Sampler, Array]:
    scene, share = scene_and_share
    try:
        with closing(scene):
            return Sampler.of(scene, share)
    except InputError:
        if share == 1:
            raise
        # One damaged tile among many is reported when it is mapped.
        return Sampler(scene, [], 1), np.empty((0, len(scene.bands)))


def _gather(samplers: list[Sampler], features: Features, planes: FeaturePlanes, halo: int) -> Array:
    work = partial(_rows_of, features, planes, halo)
    return np.concatenate(list(ordered_map(work, samplers, portable=len(samplers) > 1)))


def _rows_of(features: Features, planes: FeaturePlanes, halo: int, sampler: Sampler) -> Array:
    with closing(sampler.scene):
        return sampler.rows(partial(planes, replace(features, scene=sampler.scene)), halo)


def _projection(scaled: Array, components: int | None, notes: list[str]) -> Array | None:
    if components is None:
        return None
    if components > scaled.shape[1]:
        raise OptionError(f"{scaled.shape[1]} bands have no {components} principal components")
    spreads, axes = principal_axes(np.atleast_2d(np.cov(scaled.T, ddof=0)))
    kept = np.square(spreads[:components]).sum() / np.square(spreads).sum()
    notes.append(
        phrase(
            "{count} principal components hold {share:.1%} of the variance.",
            count=min(components, len(spreads)),
            share=kept,
        )
    )
    return np.ascontiguousarray(axes[:, :components])


def _fit(
    rows: Array, samplers: list[Sampler], features: Features, method: Method, notes: list[str]
) -> tuple[Model, Sweep | None]:
    options = dict(method.options)
    if not isinstance(options.get("init", ""), str):
        bands = describe_names(features.scene.bands)
        start = features.scaling.starting_centers(options["init"], bands)
        options["init"] = start if features.projection is None else start @ features.projection
    every = [replace(s, windows=s.scene.windows(FIXED_SIDE), stride=1) for s in samplers]
    size = sum(s.scene.grid.height * s.scene.grid.width for s in samplers) * rows.shape[1]
    is_streamed = method.fit == "all" and size > HELD_VALUES
    if method.fit == "all" and not is_streamed:
        rows = _gather(every, features, Features.__call__, features.halo)
    is_exact = method.fit == "all" or options.keys() & {"init", "algorithm", "tol"}
    stopping = {} if is_exact else {"min_gain": LARGE_MIN_GAIN}  # A sample is no more exact.
    result, scores = best_of(rows, method.ks, **stopping | options)
    if result.stop_reason == "few_points":
        notes.append(
            phrase(
                "The pixels have only {count} distinct values, so there are that many classes.",
                count=len(result.centers),
            )
        )
    model = _refined(result.model, every, features, options) if is_streamed else result.model
    return model, scores


def _refined(
    model: Model, samplers: list[Sampler], features: Features, options: dict[str, Any]
) -> Model:
    """After more passes, over every pixel."""
    if not model.metric.has_means:
        raise InputError(
            "medians of every pixel would not fit in memory; fit this scene on a sample"
        )
    limits = {name: options[name] for name in ("max_iter", "tol", "min_gain") if name in options}
    if "tol" not in limits:
        limits.setdefault("min_gain", STREAMED_MIN_GAIN)
    points = ChunkedPoints(partial(_over_windows, samplers, features), model.metric)
    run = lloyd(points, model.centers, Rules(**limits, update=model.metric.update))
    return replace(model, centers=run.centers)


def _over_windows(
    samplers: list[Sampler], features: Features, work: Callable[[Array], Totals]
) -> Iterator[Totals]:
    for sampler in samplers:
        with closing(sampler.scene):
            own = replace(features, scene=sampler.scene)
            yield from ordered_map(
                partial(_on_window, own, work), sampler.scene.windows(), portable=True
            )


def _on_window(features: Features, work: Callable[[Array], Totals], window: Window) -> Totals:
    return work(pick(features.scene, features, features.halo, 1, window))
