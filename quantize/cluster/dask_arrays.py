"""Recognise and label Dask arrays, without importing Dask."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.running.parallel import using_jobs


def is_lazy(points: object) -> bool:
    return hasattr(points, "map_blocks") and hasattr(points, "numblocks")


def by_rows(points: Any) -> Any:
    """A Dask array whose chunks are whole rows, of known number."""
    points = points[:, None] if points.ndim == 1 else points
    if np.isnan(points.shape[0]):
        points = points[:].compute_chunk_sizes()
    if points.ndim != 2 or not points.size:
        raise InputError(f"points must have one row for each point, not the shape {points.shape}")
    return points.rechunk({1: -1})


def lazy_labels(predict: Callable[[Array], Array], points: Any) -> Any:
    return by_rows(points).map_blocks(
        partial(_labels, predict), drop_axis=1, meta=np.empty(0, np.int32)
    )


def _labels(predict: Callable[[Array], Array], rows: Array) -> Array:
    with using_jobs(1):
        return predict(rows) if len(rows) else np.empty(0, np.int32)
