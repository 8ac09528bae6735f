"""All that numba sees of a kernel, as plain values, so that only a change to it recompiles it."""

from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(value: Any) -> str:
    """Text that is the same in every run, and covers each helper and constant within reach."""
    return repr(_described(value, set()))


def _described(value: Any, seen: set[FunctionType]) -> Any:
    if isinstance(value, FunctionType):
        if value in seen:
            return value.__module__, value.__qualname__
        seen.add(value)
        enclosed = tuple(cell.cell_contents for cell in value.__closure__ or ())
        parts = value.__code__, value.__defaults__, enclosed, tuple(_globals_named_by(value))
        return value.__module__, value.__qualname__, _described(parts, seen)
    if isinstance(value, CodeType):
        names = value.co_names, value.co_varnames
        return value.co_code, names, _described(value.co_consts, seen)
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_described(part, seen) for part in value]
    if isinstance(value, type) and issubclass(value, tuple):
        defaults = _described(value.__new__.__defaults__, seen) if value is not tuple else ()
        return value.__qualname__, getattr(value, "_fields", ()), defaults
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, np.dtype):
        return value.str
    return value.__name__ if isinstance(value, ModuleType) else value


def _globals_named_by(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """With the attributes of our own modules, as in `simd.LANES`."""
    names = function.__code__.co_names
    for name in names:
        if name in function.__globals__:
            value = function.__globals__[name]
            yield name, value
            if isinstance(value, ModuleType) and value.__name__.startswith("quantize."):
                yield from ((each, vars(value)[each]) for each in names if each in vars(value))
