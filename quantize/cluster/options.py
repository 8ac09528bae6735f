"""The options of `kmeans` that the other functions take too, and hand on."""

from typing import TypedDict

from quantize.support.choices import Algorithm, EmptyRule, Kernel, MetricName


class AlgorithmSettings(TypedDict, total=False):
    """The settings that belong to one algorithm each; `kmeans` describes them."""

    batch_size: int
    kernel: Kernel
    gamma: float
    degree: int
    temperature: float
    min_points: float
    max_spread: float
    min_distance: float


class KMeansOptions(AlgorithmSettings, total=False):
    """How to cluster; `kmeans` describes each option and holds its default."""

    metric: MetricName
    algorithm: Algorithm
    restarts: int | None
    max_iter: int
    tol: float | None
    min_gain: float | None
    min_moved: float | None
    empty: EmptyRule
    seed: int
    record: bool
