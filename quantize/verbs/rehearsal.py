"""Small jobs on made-up data, which between them call each kernel as the verbs do.

A kernel needs code of its own for each type of number, so all the types appear here. Other numbers
of bands and columns than these get its general form, which is a little slower.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.fit import kmeans
from quantize.cluster.selection.sweep import sweep
from quantize.image.comparing.compare import compare
from quantize.image.compressing.compress import compress
from quantize.image.palettes.extract import extract_palette
from quantize.image.segmenting.segment import segment
from quantize.kernels.bands import unpack_tile
from quantize.kernels.jit.arguments import Fixed
from quantize.raster.changes.detect import detect_change
from quantize.raster.classifying.classify import classify
from quantize.support.choices import ALGORITHMS, CHANGE_METHODS, METRICS

Job = Callable[[], object]
LARGE = 1200  # Regions are found in a reduced copy of such a picture.
USUAL_BANDS = (1, 3, 4, 6, 7, 10, 13)
SCENE_TYPES = ("uint8", "uint16", "int16", "float32", "float64")


def jobs() -> Iterator[Job]:
    yield from _on_pictures()
    yield from _on_scenes()
    yield from _on_tables()


def _blotches(side: int, channels: int) -> Array:
    """Noisy patches of colour, from 1 to 250."""
    rng = np.random.default_rng(0)
    patches = rng.integers(1, 220, (4, 4, channels)).repeat(side // 4, 0).repeat(side // 4, 1)
    return (patches + rng.integers(30, size=patches.shape)).astype(np.uint8)


def _on_pictures() -> Iterator[Job]:
    for channels in (1, 3, 4):
        small, large = (_blotches(side, channels).squeeze() for side in (64, 512))
        for picture in (small, small // 64 * 64, large):
            yield partial(compress, picture)
            yield partial(extract_palette, picture, 8)
            for k in (8, 256, 300):
                yield partial(_repainted, picture, k)
        yield partial(compress, small, lossless=True)
        yield partial(compress, small, 16, effort="best")
        yield partial(compress, small, file_format="gif")
        yield partial(compare, small, small // 2)
        for picture in (small, small.astype(np.uint16) * 200):
            for space in ("rgb", "lab", "ab") if channels > 1 else ("rgb",):
                yield partial(segment, picture, 8, space=space)
            yield partial(segment, picture, 8, position=1, smooth=2, min_size=9)
            yield partial(segment, picture, 8, flatten=True, objects=True)
            yield partial(segment, picture, 8, superpixels=20)
        yield partial(segment, _blotches(LARGE, channels).squeeze(), merge="auto")


def _repainted(picture: Array, k: int) -> bytes:
    return segment(picture, k).to_bytes()


def _on_scenes() -> Iterator[Job]:
    fields = np.arange(160 * 160).reshape(160, 160) // 5000
    for dtype in SCENE_TYPES:
        scene = _scene(6, dtype)
        yield partial(_confidence, scene, 4, refine="likelihood")
        yield partial(_confidence, scene, 12)
        yield partial(_confidence, scene, train=fields)
        yield partial(classify, scene, 4, pca=2, smooth=2, majority=5, min_size=9)
        for metric in ("euclidean", "manhattan", "cosine"):
            yield partial(classify, scene, 4, metric=metric, refine="none")
        for method in CHANGE_METHODS:
            yield partial(detect_change, scene, scene[:, ::-1], method=method)
    for bands, dtype in product(USUAL_BANDS, SCENE_TYPES[:3]):
        yield partial(classify, _scene(bands, dtype), 4)
        tile, planes = np.zeros((16, 16 * bands), dtype), np.zeros((1, 16, 16), dtype)
        yield partial(unpack_tile, tile, Fixed(bands), np.zeros(1, np.int64), True, planes, 0, 0)
    cloudy = _scene(6, "float32")
    cloudy[:3, :50] = np.nan
    yield partial(classify, cloudy, train=fields)


def _scene(bands: int, dtype: str) -> Array:
    return np.ascontiguousarray(np.moveaxis(_blotches(160, bands), 2, 0), dtype)


def _confidence(scene: Array, k: int | None = None, **options: Any) -> Array:
    return classify(scene, k, **options).confidence()


def _on_tables() -> Iterator[Job]:
    rng = np.random.default_rng(0)
    for columns, k, dtype in product((3, 8, 40), (4, 20), (np.float32, np.float64)):
        few, many = (rng.integers(9, size=(rows, columns)).astype(dtype) for rows in (100, 20_000))
        yield partial(kmeans, many, k, algorithm="fast", max_iter=5)
        yield partial(kmeans, many, k, init="first", max_iter=5)
        yield partial(sweep, few, range(2, 5))
        for algorithm in ALGORITHMS:
            options: Any = {"categorical": [0]} if algorithm == "prototypes" else {}
            yield partial(kmeans, few, k, algorithm=algorithm, **options)
        for metric in METRICS:
            yield partial(kmeans, few + rng.random(few.shape).astype(dtype), k, metric=metric)
