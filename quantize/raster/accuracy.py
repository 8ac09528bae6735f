"""`assess`: how well a map agrees with reference data."""

import json
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from quantize.choices import MATCHINGS
from quantize.csv_text import write_csv
from quantize.errors import InputError, OptionError, require_choice
from quantize.files import PathLike
from quantize.kernels.native import Array
from quantize.limits import MAX_CLASSES
from quantize.parallel import ordered_map, using_jobs
from quantize.raster.bands import SceneLike
from quantize.raster.class_map import ClassMap
from quantize.raster.gdal import environment, open_raster
from quantize.raster.geotiff import NAMES_TAG
from quantize.raster.grid import Window
from quantize.raster.labelled import is_labelled, labelled_bands
from quantize.raster.scene import Scene
from quantize.raster.vectors import Shapes, is_vector_file

LIKELY_FIELDS = (
    "class",
    "label",
    "class_name",
    "classname",
    "landcover",
    "name",
    "class_id",
    "code",
    "类别",
)
UNMATCHED = "unmatched"
Pairs = Counter[tuple[Any, Any]]  # how often a map's value meets a reference class


@dataclass(frozen=True, eq=False)
class Assessment:
    """Rows of the matrix are reference classes; columns are the same classes as mapped, then
    one for values that match no class."""

    classes: tuple[str, ...]
    matrix: Array
    matching: str
    matches: dict[int, str | None]  # the class of each value of the map
    notes: tuple[str, ...] = ()

    @property
    def overall(self) -> float:
        return float(self.matrix.trace() / self.matrix.sum())

    @property
    def kappa(self) -> float:
        shares = self.matrix / self.matrix.sum()
        chance = float(shares.sum(axis=1) @ shares.sum(axis=0)[:-1])
        return (self.overall - chance) / (1 - chance) if chance < 1 else np.nan

    @property
    def producers(self) -> Array:
        """The share of each reference class that is mapped as it."""
        return _shares(self.matrix.diagonal(), self.matrix.sum(axis=1))

    @property
    def users(self) -> Array:
        """The share of what is mapped as each class that is right; NaN if nothing is."""
        return _shares(self.matrix.diagonal(), self.matrix.sum(axis=0)[:-1])

    @property
    def f1(self) -> Array:
        return _shares(
            2 * self.matrix.diagonal(), self.matrix.sum(axis=1) + self.matrix.sum(axis=0)[:-1]
        )

    def rows(self) -> list[list[Any]]:
        """The matrix and each class's accuracies, with headings."""
        shown = len(self.classes) + bool(self.matrix[:, -1].any())
        header = [
            "reference \\ map",
            *[*self.classes, UNMATCHED][:shown],
            "producer's",
            "user's",
            "F1",
        ]
        scores = np.column_stack([self.producers, self.users, self.f1]).round(4).tolist()
        each = zip(self.classes, self.matrix[:, :shown].tolist(), scores, strict=True)
        return [header, *([name, *counts, *map(_plain, row)] for name, counts, row in each)]

    def to_dict(self) -> dict[str, Any]:
        by_class = {
            name: list(map(_plain, getattr(self, name).tolist()))
            for name in ("producers", "users", "f1")
        }
        matches = {str(value): name for value, name in self.matches.items()}
        figures = {
            "overall": self.overall,
            "kappa": _plain(self.kappa),
            "samples": int(self.matrix.sum()),
        }
        matrix = {"classes": list(self.classes), "matrix": self.matrix.tolist()}
        return {**figures, "matching": self.matching, "matches": matches, **matrix, **by_class}

    def save(self, path: PathLike) -> None:
        """Write CSV."""
        totals: list[list[Any]] = [
            ["overall", round(self.overall, 4)],
            ["kappa", _plain(round(self.kappa, 4))],
        ]
        write_csv(path, [*self.rows(), *totals, ["matching", self.matching]])


def assess(
    class_map: ClassMap | SceneLike,
    reference: ClassMap | SceneLike,
    *,
    matching: str | None = None,
    field: str | None = None,
    nodata: float = 0,
    jobs: int | None = None,
) -> Assessment:
    """Compare a map with a reference raster or array, or with GeoJSON polygons or points.

    `matching` gives each value of the map a class: by `majority`, `one-to-one`, or `none` to
    compare names or numbers as they are. The default is none for a map that shares a class name
    with the reference, and majority otherwise. `field` is the GeoJSON property with the class.
    `nodata` marks unlabelled pixels of a raster.

    >>> assess(np.array([[1, 1, 2, 3]]), np.array([[7, 7, 9, 9]])).matches
    {1: '7', 2: '9', 3: '9'}
    """
    if matching is not None:
        require_choice("matching", matching, MATCHINGS)
    notes: list[str] = []
    with using_jobs(jobs), environment():
        scene, names = _open_map(class_map)
        with closing(scene):
            if not isinstance(reference, ClassMap) and is_vector_file(reference):
                pairs = _vector_pairs(scene, Shapes.read(str(reference), scene.grid), field, notes)
            else:
                with closing(_open_map(reference)[0].on(scene.grid)) as truth:
                    pairs = sum(
                        ordered_map(partial(_raster_pairs, scene, truth, nodata), scene.windows()),
                        Pairs(),
                    )
    if missed := sum(count for (value, _), count in pairs.items() if value == 0):
        notes.append(
            f"{missed:,} reference pixels or points lie where the map has no data, "
            "and are left out."
        )
    pairs = Pairs({pair: count for pair, count in pairs.items() if pair[0] != 0})
    if not pairs:
        raise InputError("no labelled reference lies where the map has data")
    return _assessment(pairs, names, matching, notes)


def _open_map(source: ClassMap | SceneLike) -> tuple[Scene, list[str]]:
    if isinstance(source, ClassMap):
        scene = Scene.of_classes(source.store)
        band = replace(scene.bands[0], source=replace(scene.bands[0].source, grid=source.grid))
        return replace(scene, bands=(band,), grid=source.grid), list(
            source.legend.names
        ) * source.legend.is_named
    if is_labelled(source):
        band = labelled_bands(source)[0]
        return Scene((band,), band.source.grid, are_classes=True), []
    if not isinstance(source, str | Path):
        return Scene.of_classes(source), []
    with open_raster(str(source)) as dataset:
        return Scene.of_classes(source), json.loads(dataset.tags().get(NAMES_TAG, "[]"))


def _raster_pairs(scene: Scene, truth: Scene, nodata: float, window: Window) -> Pairs:
    piece = truth.read(window)
    return _pairs(scene, window, piece.raw[0], piece.valid & (piece.raw[0] != nodata))


def _pairs(scene: Scene, window: Window, classes: Array, labelled: Array) -> Pairs:
    if not labelled.any():
        return Pairs()
    piece = scene.read(window)
    both = np.where(piece.valid, piece.raw[0], 0)[labelled], classes[labelled]
    (values, rows), (kinds, columns) = map(_levels, both)
    counts = np.bincount(rows * len(kinds) + columns)
    return Pairs(
        {
            (values[at // len(kinds)], kinds[at % len(kinds)]): int(counts[at])
            for at in np.flatnonzero(counts)
        }
    )


def _levels(values: Array) -> tuple[list[int], Array]:
    """The distinct values, and the position of each value among them."""
    if values.dtype == np.uint8:
        return list(range(int(values.max()) + 1)), values.astype(np.int64)
    levels = np.unique(values)
    if len(levels) > MAX_CLASSES or (levels % 1).any():
        raise InputError("the map or the reference holds measurements, not class numbers")
    return [int(level) for level in levels], levels.searchsorted(values)


def _vector_pairs(scene: Scene, shapes: Shapes, field: str | None, notes: list[str]) -> Pairs:
    field = _class_field(shapes.properties, field)
    notes.append(f"The reference's classes are taken from the property {field!r}.")
    pairs = Pairs()
    for found in ordered_map(partial(_shape_pairs, scene, shapes), scene.windows()):
        for (value, feature), count in found.items():
            if (name := shapes.properties[feature - 1].get(field)) not in (None, ""):
                is_whole = isinstance(name, int | float) and name == int(name)
                pairs[value, int(name) if is_whole else str(name).strip()] += count
    return pairs


def _shape_pairs(scene: Scene, shapes: Shapes, window: Window) -> Pairs:
    burned = shapes.burned(window)
    pairs = _pairs(scene, window, burned, burned > 0)
    places = shapes.points[:, 1:] - [window.rows.start, window.columns.start]
    if (inside := ((places >= 0) & (places < window.shape)).all(axis=1)).any():
        piece = scene.read(window)
        values = np.where(piece.valid, piece.raw[0], 0)[tuple(places[inside].T)].astype(int)
        pairs.update(zip(values.tolist(), (shapes.points[inside, 0] + 1).tolist(), strict=True))
    return pairs


def _class_field(properties: list[dict[str, Any]], field: str | None) -> str:
    names = list(dict.fromkeys(name for each in properties for name in each))
    wanted = [field] if field else names if len(names) == 1 else LIKELY_FIELDS
    for name in (name for want in wanted for name in names if name.casefold() == want.casefold()):
        return name
    raise OptionError(
        f"say with --field which property holds the class; there are: {', '.join(names) or 'none'}"
    )


def _assessment(
    pairs: Pairs, names: list[str], matching: str | None, notes: list[str]
) -> Assessment:
    values = sorted({value for value, _ in pairs})
    kinds = sorted({kind for _, kind in pairs}, key=lambda kind: (isinstance(kind, str), kind))
    counts = np.array([[pairs[value, kind] for kind in kinds] for value in values])
    classes = [str(kind) for kind in kinds]
    folded = [name.casefold() for name in classes]
    is_named = (
        bool(names)
        and max(values) <= len(names)
        and not set(folded).isdisjoint(name.casefold() for name in names)
    )
    matching = matching or ("none" if is_named else "majority")
    chosen = np.full(len(values), len(classes))
    if matching == "majority":
        chosen = counts.argmax(axis=1)
    elif matching == "one-to-one":
        from scipy.optimize import linear_sum_assignment

        rows, columns = linear_sum_assignment(counts, maximize=True)
        chosen[rows] = columns
    else:
        for row, value in enumerate(values):
            own = names[value - 1].casefold() if is_named else str(value)
            chosen[row] = folded.index(own) if own in folded else len(classes)
    matrix = counts.T @ (chosen[:, None] == np.arange(len(classes) + 1))
    matches = {value: [*classes, None][at] for value, at in zip(values, chosen, strict=True)}
    return Assessment(tuple(classes), matrix, matching, matches, tuple(notes))


def _shares(parts: Array, wholes: Array) -> Array:
    return np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes > 0)


def _plain(value: float) -> float | None:
    return None if np.isnan(value) else value
