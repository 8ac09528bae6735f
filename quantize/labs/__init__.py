"""The course experiments, one to a file, made of public calls."""

from importlib import import_module
from typing import Any

from quantize._typing import Array
from quantize.errors import require_choice
from quantize.labs.common import Choices, Outcome
from quantize.support.choices import LABS
from quantize.support.files import PathLike

__all__ = ["load", "run"]


def run(name: str, data: PathLike | None = None, **options: Any) -> Outcome:
    """Run a lab on a file, or without one on the sample scene or on generated data.

    The options are those of the command. The result has `report`, `lines`, `figures` and `notes`.
    """
    return _module(name).run(Choices.of(name, data, **options))


def load(name: str, data: PathLike | None = None, **options: Any) -> Array:
    """The points that a lab clusters: a row for each pixel, or for each row of the table."""
    return _module(name).load(Choices.of(name, data, **options)).points


def _module(name: str) -> Any:
    return import_module(f"{__package__}.{require_choice('the lab', name, LABS)}")
