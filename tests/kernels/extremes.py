"""Seeded extreme input for every kernel, through the public functions. See `test_bounds`."""

import pkgutil
from collections import Counter
from contextlib import contextmanager
from importlib import import_module
from itertools import cycle, product
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import rasterio

import quantize
from quantize import kernels
from quantize.cluster.models.training import train_classes
from quantize.kernels import simd
from quantize.kernels.jit import loader
from quantize.raster.io.gdal import quietly
from quantize.support.choices import ALGORITHMS, CHANGE_METHODS, METRICS

EXPONENTS = [-320, -160, -139, -70, -20, 0, 0, 0, 0, 14, 37, 70, 139]
WEIGHT_EXPONENTS = [(0, 0), (-10, 10), (-30, 30), (-323, 0), (-323, 139), (-323, -300), (130, 139)]
OPTIONS = [
    *({"algorithm": name} for name in ALGORITHMS),
    *({"metric": name} for name in METRICS),
    {"algorithm": "kernel", "kernel": "polynomial"},
    {"algorithm": "isodata", "metric": "mahalanobis"},
    {"algorithm": "bisecting", "metric": "cosine"},
]
SHAPES = [(1, 1), (1, 290), (290, 1), (17, 15), (33, 65)]
outcomes = Counter()


@loader.kernel
def copy_from(values, offset, lanes_from, lanes_to) -> int:
    simd.store(values, lanes_to, simd.load(values, lanes_from))
    return values[offset]


def check_that_bounds_are_checked():
    values = np.zeros(simd.LANES + 1, np.int64)
    copy_from(values, simd.LANES, 1, 1)
    for offsets in [(len(values), 0, 0), (0, 2, 0), (0, -1, 0), (0, 0, 2), (0, 0, -1)]:
        with pytest.raises(RuntimeError, match="out of bounds"):
            copy_from(values, *offsets)


@contextmanager
def unless_refused(kind, case):
    try:
        yield
    except quantize.QuantizeError:
        outcomes[kind, "refused"] += 1
    except Exception as error:
        error.add_note(f"in the case {case} of {kind}")
        raise
    else:
        outcomes[kind, "done"] += 1


def require_finite(*results):
    assert all(np.isfinite(np.asarray(result, float)).all() for result in results)


def extreme_points(rng):
    count, columns = rng.choice([1, 2, 5, 17, 20, 65]), rng.choice([1, 4, 4, 17])
    varied = [(), (count, 1), columns, (count, columns)][rng.integers(4)]
    points = rng.normal(size=(count, columns)) * 10.0 ** rng.choice(EXPONENTS, varied)
    if rng.random() < 0.2:
        points = points[rng.integers(min(count, 3), size=count)]
    if rng.random() < 0.05:
        points[0, 0] = 1e300
    low, high = WEIGHT_EXPONENTS[rng.integers(len(WEIGHT_EXPONENTS))]
    weights = 10 ** rng.uniform(low, high, count) * (rng.random(count) > rng.choice([0, 0.3]))
    return points, None if low == high else weights


def try_arrays():
    for seed, options in zip(range(600), cycle(OPTIONS)):
        rng = np.random.default_rng(seed)
        points, weights = extreme_points(rng)
        k = int(rng.choice([1, 2] if options.get("algorithm") == "annealing" else [1, 2, 8, 17]))
        init = rng.choice(["auto", "auto", "auto", "k-means++", "random", "first"])
        with unless_refused("kmeans", seed):
            result = quantize.kmeans(points, k, weights, init, **options)
            require_finite(result.centers, result.sizes, result.sse)
        if seed % 7:
            continue
        with unless_refused("MiniBatch", seed):
            stream = quantize.MiniBatch(k, init).partial_fit(points, weights)
            require_finite(stream.partial_fit(points, weights).centers, stream.sizes)
        with unless_refused("KMeans", seed):
            model = quantize.KMeans(k, init=init, random_state=0).fit(points, None, weights)
            require_finite(model.cluster_centers_, model.inertia_, model.transform(points))
        if seed % 63:  # The silhouette's sample makes these slow.
            continue
        with unless_refused("sweep", seed):
            scores = quantize.sweep(points, range(1, 5), weights)
            require_finite(scores.sse, scores.suggested)
            assert not np.isinf([scores.silhouette, scores.calinski_harabasz]).any()


def try_classes():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        points, _ = extreme_points(rng)
        with unless_refused("train_classes", seed):
            trained = train_classes(points, rng.integers(3, size=len(points)))
            require_finite(trained.means, trained.covariances, trained.scores(points))


def try_many_points():
    """Only these are screened."""
    rng = np.random.default_rng(0)
    for scale, k, shape in product([1e-8, 1e14], [1, 9, 17], [(16_385, 4), (1_987, 33)]):
        points = rng.integers(3, size=shape) * scale
        weights = 10 ** rng.uniform(0, 5, len(points))
        result = quantize.kmeans(points, k, weights, "first", max_iter=3)
        require_finite(result.centers, result.sse)


def try_pictures():
    rng = np.random.default_rng(0)
    gif = {"file_format": "gif", "quality": 50}
    for shape, channels, levels in product(SHAPES, [3, 4], [2, 256]):
        picture = np.uint8(rng.integers(levels, size=(*shape, channels)) * (255 // (levels - 1)))
        picture[: shape[0] // 3] = 255  # Flat areas take paths of their own.
        for options in [{}, {"smooth": 3, "position": 1, "min_size": 40}, {"superpixels": 5}]:
            with unless_refused("segment", (picture.shape, options)):
                require_finite(quantize.segment(picture, 9, **options).mse)
        for options in [{"merge": "auto"}, {"merge": 3, "flatten": True, "objects": True}]:
            with unless_refused("segment", (picture.shape, options)):
                require_finite(quantize.segment(picture, **options).mse)
        for options in [{"k": 2}, {"k": 17}, {"quality": 1}, {"lossless": True}, gif]:
            with unless_refused("compress", (picture.shape, options)):
                require_finite(quantize.compress(picture, **options).mse)
    # Repeats, at distances from one pixel to several rows, in rows long enough to be halved.
    for side, width, effort in [(2, 127, "best"), (9, 128, "normal"), (31, 129, "best")]:
        tiled = np.tile(rng.integers(256, size=(side, side, 4), dtype=np.uint8), (3, 70, 1))
        require_finite(quantize.compress(tiled[:, :width], k=3, effort=effort).mse)
    # More colours than the first histogram has room for.
    require_finite(quantize.segment(rng.integers(256, size=(600, 600, 3), dtype=np.uint8), 2).mse)
    # Only so many pixels have their distinct colours listed.
    noise = rng.integers(256, size=(181, 185, 3), dtype=np.uint8)
    require_finite(quantize.segment(noise, 65).mse, quantize.segment(noise // 64, 65).mse)


def try_stacks():
    rng = np.random.default_rng(0)
    for shape in [(2, 1, 5), (3, 17, 15), (20, 2, 33)]:
        stack = rng.integers(4096, size=shape, dtype=np.uint16)
        for options in [{"smooth": 2, "min_size": 9}, {"superpixels": 5}, {"merge": 2}]:
            with unless_refused("segment", (shape, options)):
                require_finite(quantize.segment(stack, 2, **options).mse)
    # Only so long a picture is reduced, and its labels enlarged.
    require_finite(quantize.segment(rng.random((3, 241_001)), merge=4).mse)


def try_scenes():
    rng = np.random.default_rng(0)
    for shape, scale in product([*SHAPES, (64, 64)], [1e-160, 1, 1, 1e30, 1e300]):
        before, after = rng.random((2, 4, *shape)) * scale
        before[:, rng.random(shape) < 0.1] = np.nan
        for options in [{}, {"pca": 2, "smooth": 2, "majority": 5, "min_size": 30}]:
            with unless_refused("classify", (shape, scale, options)):
                result = quantize.classify(before, 3, **options)
                require_finite(result.means[result.pixels > 0])
        with unless_refused("confidence", (shape, scale)):
            series = np.where(rng.random(after.shape) < 0.3, np.nan, after)
            trained = quantize.classify(series, train=rng.integers(3, size=shape))
            require_finite(trained.confidence()[trained.labels > 0])
        for method in CHANGE_METHODS:
            with unless_refused("detect_change", (shape, scale, method)):
                require_finite(quantize.detect_change(before, after, method=method).threshold)


def try_tiled_files():
    bands = np.random.default_rng(0).integers(1, 999, (2, 33, 17), np.uint16)
    layout = {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "deflate"}
    with TemporaryDirectory() as folder, quietly():
        path = f"{folder}/tiled.tif"
        with rasterio.open(path, "w", "GTiff", 17, 33, 2, dtype="uint16", **layout) as file:
            file.write(bands)
        require_finite(quantize.classify(path, 2, refine="none").means)


def every_kernel():
    found = pkgutil.walk_packages(kernels.__path__, f"{kernels.__name__}.")
    values = (value for each in found for value in vars(import_module(each.name)).values())
    wrapper = copy_from.__code__
    return {value.__wrapped__ for value in values if getattr(value, "__code__", None) is wrapper}


def main():
    reached, load = set(), loader._load
    loader._load = lambda function, layout: reached.add(function) or load(function, layout)
    check_that_bounds_are_checked()
    for attempt in (
        try_arrays,
        try_classes,
        try_many_points,
        try_pictures,
        try_stacks,
        try_scenes,
        try_tiled_files,
    ):
        attempt()
    expected = every_kernel()
    assert expected, "no kernel was found"
    missed = sorted(function.__name__ for function in expected - reached)
    assert not missed, f"no case reaches the kernels {missed}"
    for kind, _ in outcomes:
        assert outcomes[kind, "done"] > outcomes[kind, "refused"] / 2, outcomes


if __name__ == "__main__":
    main()
