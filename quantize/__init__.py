"""Fast k-means for pictures, satellite scenes and tables. Names load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from quantize.errors import ClusterError, InputError, OptionError, OutputError, QuantizeError
from quantize.support.display import Displayed

if TYPE_CHECKING:
    from quantize.cluster.estimator import KMeans
    from quantize.cluster.fit import kmeans
    from quantize.cluster.result import Clustering
    from quantize.cluster.selection.sweep import Sweep, sweep
    from quantize.cluster.streaming.minibatch import MiniBatch
    from quantize.image.comparing.compare import Comparison, compare
    from quantize.image.compressing.compress import compress
    from quantize.image.compressing.result import Compressed
    from quantize.image.indexed import IndexedImage
    from quantize.image.palettes.extract import extract_palette
    from quantize.image.palettes.files import Palette
    from quantize.image.segmenting.result import Segmentation
    from quantize.image.segmenting.segment import segment
    from quantize.raster.assessing.assess import assess
    from quantize.raster.assessing.result import Assessment
    from quantize.raster.assessing.sampling import ReferenceSample, sample
    from quantize.raster.changes.detect import detect_change
    from quantize.raster.changes.result import Change
    from quantize.raster.classifying.classify import classify
    from quantize.raster.classifying.result import Classification
    from quantize.table.clustering import cluster_table
    from quantize.table.result import TableClustering
    from quantize.verbs.assess import assess_files
    from quantize.verbs.change import change_files
    from quantize.verbs.classify import classify_files
    from quantize.verbs.classify_tiles import classify_tiles
    from quantize.verbs.cluster import cluster_files
    from quantize.verbs.compare import compare_files
    from quantize.verbs.compress import compress_files
    from quantize.verbs.lab import lab_files
    from quantize.verbs.palette import palette_files
    from quantize.verbs.sample import sample_files
    from quantize.verbs.segment import segment_files

__version__ = "0.2.0"
Displayed.load_presenter = lambda: import_module("quantize.report.notebook")
__all__ = [
    "Assessment",
    "Change",
    "Classification",
    "ClusterError",
    "Clustering",
    "Comparison",
    "Compressed",
    "IndexedImage",
    "InputError",
    "KMeans",
    "MiniBatch",
    "OptionError",
    "OutputError",
    "Palette",
    "QuantizeError",
    "ReferenceSample",
    "Segmentation",
    "Sweep",
    "TableClustering",
    "assess",
    "assess_files",
    "change_files",
    "classify",
    "classify_files",
    "classify_tiles",
    "cluster_files",
    "cluster_table",
    "compare",
    "compare_files",
    "compress",
    "compress_files",
    "detect_change",
    "extract_palette",
    "kmeans",
    "lab_files",
    "palette_files",
    "sample",
    "sample_files",
    "segment",
    "segment_files",
    "sweep",
]

_MODULES = {
    "Assessment": "raster.assessing.result",
    "Change": "raster.changes.result",
    "Classification": "raster.classifying.result",
    "Clustering": "cluster.result",
    "Comparison": "image.comparing.compare",
    "Compressed": "image.compressing.result",
    "IndexedImage": "image.indexed",
    "KMeans": "cluster.estimator",
    "MiniBatch": "cluster.streaming.minibatch",
    "Palette": "image.palettes.files",
    "ReferenceSample": "raster.assessing.sampling",
    "Segmentation": "image.segmenting.result",
    "Sweep": "cluster.selection.sweep",
    "TableClustering": "table.result",
    "assess": "raster.assessing.assess",
    "assess_files": "verbs.assess",
    "change_files": "verbs.change",
    "classify": "raster.classifying.classify",
    "classify_files": "verbs.classify",
    "classify_tiles": "verbs.classify_tiles",
    "cluster_files": "verbs.cluster",
    "cluster_table": "table.clustering",
    "compare": "image.comparing.compare",
    "compress": "image.compressing.compress",
    "compare_files": "verbs.compare",
    "compress_files": "verbs.compress",
    "palette_files": "verbs.palette",
    "detect_change": "raster.changes.detect",
    "extract_palette": "image.palettes.extract",
    "kmeans": "cluster.fit",
    "lab_files": "verbs.lab",
    "sample": "raster.assessing.sampling",
    "sample_files": "verbs.sample",
    "segment": "image.segmenting.segment",
    "segment_files": "verbs.segment",
    "sweep": "cluster.selection.sweep",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'quantize' has no attribute {name!r}")
    return getattr(import_module(f"quantize.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
