"""The options of `classify` that decide its model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from quantize.cluster.fit import check_options
from quantize.errors import OptionError, require_choice, require_number, require_whole
from quantize.support.choices import ANGLES
from quantize.support.limits import MAX_CLASSES, MAX_SIGMA


@dataclass(frozen=True)
class Method:
    """Checked options; `options` go to `kmeans`."""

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
        is_angle = metric in ANGLES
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
