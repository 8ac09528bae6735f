"""The options of `segment`, and their checks."""

from typing import Any, TypedDict, Unpack

from quantize._typing import Array
from quantize.cluster.fit import check_options
from quantize.cluster.metrics.registry import metric_kind
from quantize.cluster.options import KMeansOptions, require_known_options
from quantize.errors import OptionError, require_number, require_whole
from quantize.image.color.names import ColorsLike, parse_colors
from quantize.image.color.spaces import color_space
from quantize.support.choices import STARTS, SpaceName, StartName
from quantize.support.limits import MAX_COLORS, MAX_REGION_SIZE, MAX_SIGMA, MAX_SUPERPIXELS

MAX_POSITION = 1000


class _PictureOptions(TypedDict, total=False):
    space: SpaceName
    init: StartName | ColorsLike
    position: float
    smooth: float
    min_size: int
    superpixels: int | None


class SegmentOptions(_PictureOptions, KMeansOptions, total=False):
    """How to segment; `segment` describes each option and holds its default."""


def check_segment_options(k: int | None, **options: Unpack[SegmentOptions]) -> None:
    """Raise an `OptionError` for whatever `segment` would refuse, without reading a picture."""
    require_known_options(check_segment_options, options, SegmentOptions)
    superpixels = options.get("superpixels")
    if k is None and superpixels is None:
        raise OptionError("give the number of colours, k, or of superpixels")
    if k is not None:
        require_whole("k", k, 1, MAX_COLORS)
    if "space" in options:
        color_space(options["space"])
    position = require_number("position", options.get("position", 0), 0, MAX_POSITION)
    smooth = require_number("smooth", options.get("smooth", 0), 0, MAX_SIGMA)
    require_whole("min_size", options.get("min_size", 0), 0, MAX_REGION_SIZE)
    if superpixels is not None:
        require_whole("superpixels", superpixels, 1, MAX_SUPERPIXELS)
        if smooth:
            raise OptionError("superpixels average their pixels already, so they take no smoothing")
    others = {n: v for n, v in options.items() if n not in _PictureOptions.__annotations__}
    fitting = kmeans_options(k, options.get("init", "auto"), others)
    if position and not isinstance(fitting["init"], str):
        raise OptionError("starting colours have no position; name a start instead")
    if metric_kind(check_options(**fitting)).is_categorical:
        raise OptionError("colours are quantities, not categories, so they have no modes")


def kmeans_options(k: int | None, init: ColorsLike, options: Any) -> dict[str, Any]:
    """What goes to `kmeans`: the quick search, unless a start asks for textbook passes."""
    start = _checked_start(init, k)
    return {"algorithm": "fast" if is_automatic(start) else "auto", **options, "init": start}


def is_automatic(start: str | Array) -> bool:
    return isinstance(start, str) and start == "auto"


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
