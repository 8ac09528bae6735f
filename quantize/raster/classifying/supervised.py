"""Classes from field data: trained on it, or only named by it."""

import math

import numpy as np

from quantize._typing import Array
from quantize.cluster.models.gaussians import Gaussians
from quantize.cluster.models.saved import SavedModel
from quantize.cluster.models.training import train_classes
from quantize.errors import InputError
from quantize.raster.classifying.field_data import Examples
from quantize.raster.classifying.validation import Validation, cross_validate
from quantize.spatial.prior import SpatialPrior

# A few sites show less than all of a class's variety, so trained likelihoods are too sure of
# themselves, and more so in many bands. Tuned on the labelled scenes of docs/classifying.md.
PRIOR_RADIUS, PRIOR_STRENGTH, USUAL_BANDS = 3, 8.0, 6


def trained_prior(features: int) -> SpatialPrior:
    return SpatialPrior(PRIOR_RADIUS, PRIOR_STRENGTH * math.sqrt(max(1, features / USUAL_BANDS)))


def train_on(examples: Examples, seed: int) -> tuple[Gaussians, Validation]:
    """Gaussians for each class of the examples."""
    points, labels = examples.points, examples.labels
    if len(examples.names) < 2:
        raise InputError(
            f"the field data has only the class {examples.names[0]} in the scene; "
            "training needs two, but with a k one can name clusters"
        )
    gaussians = train_classes(points, labels, seed=seed)
    return gaussians, cross_validate(
        examples, lambda used: train_classes(points[used], labels[used], seed=seed).label(points)
    )


def name_clusters(model: SavedModel, examples: Examples) -> tuple[tuple[str, ...], Validation]:
    """Each cluster's name: the commonest class of the examples in it, or its number if none is."""
    clusters = (model.gaussians or model.model).label(examples.points)
    none = len(examples.names)

    def classes(used: Array | slice) -> Array:
        votes = np.zeros((model.classes, none), np.int64)
        np.add.at(votes, (clusters[used], examples.labels[used]), 1)
        return np.where(votes.any(axis=1), votes.argmax(axis=1), none)

    names = tuple(
        f"class {number}" if label == none else examples.names[label]
        for number, label in enumerate(classes(slice(None)), 1)
    )
    return names, cross_validate(examples, lambda used: classes(used)[clusters])
