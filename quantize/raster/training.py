"""Fit a model to one scene, or to many tiles."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from quantize.cluster.choose_k import Sweep, sweep
from quantize.cluster.chunked import ChunkedPoints, Totals
from quantize.cluster.fit import check_options, kmeans, member_means
from quantize.cluster.lloyd import Rules, lloyd
from quantize.cluster.metrics import principal_axes
from quantize.cluster.result import Model
from quantize.cluster.saved import SMOOTHING_KEYS, SavedModel
from quantize.cluster.scaling import Scaling
from quantize.cluster.validate import checked_points
from quantize.errors import InputError, OptionError, require_choice, require_number, require_whole
from quantize.kernels.native import Array
from quantize.limits import MAX_CLASSES, MAX_SIGMA
from quantize.parallel import ordered_map
from quantize.raster.bands import describe_names
from quantize.raster.census import shown_bands
from quantize.raster.features import Features
from quantize.raster.grid import Window
from quantize.raster.legend import class_colors
from quantize.raster.sampling import FIXED_SIDE, Sampler, pick, require_pixels
from quantize.raster.scene import Piece, Scene
from quantize.spatial.smoothing import edge_between

# With --fit all, a scene of up to this many values is held; a larger one is read for each pass.
HELD_VALUES, STREAMED_MIN_GAIN = 12_000_000, 1e-4
# Before smoothing, values beyond this many deviations are drawn in, so that one bright roof does
# not outweigh the field around it.
KNEE = 0.9
FeaturePlanes = Callable[[Features, Piece], Array]


@dataclass(frozen=True)
class Method:
    """The checked options that decide the model. `options` go to `kmeans`."""

    ks: tuple[int, ...]
    scale: str
    pca: int | None
    smooth: float
    fit: str
    options: dict[str, Any]

    @classmethod
    def of(
        cls,
        k: int | Sequence[int] | None,
        scale: str | None = None,
        pca: int | None = None,
        smooth: float | None = None,
        fit: str | None = None,
        **options: Any,
    ) -> "Method":
        if k is None:
            raise OptionError("give the number of classes, k, or a saved model")
        ks = tuple(require_whole("k", each, 1, MAX_CLASSES) for each in np.ravel(k).tolist())
        if options.get("metric") in ("sam", "angle"):
            options["metric"] = "cosine"
        metric = check_options(**options)
        if metric == "hamming":
            raise OptionError("bands are quantities, not categories, so they have no modes")
        is_angle = metric in ("cosine", "correlation")
        if is_angle and (scale not in (None, "none") or pca):
            raise OptionError(
                "the spectral angle needs unscaled bands; scaling or PCA would undo it"
            )
        return cls(
            ks=ks,
            scale=scale or ("none" if is_angle else "standard"),
            pca=None if pca is None else require_whole("pca", pca, 1),
            smooth=require_number("smooth", smooth or 0, 0, MAX_SIGMA),
            fit=require_choice("fit", fit or "sample", ["sample", "all"]),
            options=options,
        )


def train(
    scenes: Sequence[Scene], method: Method, notes: list[str], keep_constant: bool
) -> tuple[SavedModel, Sweep | None]:
    """A model of the bands that vary, and the scores if there are several k."""
    pixels = [scene.grid.height * scene.grid.width for scene in scenes]
    sampled = list(
        ordered_map(
            _sample, zip(scenes, np.divide(pixels, sum(pixels)), strict=True), len(scenes) > 1
        )
    )
    values = np.concatenate([sampler.scene.measurements(rows) for sampler, rows in sampled])
    require_pixels(values)
    samplers = [sampler for sampler, rows in sampled if len(rows)]
    names = scenes[0].names
    varies = values.min(axis=0) < values.max(axis=0)
    if varies.any() and not varies.all() and not keep_constant:
        notes.append(
            f"Left out as constant: {describe_names(np.compress(~varies, names).tolist())}."
        )
        names = tuple(np.compress(varies, names).tolist())
        return train([scene.with_bands(names) for scene in scenes], method, notes, True)

    scaling = Scaling.fitted(method.scale, values, names)
    rows = scaled = scaling.apply(values)
    features = Features(samplers[0].scene, scaling, _projection(scaled, method.pca, notes))
    if features.projection is not None:
        rows = np.einsum("ij,jk->ik", scaled, features.projection)
    if method.smooth:
        features = replace(features, knee=KNEE if method.scale == "standard" else 0)
        edge = edge_between(*np.hsplit(_gather(samplers, features, Features.with_neighbors, 1), 2))
        features = replace(features, sigma=method.smooth, edge=edge)
        rows = _gather(samplers, features, Features.__call__, features.halo)
    model, scores = _fit(rows.astype(np.float32), samplers, features, method, notes)
    labels = model.label(rows.astype(np.float32))
    k = len(model.centers)
    means = member_means(Scaling.fitted("standard", values, names).apply(values), None, labels, k)
    if isinstance(method.options.get("init", "auto"), str):
        # Classes run from dark to bright, whatever the metric or projection.
        order = member_means(scaled.sum(axis=1, keepdims=True), None, labels, k)[:, 0].argsort(
            kind="stable"
        )
        model = replace(model, centers=model.centers[order])
        means = means[order]
    smoothing = {name: getattr(features, name) for name in SMOOTHING_KEYS} if method.smooth else {}
    colors = class_colors((0.4 + means[:, shown_bands(scenes[0])] / 4).clip(0, 1))
    return SavedModel(
        "scene", names, scaling, model, features.projection, smoothing, colors
    ), scores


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
    return np.concatenate(
        list(ordered_map(partial(_rows_of, features, planes, halo), samplers, len(samplers) > 1))
    )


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
        f"{min(components, len(spreads))} principal components hold {kept:.1%} of the variance."
    )
    return np.ascontiguousarray(axes[:, :components])


def _fit(
    rows: Array, samplers: list[Sampler], features: Features, method: Method, notes: list[str]
) -> tuple[Model, Sweep | None]:
    options = dict(method.options)
    if not isinstance(options.get("init", ""), str):
        start = checked_points(options["init"], "init")
        if start.shape[1] != len(features.scene.bands):
            raise OptionError(f"each starting centre needs {len(features.scene.bands)} numbers")
        start = features.scaling.apply(start)
        options["init"] = start if features.projection is None else start @ features.projection
    every = [replace(s, windows=s.scene.windows(FIXED_SIDE), stride=1) for s in samplers]
    size = sum(s.scene.grid.height * s.scene.grid.width for s in samplers) * rows.shape[1]
    is_streamed = method.fit == "all" and size > HELD_VALUES
    if method.fit == "all" and not is_streamed:
        rows = _gather(every, features, Features.__call__, features.halo)
    scores = sweep(rows, method.ks, **options) if len(method.ks) > 1 else None
    result = scores.results[scores.suggested] if scores else kmeans(rows, method.ks[0], **options)
    if result.stop_reason == "few_points":
        notes.append(
            f"The pixels have only {len(result.centers)} distinct values, "
            "so there are that many classes."
        )
    if not is_streamed:
        return result.model, scores
    metric = result.model.metric
    if not metric.has_means:
        raise InputError(
            "medians of every pixel would not fit in memory; fit this scene on a sample"
        )
    limits = {name: options[name] for name in ("max_iter", "tol", "min_gain") if name in options}
    rules = Rules(
        **{"min_gain": None if "tol" in limits else STREAMED_MIN_GAIN, **limits},
        update=metric.update,
    )
    run = lloyd(
        ChunkedPoints(partial(_over_windows, every, features), metric), result.model.centers, rules
    )
    return replace(result.model, centers=run.centers), scores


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
