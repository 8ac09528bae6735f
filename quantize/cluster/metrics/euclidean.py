"""Ordinary k-means."""

from quantize.cluster.metrics.base import Metric


class Euclidean(Metric):
    """Squared Euclidean distance, with means as centres."""

    name = scipy_name = "euclidean"
    is_euclidean = keeps_units = overshoots = True


METRIC = Euclidean
