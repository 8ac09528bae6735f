"""Saved models: versioned JSON, never pickle."""

import json
import re
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.cluster.metrics.hamming import Mismatch
from quantize.cluster.metrics.registry import metric_kind
from quantize.cluster.models.gaussians import Gaussians
from quantize.cluster.models.scaling import Scaling
from quantize.cluster.result import Model
from quantize.errors import (
    InputError,
    OptionError,
    require_choice,
    require_number,
    require_whole,
    unknown_version,
)
from quantize.support.choices import SCALINGS, SEGMENT_SPACES
from quantize.support.files import PathLike, write_bytes
from quantize.support.inputs import protect
from quantize.support.limits import (
    MAX_CLASS_VALUE,
    MAX_CLASSES,
    MAX_PRIOR_RADIUS,
    MAX_REFINED_CLASSES,
    MAX_SIGMA,
)

FORMAT_NAME, FORMAT_VERSION = "quantize-model", 2
# What version 1 lacked.
ADDED_IN_VERSION_2: dict[str, Any] = {
    "gaussians": None,
    "class_names": (),
    "picture": None,
    "bands": (),
    "takes_stored_values": True,
    "prior": {},
    "class_values": (),
    "relations": None,
}
SMOOTHING_KEYS = ("sigma", "edge", "knee")
MAX_MODEL_BYTES = 200_000_000


@dataclass(frozen=True)
class PictureSettings:
    """How a picture's pixels become points."""

    space: str
    flatten: bool = False
    smooth: float = 0
    white: int | None = None  # for deep samples whose files do not say where white is


@dataclass(frozen=True)
class ModelBand:
    """What a band measured. Empty text and 0 stand for what was not known."""

    unit: str = ""
    channel: str = ""  # its common name, such as "nir"
    low: float = 0  # nanometres
    high: float = 0


@dataclass(frozen=True, eq=False)
class BandRelations:
    """How the dates of a series vary together, as one Gaussian."""

    means: Array
    spreads: Array
    precision: Array  # the inverse of the covariance of (value - mean) / spread


@dataclass(frozen=True, eq=False)
class SavedModel:
    """What gives new rows, scenes or pictures the same cluster numbers."""

    kind: str  # "table", "scene" or "picture"
    names: tuple[str, ...]  # of the columns or bands
    scaling: Scaling  # of the columns that hold numbers
    model: Model
    projection: Array | None = None  # (bands, components), applied after scaling
    smoothing: dict[str, float] = field(default_factory=dict)
    colors: tuple[str, ...] = ()
    gaussians: Gaussians | None = None  # if given, they decide the classes, not the nearest centre
    class_names: tuple[str, ...] = ()
    picture: PictureSettings | None = None
    bands: tuple[ModelBand, ...] = ()
    takes_stored_values: bool = False  # and not the reflectance of a product, as in version 1
    prior: dict[str, Any] = field(default_factory=dict)  # the radius and strength of a spatial one
    class_values: tuple[int, ...] = ()  # what a map holds for each class, if not 1, 2 and so on
    relations: BandRelations | None = None  # if given, they fill the gaps in a series

    @property
    def classes(self) -> int:
        return self.gaussians.classes if self.gaussians else len(self.model.centers)

    def save(self, path: PathLike) -> None:
        write_bytes(path, f"{self.to_json()}\n".encode())

    def to_json(self) -> str:
        document = {
            "format": FORMAT_NAME,
            "version": FORMAT_VERSION,
            "kind": self.kind,
            "names": self.names,
            "scaling": vars(self.scaling),
            "projection": self.projection,
            "smoothing": self.smoothing,
            "metric": {"name": self.model.metric.name, **vars(self.model.metric)},
            "centers": self.model.centers,
            "colors": self.colors,
            "gaussians": self.gaussians and asdict(self.gaussians),
            "class_names": self.class_names,
            "picture": self.picture and asdict(self.picture),
            "bands": [asdict(band) for band in self.bands],
            "takes_stored_values": self.takes_stored_values,
            "prior": self.prior,
            "class_values": self.class_values,
            "relations": self.relations and asdict(self.relations),
        }
        return json.dumps(document, ensure_ascii=False, default=lambda array: array.tolist())

    @classmethod
    def load(cls, source: "PathLike | SavedModel", kind: str) -> "SavedModel":
        protect(source)
        saved = source if isinstance(source, SavedModel) else _read(Path(source))
        if saved.kind != kind:
            raise InputError(f"the model was fitted to a {saved.kind}, not to a {kind}")
        return saved


def refuse_fitting(**options: object) -> None:
    """Raise if an option that decides a model is given beside a saved one."""
    for name, value in options.items():
        if value is not None:
            raise OptionError(f"a saved model has been fitted already, so it takes no {name}")


def _read(path: Path) -> SavedModel:
    try:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise ValueError("it is far larger than any model")
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict) or document.get("format") != FORMAT_NAME:
            raise ValueError("it was not written by --save-model")
        if document["version"] == 1:
            document |= ADDED_IN_VERSION_2
        elif document["version"] != FORMAT_VERSION:
            raise ValueError(unknown_version(document["version"], FORMAT_VERSION))
        return _checked(_parsed(document))
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from error
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a usable model: {cause}") from error


def _parsed(document: dict[str, Any]) -> SavedModel:
    names = tuple(map(str, document["names"]))
    stored = document["scaling"]
    state = document["metric"]
    curves = [_numbers(curve, 2) for curve in stored["curves"]]
    scaling = Scaling(
        stored["kind"], _numbers(stored["offsets"], 1), _numbers(stored["spreads"], 1), curves
    )
    kind: Any = metric_kind(state["name"])
    values = (_numbers(state[f.name]) if f.type is Array else state[f.name] for f in fields(kind))
    projection = None if document["projection"] is None else _numbers(document["projection"], 2)
    columns = len(names) if projection is None else projection.shape[1]
    model = Model(kind(*values), _numbers(document["centers"], 2), columns)
    smoothing = {key: float(_numbers(value, 0)) for key, value in document["smoothing"].items()}
    colors = tuple(map(str, document["colors"]))
    return SavedModel(
        str(document["kind"]),
        names,
        scaling,
        model,
        projection,
        smoothing,
        colors,
        None if document["gaussians"] is None else _gaussians(document["gaussians"], columns),
        tuple(map(str, document["class_names"])),
        None if document["picture"] is None else _picture_settings(document["picture"], names),
        tuple(map(_band, document["bands"])),
        bool(document["takes_stored_values"]),
        _prior(document["prior"]) if document["prior"] else {},
        tuple(require_whole("a class", v, 1, MAX_CLASS_VALUE) for v in document["class_values"]),
        None if document["relations"] is None else _relations(document["relations"], len(names)),
    )


def _band(stored: dict[str, Any]) -> ModelBand:
    low, high = _numbers([stored["low"], stored["high"]], 1).tolist()
    return ModelBand(str(stored["unit"]), str(stored["channel"]), low, high)


def _prior(stored: dict[str, Any]) -> dict[str, Any]:
    return {
        "radius": require_whole("its prior's radius", stored["radius"], 0, MAX_PRIOR_RADIUS),
        "strength": require_number("its prior's strength", stored["strength"], 1),
    }


def _relations(stored: dict[str, Any], columns: int) -> BandRelations:
    means, spreads = _numbers([stored["means"], stored["spreads"]], 2)
    precision = _numbers(stored["precision"], 2)
    if not (precision.shape == means.shape * 2 == (columns, columns) and spreads.all()):
        raise ValueError("the relations of its bands do not fit them")
    np.linalg.cholesky(precision)  # Raises a ValueError unless it is positive definite.
    return BandRelations(means, spreads, precision)


def _gaussians(stored: dict[str, Any], columns: int) -> Gaussians:
    means, covariances = _numbers(stored["means"], 2), _numbers(stored["covariances"], 3)
    priors, owners = _numbers(stored["priors"], 1), _numbers(stored["owners"], 1)
    if not (
        covariances.shape == (*means.shape, columns) == (len(owners), columns, columns)
        and len(priors) == len(owners)
        and priors.min() >= 0 < priors.max()
        and np.isin(owners, range(MAX_CLASSES)).all()
    ):
        raise ValueError("its Gaussians do not fit together")
    gaussians = Gaussians(means, covariances, priors, owners.astype(np.int64))
    with np.errstate(all="ignore"):
        for part in gaussians.densities:
            _numbers(part)
    return gaussians


def _picture_settings(stored: dict[str, Any], names: tuple[str, ...]) -> PictureSettings:
    space = require_choice("its space", stored["space"], SEGMENT_SPACES)
    if len(names) != (2 if space == "ab" else 3):
        raise ValueError("its centres do not fit its space")
    white = stored["white"]
    return PictureSettings(
        space,
        bool(stored["flatten"]),
        require_number("its smoothing", stored["smooth"], 0, MAX_SIGMA),
        None if white is None else require_whole("its white", white, 1, 0xFFFF),
    )


def _checked(saved: SavedModel) -> SavedModel:
    """The kernels check no bounds, so the parts must be shown to fit together."""
    metric, scaling = saved.model.metric, saved.scaling
    numeric = metric.categories.count(None) if isinstance(metric, Mismatch) else len(saved.names)
    embedded = metric.embed(metric.rows(np.ones((1, saved.model.columns))))
    if not (
        scaling.kind in SCALINGS
        and len(scaling.offsets) == len(scaling.spreads) == numeric
        and scaling.spreads.all()
        and [len(curve) for curve in scaling.curves]
        == [2] * numeric * (scaling.kind in ("rank", "normal"))
        and (saved.projection is None or len(saved.projection) == numeric)
        and saved.model.centers.shape[1:] == embedded.shape[1:]
        and len(saved.colors) == saved.classes * (saved.kind != "table")
        and len(saved.bands) in (0, len(saved.names))
        and len(saved.class_names) in (0, saved.classes)
        and len(set(saved.class_values)) == len(saved.class_values) in (0, saved.classes)
        and not (saved.kind == "scene" and saved.gaussians and saved.classes > MAX_REFINED_CLASSES)
        and (saved.picture is not None) == (saved.kind == "picture")
        and all(re.fullmatch(r"#[0-9a-f]{6}", color) for color in saved.colors)
        and set(saved.smoothing) in (set(), set(SMOOTHING_KEYS))
        and 0 <= saved.smoothing.get("sigma", 0) <= MAX_SIGMA
        and saved.smoothing.get("edge", 1) > 0
    ):
        raise ValueError("its parts do not fit together")
    return saved


def _numbers(values: Any, axes: int | None = None) -> Array:
    array = np.array(values, np.float64)
    if not np.isfinite(array).all() or axes not in (None, array.ndim):
        raise ValueError("it holds something other than the numbers expected")
    return array
