"""Tell an alpha band from near infrared, which many programs tag as alpha for being the fourth."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from quantize._typing import Array
from quantize.running.parallel import spans

# Probes are spread over the scene, so that neither a cloud nor a soft edge can fill them all.
PROBE_SIDE, PROBE_PLACES = 64, (1 / 6, 1 / 2, 5 / 6)
STRIP_ROWS = 256


def alpha_content(dataset: Any, index: int) -> Literal["alpha", "measurements", "nothing"]:
    """What a band holds, judged where it is not zero: alpha is mostly opaque there."""
    probes = list(_probes(dataset, index))
    counts = sum(map(_level_counts, probes), np.zeros(1, int))
    if counts.sum() < sum(probe.size for probe in probes) / 4:  # An edge tile: look at all of it.
        windows = (
            ((r.start, r.stop), (0, dataset.width)) for r in spans(dataset.height, STRIP_ROWS)
        )
        counts = sum((_level_counts(dataset.read(index, window=w)) for w in windows), counts * 0)
    if not counts.any():
        return "nothing"
    return "measurements" if counts[counts > 0][-1] < counts.sum() / 2 else "alpha"


def _probes(dataset: Any, index: int) -> Iterator[Array]:
    rows, columns = (
        {_around(int(place * side), side) for place in PROBE_PLACES} for side in dataset.shape
    )
    return (dataset.read(index, window=(down, across)) for down in rows for across in columns)


def _around(middle: int, length: int) -> tuple[int, int]:
    return max(0, middle - PROBE_SIDE // 2), min(length, middle + PROBE_SIDE // 2)


def _level_counts(values: Array) -> Array:
    """How often each positive level occurs. Fractions are told apart to a thousandth."""
    levels = values[values > 0] * (1000 if values.dtype.kind == "f" else 1)
    return np.bincount(np.minimum(levels, np.uint16(65535)).astype(int), minlength=65536)
