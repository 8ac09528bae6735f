"""Find an algorithm by its name, and the metric that it will use."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from quantize.cluster.methods.task import Method
from quantize.cluster.metrics.base import Metric
from quantize.cluster.metrics.registry import metric_kind
from quantize.errors import OptionError, require_choice
from quantize.support.choices import ALGORITHMS, METRICS, OWN_METRICS, SETTINGS

# Where a metric's own default does not suit the algorithm.
METRIC_DEFAULTS = {"prototypes": {"categorical": "words"}}


@dataclass(frozen=True)
class Choice:
    """An algorithm and a metric that go together, each with its settings."""

    method: Method
    method_settings: Mapping[str, Any]
    metric: type[Metric]
    metric_settings: Mapping[str, Any]


def choose(algorithm: str, metric: str, settings: Mapping[str, Any]) -> Choice:
    """What these options ask for. Raises if the combination makes no sense."""
    kind = metric_kind(require_choice("metric", metric, METRICS))
    method = method_named(algorithm)
    for setting in settings:
        if setting not in SETTINGS.get(algorithm, ()):
            owners = " or ".join(owner for owner, names in SETTINGS.items() if setting in names)
            raise OptionError(f"the setting {setting} belongs to the algorithm {owners}")
    if algorithm in OWN_METRICS:
        own = metric_kind(OWN_METRICS[algorithm])
        if kind is not own and not kind.is_euclidean:
            raise OptionError(f"{algorithm} has a distance of its own, so it cannot use {metric}")
        return Choice(method, {}, own, {**METRIC_DEFAULTS.get(algorithm, {}), **settings})
    if method.needs_means and not kind.has_means:
        raise OptionError(f"{algorithm} updates running means, but {metric} needs medians or modes")
    if method.needs_spreads and kind.is_categorical:
        raise OptionError(
            f"{algorithm} splits along a column's spread, which categories do not have"
        )
    return Choice(method, settings, kind, {})


def method_named(algorithm: str) -> Method:
    """The algorithm of this name."""
    require_choice("algorithm", algorithm, ALGORITHMS)
    return _imported("auto" if algorithm in OWN_METRICS else algorithm)


@cache
def _imported(name: str) -> Method:
    return import_module(f"{__package__}.{name}").METHOD
