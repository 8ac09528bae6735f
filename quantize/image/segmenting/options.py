"""The options of `segment`, and their checks."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from quantize._typing import Array
from quantize.cluster.fit import check_options
from quantize.cluster.metrics.registry import metric_kind
from quantize.cluster.options import KMeansOptions, require_known_options
from quantize.errors import OptionError, require_choice, require_number, require_whole
from quantize.image.color.names import ColorsLike, parse_colors
from quantize.image.segmenting.units import PixelSize
from quantize.support.choices import SEGMENT_SPACES, STARTS, SegmentSpace, StartName
from quantize.support.limits import (
    MAX_COLORS,
    MAX_POSITION,
    MAX_REGION_SIZE,
    MAX_SIGMA,
    MAX_SUPERPIXELS,
)

if TYPE_CHECKING:
    from quantize.cluster.models.saved import SavedModel
    from quantize.image.segmenting.classes import Examples
    from quantize.image.segmenting.merging import Merge
    from quantize.support.files import PathLike

# A class's name or its number from 1, or several.
Background = str | int | Sequence[str | int]

# Options that count as not given when they have these values; any other, when None, 0 or False.
DEFAULTS = {"space": "rgb", "init": "auto"}
KMEANS_OPTIONS = tuple(name for name in KMeansOptions.__annotations__ if name != "record")
# An option, those that do not go with it, and why.
CONFLICTS = [
    ("superpixels", ["smooth"], "superpixels average their pixels already"),
    ("merge", ["smooth"], "superpixels average their pixels already"),
    ("example", ["k", "model", "shared"], "the examples define the classes"),
    ("example", ["init", *(n for n in KMEANS_OPTIONS if n != "seed")], "it fits in its own way"),
    ("model", ["k", "shared", "init", *KMEANS_OPTIONS], "a saved model has been fitted already"),
    ("model", ["space", "flatten", "smooth"], "a saved model keeps those that it was fitted with"),
    *(
        (name, ["position"], "a class must mean the same in any place")
        for name in ("example", "model", "shared")
    ),
]


class _PictureOptions(TypedDict, total=False):
    space: SegmentSpace
    init: StartName | ColorsLike
    position: float
    smooth: float
    min_size: int
    superpixels: int | None
    merge: "Merge | None"
    flatten: bool
    example: "Examples | None"
    model: "PathLike | SavedModel | None"
    background: Background | None
    objects: bool
    pixel_size: str | None


class SegmentOptions(_PictureOptions, KMeansOptions, total=False):
    """How to segment; `segment` describes each option and holds its default."""


def check_segment_options(
    k: int | None, shared: bool = False, **options: Unpack[SegmentOptions]
) -> None:
    """Raise an `OptionError` for whatever `segment` would refuse, without reading a picture."""
    require_known_options(check_segment_options, options, SegmentOptions)
    _check_values(k, options)
    _check_combinations({"k": k, "shared": shared, **options})
    others = {n: v for n, v in options.items() if n not in _PictureOptions.__annotations__}
    fitting = kmeans_options(k, options.get("init", "auto"), others)
    if options.get("position") and not isinstance(fitting["init"], str):
        raise OptionError("starting colours have no position; name a start instead")
    if metric_kind(check_options(**fitting)).is_categorical:
        raise OptionError("colours are quantities, not categories, so they have no modes")
    if options.get("model") is None:
        names = list(options.get("example") or ())
        background_classes(options.get("background"), names, k or len(names) or MAX_COLORS)


def checked_merge(merge: object) -> "Merge":
    if isinstance(merge, str):
        require_choice("merge, unless it is a number,", merge, ["auto"])
        return "auto"
    return require_whole('merge, unless it is "auto",', merge, 1, MAX_COLORS)


def background_classes(
    background: Background | None, names: Sequence[str], count: int
) -> frozenset[int]:
    """The numbers, from 1, of the classes that are named or numbered."""
    listed = background if isinstance(background, list | tuple) else [background]
    numbers = set()
    for each in () if background is None else listed:
        if isinstance(each, str) and each in names:
            numbers.add(names.index(each) + 1)
        elif isinstance(each, str) and not (each.isdecimal() and len(each) < 10):
            known = f"one of {', '.join(names)}, or " if names else ""
            raise OptionError(f"background must be {known}a class's number, not {each!r}")
        else:
            number = int(each) if isinstance(each, str) else each
            numbers.add(require_whole("background", number, 1, count))
    return frozenset(numbers)


def kmeans_options(k: int | None, init: ColorsLike, options: Any) -> dict[str, Any]:
    """What goes to `kmeans`: the quick search, unless a start asks for textbook passes."""
    start = _checked_start(init, k)
    return {"algorithm": "fast" if is_automatic(start) else "auto", **options, "init": start}


def is_automatic(start: str | Array) -> bool:
    return isinstance(start, str) and start == "auto"


def _check_values(k: int | None, options: SegmentOptions) -> None:
    if k is not None:
        require_whole("k", k, 1, MAX_COLORS)
    require_choice("space", options.get("space", "rgb"), SEGMENT_SPACES)
    require_number("position", options.get("position", 0), 0, MAX_POSITION)
    require_number("smooth", options.get("smooth", 0), 0, MAX_SIGMA)
    require_whole("min_size", options.get("min_size", 0), 0, MAX_REGION_SIZE)
    if (superpixels := options.get("superpixels")) is not None:
        require_whole("superpixels", superpixels, 1, MAX_SUPERPIXELS)
    if (merge := options.get("merge")) is not None:
        merge = checked_merge(merge)
        if superpixels and merge != "auto" and merge > superpixels:
            raise OptionError(f"{superpixels} superpixels cannot merge into {merge} regions")
    if (pixel_size := options.get("pixel_size")) is not None:
        PixelSize.parse(pixel_size)
    if (examples := options.get("example")) is not None and not (
        isinstance(examples, Mapping)
        and 2 <= len(examples) <= MAX_COLORS
        and all(isinstance(name, str) and name.strip() for name in examples)
        and all(len(each) for each in examples.values() if isinstance(each, list | tuple))
    ):
        raise OptionError("example must give a name and a picture for each of at least two classes")


def _check_combinations(options: dict[str, Any]) -> None:
    given = {name for name, value in options.items() if _is_given(name, value)}
    for name, others, reason in CONFLICTS:
        for other in (each for each in others if {name, each} <= given):
            raise OptionError(f"{name} cannot be used with {other}: {reason}")
    if not given & {"k", "example", "model"}:
        if "shared" in given:
            raise OptionError("shared classes and a model to save need k, or examples")
        if not given & {"merge", "superpixels"}:
            raise OptionError(
                "give the number of colours, k; or merge, superpixels, example or model"
            )
        if "merge" not in given and given & {"objects", "background"}:
            raise OptionError("superpixels alone have no background or objects; give k as well")
        if "merge" in given and (unused := sorted(given & {"space", "position", "init"})):
            raise OptionError(
                f"with merge, {unused[0]} only applies to clustering the regions by k"
            )


def _is_given(name: str, value: object) -> bool:
    if name in DEFAULTS:
        return not (isinstance(value, str) and value == DEFAULTS[name])
    return value is not None and not (isinstance(value, int | float) and value == 0)


def _checked_start(init: ColorsLike, k: int | None) -> str | Array:
    """The name of a start, or its k colours."""
    if isinstance(init, str) and init in STARTS:
        return init
    try:
        colors = parse_colors(init)
    except OptionError as error:
        raise OptionError(f"init is {', '.join(STARTS)} or k colours: {error}") from None
    if len(colors) != k:
        raise OptionError(f"k is {k}, but init gives {len(colors)} colours")
    return colors
