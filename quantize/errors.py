"""The errors that the library raises. All derive from `QuantizeError`."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import TypeVar, cast

Choice = TypeVar("Choice", bound=str)


class QuantizeError(Exception):
    """Something that the caller can put right; the message says what."""


class InputError(QuantizeError, ValueError):
    """A file or array cannot be used."""


class OptionError(QuantizeError, ValueError):
    """An option has an impossible value, or two options contradict each other."""


class OutputError(QuantizeError, OSError):
    """A result cannot be written."""


class ClusterError(QuantizeError, ConnectionError):
    """A Dask scheduler or one of its workers cannot do the work."""


def require_whole(name: str, value: object, low: int, high: int | None = None) -> int:
    """Return `value` as an int, or raise an `OptionError` that gives the allowed range."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    allowed = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise OptionError(f"{name} must be a whole number {allowed}, not {value!r}")


def require_number(name: str, value: object, low: float, high: float | None = None) -> float:
    """Return `value` as a float, or raise an `OptionError` that gives the allowed range."""
    if isinstance(value, Real) and float(value) >= low and (high is None or float(value) <= high):
        return float(value)
    allowed = f"of at least {low:g}" if high is None else f"from {low:g} to {high:g}"
    raise OptionError(f"{name} must be a number {allowed}, not {value!r}")


def require_choice(name: str, value: object, choices: Collection[Choice]) -> Choice:
    """Return `value`, or raise an `OptionError` that lists the choices."""
    if isinstance(value, str) and value in choices:
        return cast(Choice, value)
    raise OptionError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def unknown_version(found: object, newest: int) -> str:
    """Why a saved model or palette cannot be read."""
    if isinstance(found, int) and found > newest:
        return f"it has version {found}; upgrade quantize"
    return f"its version is {found!r}, but must be a whole number, at most {newest}"
