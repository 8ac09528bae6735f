"""Find a metric by its name."""

from functools import cache
from importlib import import_module

from quantize.cluster.metrics.base import Metric
from quantize.errors import require_choice
from quantize.support.choices import METRICS, OWN_METRICS

# Some can be asked for only through their algorithm.
NAMES = tuple(dict.fromkeys([*METRICS, *OWN_METRICS.values()]))


def metric_kind(metric: str | Metric) -> type[Metric]:
    """The class of a metric or of a metric's name, to ask for its properties.

    >>> metric_kind("correlation").is_angle, metric_kind("manhattan").center_name
    (True, 'median')
    """
    if isinstance(metric, Metric):
        return type(metric)
    return _imported(require_choice("metric", metric, NAMES))


@cache
def _imported(name: str) -> type[Metric]:
    return import_module(f"{__package__}.{name}").METRIC
