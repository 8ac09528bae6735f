"""Count how often each value of a map meets each class of a reference."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.assessing.strata import classes_in, levels
from quantize.raster.geometry.grid import Window
from quantize.raster.geometry.shapes import Shapes
from quantize.raster.scenes.scene import Scene
from quantize.raster.vectors.fields import Label
from quantize.running.parallel import ordered_map
from quantize.support.limits import MAX_CLASSES
from quantize.support.phrases import phrase

Pairs = Counter[tuple[Any, Any]]  # by the map's value, which is 0 for nodata, and the class


def raster_pairs(scene: Scene, truth: Scene, nodata: float) -> Pairs:
    """With a raster on the same grid, in which `nodata` is unlabelled."""
    return sum(ordered_map(partial(_raster_pairs, scene, truth, nodata), scene.windows()), Pairs())


def on_mapped_pixels(pairs: Pairs, notes: list[str]) -> Pairs:
    """Without the pairs where the map has no data."""
    if missed := sum(count for (value, _), count in pairs.items() if value == 0):
        notes.append(
            phrase(
                "{count:,} reference pixels or points lie where the map has no data, "
                "and are left out.",
                count=missed,
            )
        )
    if not (mapped := Pairs({pair: count for pair, count in pairs.items() if pair[0] != 0})):
        raise InputError("no labelled reference lies where the map has data")
    return mapped


def _raster_pairs(scene: Scene, truth: Scene, nodata: float, window: Window) -> Pairs:
    chip = truth.read(window)
    return _pairs(scene, window, chip.raw[0], chip.valid & (chip.raw[0] != nodata))


def _pairs(
    scene: Scene, window: Window, classes: Array, labelled: Array, most: int = MAX_CLASSES
) -> Pairs:
    """`classes` may hold `most` distinct numbers."""
    if not labelled.any():
        return Pairs()
    values, rows = levels(classes_in(scene, window)[labelled])
    kinds, columns = levels(classes[labelled], most)
    counts = np.bincount(rows * len(kinds) + columns)
    return Pairs(
        {
            (values[at // len(kinds)], kinds[at % len(kinds)]): int(counts[at])
            for at in np.flatnonzero(counts)
        }
    )


def feature_pairs(scene: Scene, shapes: Shapes) -> Pairs:
    """By the map's value and the number of a feature, from 0."""
    pairs = Pairs()
    for found in ordered_map(partial(_shape_pairs, scene, shapes), scene.windows()):
        pairs.update({(value, feature - 1): count for (value, feature), count in found.items()})
    return pairs


def labelled_pairs(found: Pairs, classes: list[Label | None], notes: list[str]) -> Pairs:
    """From those by feature, each of which has one of `classes`."""
    pairs, unmet = Pairs(), {n for n, name in enumerate(classes) if name is not None}
    for (value, feature), count in found.items():
        if (name := classes[feature]) is not None:
            pairs[value, name] += count
            unmet.discard(feature)
    if unmet:
        lost = ", ".join(sorted({str(classes[feature]) for feature in unmet}))
        notes.append(
            phrase(
                "Reference features that lie outside the map, under others or between pixel "
                "centres are left out: {count:,}, of the classes {names}.",
                count=len(unmet),
                names=lost,
            )
        )
    return pairs


def _shape_pairs(scene: Scene, shapes: Shapes, window: Window) -> Pairs:
    burned = shapes.burned(window)
    pairs = _pairs(scene, window, burned, burned > 0, len(shapes.polygons))
    if len(points := shapes.points_in(window)):
        values = classes_in(scene, window)[points[:, 1], points[:, 2]].astype(int)
        pairs.update(zip(values.tolist(), (points[:, 0] + 1).tolist(), strict=True))
    return pairs
