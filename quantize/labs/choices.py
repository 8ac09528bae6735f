"""What the student chose, and the rules that follow from it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from quantize.cluster.fit import DEFAULT_METRIC
from quantize.cluster.metrics.base import Metric
from quantize.cluster.metrics.registry import metric_kind
from quantize.cluster.validate import checked_points
from quantize.errors import OptionError, require_choice, require_whole
from quantize.report.words import Words
from quantize.support.choices import (
    LAB_METRICS,
    LAB_STARTS,
    SCALINGS,
    SOURCE_LANGUAGES,
    LabName,
    MetricName,
    ScaleName,
    SourceLanguage,
)
from quantize.support.files import PathLike
from quantize.support.limits import DEFAULT_SEED, MAX_LAB_CLUSTERS
from quantize.table.io.sheet import ReadOptions
from quantize.table.selection import ColumnsLike

MOST_COMPARED_KS = 4  # Their error curves stand side by side on one page.


@dataclass(frozen=True, eq=False)
class Choices:
    """The options of `labs.run`. None leaves one to the assignment."""

    name: LabName
    data: Any = None
    k: Sequence[int] | None = None
    init: Any = None
    init_rows: Sequence[str] = ()
    scale: ScaleName = "none"
    metric: MetricName = DEFAULT_METRIC
    max_iter: int | None = None
    tol: float | None = None
    restarts: int | None = None
    seed: int | None = None
    dimensions: int = 3
    lang: str = "en"
    source: SourceLanguage = "python"
    check: Any = None
    bands: Any = None
    truth: str | int | None = None
    columns: ColumnsLike | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def checked(
        cls,
        name: LabName,
        data: Any,
        k: Any = None,
        init: Any = None,
        init_rows: Any = None,
        **options: Any,
    ) -> "Choices":
        if init_rows is not None:
            if init is not None:
                raise OptionError("give init or init_rows, not both")
            options["init_rows"] = rows = _listed_rows(init_rows)
            k = len(rows) if k is None else k
        elif isinstance(init, str):
            require_choice("init", init, LAB_STARTS)
        elif init is not None:
            init = checked_points(init, "init").astype(float)
            k = len(init) if k is None else k
        counts = [] if k is None else np.ravel(k).tolist()
        ks = [require_whole("k", count, 1, MAX_LAB_CLUSTERS) for count in counts]
        if len(ks) > (most := MOST_COMPARED_KS if name == "image" else 1):
            raise OptionError(f"the lab {name} takes at most {most} k, not {len(ks)}")
        typed = options.get("init_rows", () if init is None or isinstance(init, str) else init)
        if len(typed) and len(typed) not in ks:
            raise OptionError(f"the start has {len(typed)} centres, but k is {ks[0]}")
        # The image lab's own run is that of its first k.
        ks.sort(key=lambda count: bool(len(typed)) and count != len(typed))
        given = {option: value for option, value in options.items() if value is not None}
        return cls(name, data, ks, init, **given)

    def __post_init__(self) -> None:
        require_choice("metric", self.metric, LAB_METRICS)
        require_choice("scale", self.scale, SCALINGS)
        require_choice("source", self.source, SOURCE_LANGUAGES)
        for option in ("columns", "truth") if self.name == "image" else ("bands",):
            if getattr(self, option) is not None:
                raise OptionError(f"the lab {self.name} has no use for {option}")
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
        return bool(self.init_rows) or not (self.init is None or isinstance(self.init, str))

    @property
    def path(self) -> PathLike | None:
        """The data, if it is given as text or a path."""
        return self.data if isinstance(self.data, str | os.PathLike) else None

    def k_or(self, usual: int) -> int:
        return self.k[0] if self.k else usual

    def seed_or(self, usual: int = DEFAULT_SEED) -> int:
        return usual if self.seed is None else self.seed

    def restarts_or(self, usual: int) -> int:
        """A start that is not random is tried once."""
        return 1 if self.has_typed_start or self.init == "first" else self.restarts or usual

    def rules(self, **usual: Any) -> dict[str, Any]:
        """When a run stops. A chosen pass limit or threshold replaces the lab's."""
        stops = {"max_iter": self.max_iter, "tol": self.tol}
        chosen = {name: value for name, value in stops.items() if value is not None}
        return chosen or usual


def _listed_rows(rows: Any) -> list[str]:
    parts = re.split("[,，、;；]", rows) if isinstance(rows, str) else map(str, np.ravel(rows))
    words = [part.strip() for part in parts if part.strip()]
    if len(words) == 1 and re.fullmatch(r"[\d\s]+", words[0]):  # PowerShell turns commas to spaces.
        words = words[0].split()
    if not words:
        raise OptionError("init_rows names no row")
    return words
