"""`assess`: how well a map agrees with reference data."""

import json
import re
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, OptionError, require_choice
from quantize.raster.assessing.result import Assessment, Pairs, matched
from quantize.raster.geometry.grid import Window
from quantize.raster.geometry.vectors import Shapes, is_vector_file
from quantize.raster.io.gdal import environment, open_raster
from quantize.raster.maps.class_map import ClassMap
from quantize.raster.maps.geotiff import NAMES_TAG
from quantize.raster.scenes.bands import SceneLike
from quantize.raster.scenes.labelled import is_labelled, labelled_bands
from quantize.raster.scenes.scene import Scene
from quantize.running.parallel import ordered_map, using_jobs
from quantize.support.choices import MATCHINGS
from quantize.support.limits import MAX_CLASSES
from quantize.support.phrases import phrase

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
                    work = partial(_raster_pairs, scene, truth, nodata)
                    pairs = sum(ordered_map(work, scene.windows()), Pairs())
    if missed := sum(count for (value, _), count in pairs.items() if value == 0):
        notes.append(
            phrase(
                "{count:,} reference pixels or points lie where the map has no data, "
                "and are left out.",
                count=missed,
            )
        )
    pairs = Pairs({pair: count for pair, count in pairs.items() if pair[0] != 0})
    if not pairs:
        raise InputError("no labelled reference lies where the map has data")
    return matched(pairs, names, matching, notes)


def _open_map(source: ClassMap | SceneLike) -> tuple[Scene, list[str]]:
    if isinstance(source, ClassMap):
        band = Scene.of_classes(source.store).bands[0]
        band = replace(band, source=replace(band.source, grid=source.grid))
        names = list(source.legend.names) if source.legend.is_named else []
        return Scene((band,), source.grid, are_classes=True), names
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
    notes.append(
        phrase("The reference's classes are taken from the property {field!r}.", field=field)
    )
    classes = [_class_of(each.get(field)) for each in shapes.properties]
    pairs, unmet = Pairs(), {n for n, name in enumerate(classes, 1) if name is not None}
    for found in ordered_map(partial(_shape_pairs, scene, shapes), scene.windows()):
        for (value, feature), count in found.items():
            if (name := classes[feature - 1]) is not None:
                pairs[value, name] += count
                unmet.discard(feature)
    if unmet:
        lost = ", ".join(sorted({str(classes[feature - 1]) for feature in unmet}))
        notes.append(
            phrase(
                "Reference features that lie outside the map, under others or between pixel "
                "centres are left out: {count:,}, of the classes {names}.",
                count=len(unmet),
                names=lost,
            )
        )
    return pairs


def _class_of(value: Any) -> int | str | None:
    """1, 1.0 and "1" are one class."""
    text = "" if value is None else str(value).strip()
    whole = re.fullmatch(r"(0|-?[1-9][0-9]{0,17})(?:\.0+)?", text)
    return int(whole[1]) if whole else text or None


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
