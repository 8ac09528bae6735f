"""What a map was made from and how, so that it can be made again.

A run is `recording`, the scenes that it maps are noted, and each GeoTIFF that it writes carries the
record in a tag. Files are named without their folders, since maps get passed on.
"""

import functools
import inspect
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from quantize import __version__
from quantize.cluster.models.saved import SavedModel
from quantize.raster.scenes.bands import Band
from quantize.raster.scenes.scene import Scene
from quantize.support.text import displayable

Provenance = dict[str, Any]
Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
INPUTS, FILES = (
    ("scene", "tiles", "before", "after", "class_map", "reference"),
    ("mask", "model", "classes", "train"),
)
# These say where results go or how work is shared, and never change a map.
INCIDENTAL = {
    "output", "window", "client", "jobs", "overwrite", "skip_existing", "save_model", "report",
    "lang", "progress", "zones", "confidence",
}  # fmt: skip
# The defaults that no signature shows where these options come among `**options`.
UNSET = dict.fromkeys(["keep_zeros", "keep_clouds", "invert_mask", "majority", "min_size"], False)
MOST_LISTED_NUMBERS = 1000

_current: ContextVar[Provenance | None] = ContextVar("provenance", default=None)


def current_provenance() -> Provenance:
    return _current.get() or {}


@contextmanager
def recording(provenance: Provenance) -> Iterator[None]:
    token = _current.set(provenance)
    try:
        yield
    finally:
        _current.reset(token)


def recorded(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Record the inputs of each call, and the settings that are not the default ones."""

    @functools.wraps(function)
    def run(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        signature = inspect.signature(function)
        given = signature.bind(*args, **kwargs).arguments
        given |= given.pop("options", {})
        inputs = [_plain(given.pop(name), is_file=True) for name in INPUTS if name in given]
        defaults = UNSET | {name: each.default for name, each in signature.parameters.items()}
        settings = {
            name: plain
            for name, value in sorted(given.items())  # Their order must not change a file.
            if name not in INCIDENTAL
            and (plain := _plain(value, name in FILES)) not in (defaults.get(name), [])
        }
        provenance = {"version": __version__, "function": function.__name__, "inputs": inputs}
        with recording(provenance | {"settings": settings}):
            return function(*args, **kwargs)

    return run


def note_scenes(*scenes: Scene) -> None:
    """Record the scenes as they are mapped, after any band has been left out."""
    if provenance := _current.get():
        provenance["scenes"] = list(map(_scene, scenes))


def _scene(scene: Scene) -> dict[str, Any]:
    products = dict.fromkeys(band.product.identifier for band in scene.bands if band.product)
    left_out = dict.fromkeys(flag.cause for mask in scene.quality for flag in mask.flags)
    return {
        "products": list(products),
        "bands": list(map(_band, scene.bands)),
        "left_out": [*left_out, *["zero border"] * scene.zero_is_nodata],
    }


def _band(band: Band) -> dict[str, Any]:
    if band.terms:
        return {"name": band.name, "of": list(map(_band, band.terms))}
    file = _file_name(band.source.data) if band.source.is_file else None
    place = {"name": band.name, "file": file and displayable(file), "number": band.index}
    return place | {"scale": float(band.scale), "offset": float(band.offset), "unit": band.unit}


def _file_name(path: str | os.PathLike[str]) -> str:
    """An address may end in a signature, which is a secret."""
    return Path(os.path.abspath(os.fspath(path).partition("?")[0])).name  # noqa: PTH100


def _plain(value: Any, is_file: bool = False) -> Any:
    """As JSON holds it."""
    if isinstance(value, str | os.PathLike):
        return displayable(_file_name(value) if is_file else os.fspath(value))
    if isinstance(value, Mapping):
        return {str(key): _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(part, is_file) for part in value]
    if isinstance(value, np.ndarray | np.generic) and value.size <= MOST_LISTED_NUMBERS:
        return _plain(value.tolist())
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    if value is None or isinstance(value, int | float):
        return value
    return "a model" if isinstance(value, SavedModel) else f"{type(value).__name__} in memory"
