"""The options of `kmeans` that the other functions take too, and hand on."""

from collections.abc import Callable, Collection, Sequence
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Any, TypedDict

from quantize.errors import OptionError
from quantize.support.choices import Algorithm, EmptyRule, Kernel, MetricName, StartName

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class AlgorithmSettings(TypedDict, total=False):
    """The settings that belong to one algorithm each; `kmeans` describes them."""

    batch_size: int
    kernel: Kernel
    gamma: float
    degree: int
    temperature: float
    min_points: float
    max_spread: float
    min_distance: float


class KMeansOptions(AlgorithmSettings, total=False):
    """How to cluster; `kmeans` describes each option and holds its default."""

    metric: MetricName
    algorithm: Algorithm
    restarts: int | None
    max_iter: int
    tol: float | None
    min_gain: float | None
    min_moved: float | None
    empty: EmptyRule
    seed: int
    record: bool


class ArraySettings(AlgorithmSettings, total=False):
    """The settings, with the one that names columns of an array."""

    categorical: Sequence[int]


class ArrayOptions(KMeansOptions, ArraySettings, total=False):
    """The options, with those that speak of the array itself, which front ends translate."""

    init: "StartName | ArrayLike"


def require_known_options(
    function: Callable[..., Any], options: Collection[str], accepted: type = KMeansOptions
) -> None:
    """Raise an `OptionError` for a name in the `**options` of `function` that is not `accepted`.

    The message suggests the nearest right name, which may be one of the function's own.
    """
    for name in options:
        if name not in accepted.__annotations__:
            from difflib import get_close_matches

            parameters = signature(function).parameters.values()
            own = [each.name for each in parameters if each.kind is not Parameter.VAR_KEYWORD]
            nearest = get_close_matches(name, [*own, *accepted.__annotations__], 1)
            hint = f"; did you mean {nearest[0]}?" if nearest else ""
            raise OptionError(f"the option {name} is unknown{hint}")
