"""The names of the methods. They live apart so that --help can list them without numpy."""

from typing import Literal, get_args

# A metric's name is that of its module in cluster/metrics, an algorithm's in cluster/methods.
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
EMPTY_RULES: tuple[EmptyRule, ...] = get_args(EmptyRule)
KERNELS: tuple[Kernel, ...] = get_args(Kernel)
# These algorithms are the default one under a metric of their own.
OWN_METRICS = {
    "medians": "manhattan",
    "modes": "hamming",
    "prototypes": "hamming",
    "kernel": "kernel",
}
# The settings that only some algorithms take.
SETTINGS: dict[str, tuple[str, ...]] = {
    "minibatch": ("batch_size",),
    "prototypes": ("categorical", "gamma"),
    "kernel": ("kernel", "gamma", "degree"),
    "annealing": ("temperature",),
    "isodata": ("min_points", "max_spread", "min_distance"),
}

# Pictures
SpaceName = Literal["rgb", "lab", "oklab"]
SegmentSpace = Literal["rgb", "lab", "oklab", "ab"]
SEGMENT_SPACES: tuple[SegmentSpace, ...] = get_args(SegmentSpace)
EffortName = Literal["fast", "normal", "best"]
EFFORT_NAMES: tuple[EffortName, ...] = get_args(EffortName)
LabelFormat = Literal["png", "tif", "npy"]
LABEL_FORMATS: tuple[LabelFormat, ...] = get_args(LabelFormat)

# Scenes
ChangeMethod = Literal["irmad", "cva", "log-ratio", "pca"]
FittedPixels = Literal["sample", "all"]
Refinement = Literal["spatial", "likelihood", "none"]
Matching = Literal["majority", "one-to-one", "none"]
PolygonFormat = Literal["geojson", "gpkg"]
POLYGON_FORMATS: tuple[PolygonFormat, ...] = get_args(PolygonFormat)
Design = Literal["stratified", "simple"]
DESIGNS: tuple[Design, ...] = get_args(Design)
CHANGE_METHODS: tuple[ChangeMethod, ...] = get_args(ChangeMethod)
FITTED_PIXELS: tuple[FittedPixels, ...] = get_args(FittedPixels)
REFINEMENTS: tuple[Refinement, ...] = get_args(Refinement)
MATCHINGS: tuple[Matching, ...] = get_args(Matching)
DEFAULT_SCENE_SCALE: ScaleName = "standard"

# Reports
Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = get_args(Language)

# Tables and labs
DecimalMark = Literal[".", ","]
LabName = Literal["image", "students", "beverages", "gaussians", "customers", "table"]
SourceLanguage = Literal["python", "matlab", "c"]
LabStart = Literal["k-means++", "random", "first"]
DECIMAL_MARKS: tuple[DecimalMark, ...] = get_args(DecimalMark)
LABS: tuple[LabName, ...] = get_args(LabName)
# A lab prints the formula and the programs of its metric, so labs/writing must know each of these.
LAB_METRICS: tuple[MetricName, ...] = (
    "euclidean", "manhattan", "cosine", "correlation", "mahalanobis",
)  # fmt: skip
SOURCE_LANGUAGES: tuple[SourceLanguage, ...] = get_args(SourceLanguage)
LAB_STARTS: tuple[LabStart, ...] = get_args(LabStart)
