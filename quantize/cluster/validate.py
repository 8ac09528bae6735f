"""Turn a caller's points and weights into arrays that the kernels can trust."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from quantize._typing import Array
from quantize.errors import InputError, OptionError, require_choice
from quantize.running.parallel import ordered_map, spans
from quantize.support.choices import STARTS

# Squares and their sums must stay finite, and must not vanish.
SMALLEST_SIZE, LARGEST_VALUE = 1e-140, 1e140
# Outside this range, squared distances overflow or vanish in float32.
FLOAT32_RANGE = 1e-9, 1e15
# With a total weight in this range, a weighted sum of the largest values can still be squared.
TOTAL_WEIGHTS = 2.0**-40, 2.0**40
# A lighter share of the total could vanish in a product, or overflow as a divisor.
LIGHTEST_SHARE = 1e-140
CACHED_VALUES = 1 << 19  # So many stay in the processor's cache between two readings.


def checked_points(points: ArrayLike, name: str = "points", first_column: int = 0) -> Array:
    """Finite rows of float32 or float64. A flat sequence is one column."""
    rows = _numbers(points, name)
    if rows.ndim == 1:
        rows = rows[:, None]
    if rows.ndim != 2:
        raise InputError(f"{name} must have one row for each point, not the shape {rows.shape}")
    if not rows.size:
        raise InputError(f"{name} is empty: its shape is {rows.shape}")
    size = _largest_size(rows)
    if not size <= LARGEST_VALUE:
        row, column = np.argwhere(~(np.abs(rows, dtype=np.float64) <= LARGEST_VALUE))[0]
        place = f"row {row}, column {first_column + column}"
        raise InputError(f"{name} has {_fault(rows[row, column])} at {place}")
    if not FLOAT32_RANGE[0] <= size <= FLOAT32_RANGE[1]:
        rows = rows.astype(np.float64, copy=False)
    return np.ascontiguousarray(rows)


def _largest_size(rows: Array) -> float:
    """NaN if any value is. A part at a time, so that its second reading is from the cache."""

    def size_of(at: slice) -> float:
        return max(-float(rows[at].min()), float(rows[at].max()))

    if rows.size <= 16 * CACHED_VALUES or not rows.flags.c_contiguous:
        return size_of(slice(None))
    parts = spans(len(rows), max(1, CACHED_VALUES // rows.shape[1]))
    return float(np.max(list(ordered_map(size_of, parts))))


def require_measurable(rows: Array) -> None:
    """Raise if the squares of all the points would vanish. The first rows mostly settle that."""
    if np.abs(rows[:64]).max() < SMALLEST_SIZE and 0 < np.abs(rows).max() < SMALLEST_SIZE:
        raise InputError("points has only values too small to square; scale them up")


def checked_weights(weights: ArrayLike | None, count: int) -> Array | None:
    """One finite weight of at least zero for each point, not all zero."""
    if weights is None:
        return None
    values = _numbers(weights, "weights").astype(np.float64)
    if values.shape != (count,):
        raise InputError(f"{count} points need {count} weights, not the shape {values.shape}")
    for row in np.flatnonzero(~((values >= 0) & (values <= LARGEST_VALUE)))[:1]:
        fault = "a negative value" if -np.inf < values[row] < 0 else _fault(values[row])
        raise InputError(f"weights has {fault} at row {row}")
    if not values.any():
        raise InputError("weights are all zero")
    return values


def working_weights(weights: Array | None) -> tuple[Array | None, float]:
    """Weights that neither overflow nor vanish in a fit, and what a weight of 1 stands for.

    Ordinary weights are returned as they are. Others are scaled by a power of two, which is
    exact, and the very lightest are raised to `LIGHTEST_SHARE`.
    """
    if weights is None:
        return None, 1
    total = float(weights.sum())
    if TOTAL_WEIGHTS[0] <= total <= TOTAL_WEIGHTS[1]:
        least = weights.min() or weights.min(where=weights > 0, initial=np.inf)
        if least >= LIGHTEST_SHARE * total:
            return weights, 1
    total, exponent = math.frexp(total)
    raised = np.maximum(np.ldexp(weights, -exponent), LIGHTEST_SHARE * total)
    return np.where(weights > 0, raised, 0), math.ldexp(1, exponent)


def finite_error(error: float) -> float:
    """A weighted error, unless it has overflowed."""
    if not math.isfinite(error):
        raise InputError(
            "the weighted error is too large to hold; scale the points or weights down"
        )
    return error


def checked_start(
    init: str | ArrayLike, k: int, columns: int, as_rows: Callable[[Any, str], Array]
) -> str | Array:
    """The name of a start, or its k centres."""
    if isinstance(init, str):
        return require_choice("init", init, STARTS)
    centers = as_rows(init, "init").astype(np.float64)
    if centers.shape != (k, columns):
        raise OptionError(f"init must have the shape {k, columns}, not {centers.shape}")
    return centers


def distinct_points(rows: Array, weights: Array | None, limit: int) -> Array | None:
    """The distinct points that carry weight, or None as soon as there are more than `limit`."""
    seen: dict[bytes, None] = {}
    start, size = 0, limit + limit // 4 + 16
    while start < len(rows):
        part = rows[start : start + size] + 0.0  # Makes -0.0 and 0.0 the same bytes.
        if weights is not None:
            part = part[weights[start : start + size] > 0]
        seen.update(dict.fromkeys(part.view(f"V{rows[0].nbytes}").ravel().tolist()))
        if len(seen) > limit:
            return None
        start = start + size
        size = min(2 * size, max(size, 1 << 16))
    return np.frombuffer(b"".join(seen), rows.dtype).reshape(len(seen), -1).astype(np.float64)


def _numbers(values: ArrayLike, name: str) -> Array:
    if isinstance(mask := getattr(values, "mask", None), np.ndarray) and mask.any():
        row = np.argwhere(mask)[0, 0]
        raise InputError(f"{name} has a masked value at row {row}")
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"{array.dtype} is not a real number")
        fits_float32 = array.dtype.kind in "biuf" and np.can_cast(array.dtype, np.float32)
        return array.astype(np.float32 if fits_float32 else np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error


def _fault(value: float) -> str:
    if np.isnan(value):
        return "NaN"
    return "infinity" if np.isinf(value) else f"a value too large to square ({value:g})"
