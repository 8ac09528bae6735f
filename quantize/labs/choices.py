"""What the student chose, and the starts and rules that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.fit import DEFAULT_METRIC
from quantize.cluster.metrics.base import Metric
from quantize.cluster.metrics.registry import metric_kind
from quantize.cluster.points import PointSet
from quantize.cluster.starts import kmeans_plus_plus
from quantize.cluster.validate import checked_points
from quantize.errors import InputError, OptionError, require_choice, require_whole
from quantize.report.words import Words
from quantize.support.choices import LAB_METRICS, LAB_STARTS, LabName, LabStart, MetricName
from quantize.support.files import PathLike
from quantize.support.limits import DEFAULT_SEED, MAX_LAB_CLUSTERS
from quantize.table.io.sheet import ReadOptions
from quantize.table.selection import ColumnsLike

MOST_COMPARED_KS = 4  # Their error curves stand side by side on one page.


@dataclass(frozen=True, eq=False)
class Choices:
    """The options of `labs.run`. None leaves one to the assignment."""

    name: LabName
    data: PathLike | None = None
    k: Sequence[int] | None = None
    init: Any = None
    metric: MetricName = DEFAULT_METRIC
    max_iter: int | None = None
    tol: float | None = None
    restarts: int | None = None
    seed: int | None = None
    dimensions: int = 3
    lang: str = "en"
    columns: ColumnsLike | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def checked(
        cls, name: LabName, data: PathLike | None, k: Any = None, init: Any = None, **options: Any
    ) -> "Choices":
        if isinstance(init, str):
            require_choice("init", init, LAB_STARTS)
        elif init is not None:
            init = checked_points(init, "init").astype(float)
            k = len(init) if k is None else k
        counts = [] if k is None else np.ravel(k).tolist()
        ks = [require_whole("k", count, 1, MAX_LAB_CLUSTERS) for count in counts]
        if len(ks) > (most := MOST_COMPARED_KS if name == "image" else 1):
            allowed = f"up to {most} values of" if most > 1 else "one"
            raise OptionError(f"the lab {name} takes {allowed} k")
        given = {option: value for option, value in options.items() if value is not None}
        return cls(name, data, ks, init, **given)

    def __post_init__(self) -> None:
        require_choice("metric", self.metric, LAB_METRICS)
        require_whole("dimensions", self.dimensions, 2, 3)
        require_whole("seed", self.seed_or(), 0)
        if self.restarts is not None:
            require_whole("restarts", self.restarts, 1)

    @property
    def words(self) -> Words:
        return Words(self.lang)

    @property
    def distance(self) -> type[Metric]:
        return metric_kind(self.metric)

    @property
    def has_typed_start(self) -> bool:
        return not (self.init is None or isinstance(self.init, str))

    def k_or(self, usual: int) -> int:
        return self.k[0] if self.k else usual

    def seed_or(self, usual: int = DEFAULT_SEED) -> int:
        return usual if self.seed is None else self.seed

    def restarts_or(self, usual: int) -> int:
        """A start that is not random is tried once."""
        return 1 if self.has_typed_start or self.init == "first" else self.restarts or usual

    def rules(self, **usual: Any) -> dict[str, Any]:
        """The options for `kmeans`. A chosen pass limit or threshold replaces the lab's."""
        stops = {"max_iter": self.max_iter, "tol": self.tol}
        chosen = {name: value for name, value in stops.items() if value is not None}
        metric = {} if self.metric == DEFAULT_METRIC else {"metric": self.metric}
        return {**metric, **(chosen or usual), "empty": "keep", "record": True}

    def start(self, points: Array, k: int, usual: LabStart, seed: Any) -> Array:
        """The start as centres, so that the report can show it and the script repeat it."""
        if len(points) < k:
            raise InputError(f"there are {len(points)} rows, too few for {k} clusters")
        if self.has_typed_start:
            return self.init
        name, rng = self.init or usual, np.random.default_rng(seed)
        if name == "k-means++":
            return kmeans_plus_plus(PointSet(checked_points(points)), k, rng)
        return points[:k] if name == "first" else points[rng.choice(len(points), k, replace=False)]
