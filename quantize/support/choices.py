"""The names of the methods. They live apart so that --help can list them without numpy."""

from typing import Literal, get_args

MetricName = Literal["euclidean", "manhattan", "cosine", "correlation", "mahalanobis", "hamming"]
Algorithm = Literal[
    "auto", "fast", "lloyd", "minibatch", "medians", "modes", "prototypes", "kernel", "annealing",
    "bisecting", "isodata",
]  # fmt: skip
StartName = Literal["auto", "k-means++", "random", "first"]
EmptyRule = Literal["refill", "keep"]
Kernel = Literal["rbf", "polynomial"]
ScaleName = Literal["none", "standard", "range", "rank", "normal", "log"]
METRICS: tuple[MetricName, ...] = get_args(MetricName)
ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)
STARTS: tuple[StartName, ...] = get_args(StartName)
SCALINGS: tuple[ScaleName, ...] = get_args(ScaleName)
ANGLES = ("cosine", "correlation")  # These compare directions, so their centres are no points.
# Each algorithm with the settings that only it takes.
SETTINGS: dict[str, tuple[str, ...]] = {
    "auto": (),
    "fast": (),
    "lloyd": (),
    "minibatch": ("batch_size",),
    "medians": (),
    "modes": (),
    "prototypes": ("categorical", "gamma"),
    "kernel": ("kernel", "gamma", "degree"),
    "annealing": ("temperature",),
    "bisecting": (),
    "isodata": ("min_points", "max_spread", "min_distance"),
}

# Scenes
CHANGE_METHODS = ("irmad", "cva", "log-ratio", "pca")
MATCHINGS = ("majority", "one-to-one", "none")

# Reports
Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = get_args(Language)

# Labs
LABS = ("image", "students", "beverages", "gaussians", "customers")
LAB_METRICS = METRICS[:-1]
