import inspect

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from quantize import OptionError, kmeans, sweep
from quantize.cluster.fit import check_options
from quantize.cluster.methods.registry import method_named
from quantize.cluster.metrics.registry import NAMES, metric_kind
from quantize.cluster.options import ArrayOptions, ArraySettings
from quantize.support.choices import ALGORITHMS, METRICS, SETTINGS
from tests.reference import blobs


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kmeans([1, 2], 1, max_iters=3), "max_iters is unknown; did you mean max_iter"),
        (lambda: kmeans([1, 2], 1, batchsize=3), "did you mean batch_size"),
        (lambda: sweep([1, 2], job=1), "did you mean jobs"),
        (lambda: check_options(metrik="cosine"), "did you mean metric"),
        (lambda: kmeans([1, 2], 1, zzz=1), "zzz is unknown$"),
    ],
)
def test_a_mistyped_option_is_named_with_the_nearest_right_one(call, message):
    with pytest.raises(OptionError, match=message):
        call()


def test_the_typed_options_are_those_that_kmeans_takes():
    settings = {name for names in SETTINGS.values() for name in names}
    assert settings == set(ArraySettings.__annotations__)
    own = set(inspect.signature(kmeans).parameters) - {"points", "k", "weights", "jobs", "settings"}
    assert own | settings == set(ArrayOptions.__annotations__)


def test_every_name_has_its_module():
    assert tuple(metric_kind(name).name for name in NAMES) == NAMES
    assert all(callable(method_named(name).run) for name in ALGORITHMS)


@pytest.mark.parametrize(
    "options", [*({"metric": name} for name in METRICS), {"algorithm": "kernel", "gamma": 0.1}]
)
def test_a_metric_gives_the_options_that_fit_it_again(options):
    points = blobs(0, 80, 4).round()
    first = kmeans(points, 3, **options)
    metric = first.model.metric
    assert kmeans(points, 3, **metric.options()).sse == first.sse
    assert metric_kind(metric) is metric_kind(metric.name)
    if metric.scipy_name:
        extra = {"VI": np.linalg.inv(np.cov(points.T))} if metric.name == "mahalanobis" else {}
        distances = cdist(points, first.centers, metric.scipy_name, **extra)
        np.testing.assert_array_equal(distances.argmin(axis=1), first.labels)
