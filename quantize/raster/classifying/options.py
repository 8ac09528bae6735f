"""Check the options that decide a model of a scene, or load the model that replaces them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from quantize.cluster.fit import check_options
from quantize.cluster.metrics.registry import metric_kind
from quantize.cluster.models.saved import SavedModel, refuse_fitting
from quantize.cluster.options import KMeansOptions
from quantize.errors import OptionError, require_choice, require_number, require_whole
from quantize.raster.classifying.field_data import FieldDataLike
from quantize.raster.scenes.opening import PixelOptions
from quantize.support.choices import (
    DEFAULT_SCENE_SCALE,
    FITTED_PIXELS,
    REFINEMENTS,
    SCALINGS,
    FittedPixels,
    Refinement,
    ScaleName,
    StartName,
)
from quantize.support.files import PathLike
from quantize.support.inputs import protect
from quantize.support.limits import MAX_CLASSES, MAX_REFINED_CLASSES, MAX_SIGMA

# The most principal components. Tuned on the labelled scenes of docs/classifying.md.
REFINED_COMPONENTS, TRAINED_COMPONENTS = 10, 30


class ModelOptions(KMeansOptions, total=False):
    """What decides a model of a scene, beside k; `classify` describes each option."""

    scale: ScaleName | None
    pca: int | None
    smooth: float | None
    fit: FittedPixels | None
    init: StartName | ArrayLike | None
    refine: Refinement | None
    train: FieldDataLike | None
    field: str | None


class ClassifyOptions(PixelOptions, ModelOptions, total=False):
    """The options of `classify` that the verbs hand on."""

    model: PathLike | SavedModel | None
    majority: int
    min_size: int
    classes: PathLike | Mapping[int, str] | None
    window: int | None


def plan_of(
    k: int | Sequence[int] | None, options: ClassifyOptions, confidence: bool
) -> "SavedModel | Fitting":
    """`model_or_fitting` with those of the options that concern it."""
    own: dict[str, Any] = {n: v for n, v in options.items() if n in ModelOptions.__annotations__}
    return model_or_fitting(options.get("model"), k, confidence=confidence, **own)


def load_model(model: PathLike | SavedModel, **fitting_options: object) -> SavedModel:
    """A saved model of a scene. Raises if any option for fitting one is given beside it."""
    refuse_fitting(**fitting_options)
    protect(model)
    return SavedModel.load(model, "scene")


@dataclass(frozen=True, eq=False)
class Fitting:
    """The options that decide a model, checked. `ks` is empty if field data gives the classes."""

    ks: list[int]
    scale: ScaleName
    pca: int | None
    smooth: float | None
    fit: FittedPixels | None
    init: StartName | ArrayLike | None
    refine: Refinement
    train: FieldDataLike | None
    field: str | None
    options: KMeansOptions

    @property
    def names_its_kmeans(self) -> bool:
        """Then the clusters are to be those of that very k-means."""
        return self.init is not None or not self.options.keys().isdisjoint({"algorithm", "metric"})

    def components(self, bands: int) -> int | None:
        """Gaussians in very many bands would be slow, and would fit the noise."""
        most = REFINED_COMPONENTS if self.ks else TRAINED_COMPONENTS
        is_free = self.refine != "none" and not self.pca and "metric" not in self.options
        return most if is_free and bands > most else self.pca


def model_or_fitting(
    model: PathLike | SavedModel | None,
    k: int | Sequence[int] | None,
    *,
    scale: ScaleName | None = None,
    pca: int | None = None,
    smooth: float | None = None,
    fit: FittedPixels | None = None,
    init: StartName | ArrayLike | None = None,
    refine: Refinement | None = None,
    train: FieldDataLike | None = None,
    field: str | None = None,
    confidence: bool = False,
    **options: Unpack[KMeansOptions],
) -> SavedModel | Fitting:
    """Load the model, or check the options for fitting one, before any work."""
    if model is not None:
        steps = {"scale": scale, "pca": pca, "smooth": smooth, "fit": fit, "init": init}
        saved = load_model(model, k=k, refine=refine, train=train, field=field, **steps, **options)
        require_probabilities(not confidence or saved.gaussians is not None)
        return saved
    if k is None and train is None:
        raise OptionError("give the number of classes, k, or field data, or a saved model")
    if field is not None and train is None:
        raise OptionError("a field names the classes of field data, so it needs train")
    ks = [] if k is None else [require_whole("k", n, 1, MAX_CLASSES) for n in np.ravel(k).tolist()]
    if not ks:
        _refuse_clustering(k=k, fit=fit, init=init, **{**options, "seed": None})
    if pca is not None:
        require_whole("pca", pca, 1)
    if fit is not None:
        require_choice("fit", fit, FITTED_PIXELS)
    require_number("smooth", smooth or 0, 0, MAX_SIGMA)
    scale = _scale_for_metric(scale, pca, options)
    fitting = Fitting(ks, scale, pca, smooth, fit, init, "none", train, field, options)
    fitting = replace(fitting, refine=_refinement(refine, fitting))
    require_probabilities(not confidence or fitting.refine != "none")
    return fitting


def require_probabilities(has_them: bool) -> None:
    if not has_them:
        raise OptionError(
            "plain k-means gives no probabilities, so confidence needs classes that are refined "
            "or trained"
        )


def _refuse_clustering(**options: object) -> None:
    for name in (name for name, value in options.items() if value is not None):
        raise OptionError(f"classes that are trained without a k take no {name}")


def _scale_for_metric(
    scale: ScaleName | None, pca: int | None, options: KMeansOptions
) -> ScaleName:
    metric = metric_kind(check_options(**options))
    if metric.is_categorical:
        raise OptionError("bands are quantities, not categories, so they have no modes")
    if metric.is_angle and (scale not in (None, "none") or pca):
        raise OptionError("the spectral angle needs unscaled bands; scaling or PCA would undo it")
    scale = scale or ("none" if metric.is_angle else DEFAULT_SCENE_SCALE)
    require_choice("scale", scale, SCALINGS)
    return scale


def _refinement(refine: Refinement | None, fitting: Fitting) -> Refinement:
    are_too_many = max(fitting.ks, default=0) > MAX_REFINED_CLASSES
    if refine is None:
        return "none" if fitting.names_its_kmeans or are_too_many else "spatial"
    require_choice("refine", refine, REFINEMENTS)
    if refine != "none" and are_too_many:
        raise OptionError(f"no more than {MAX_REFINED_CLASSES} classes can be refined")
    # Trained classes are Gaussians from the start, so only the prior can be left out.
    return "likelihood" if refine == "none" and not fitting.ks else refine
