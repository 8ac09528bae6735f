"""The pixels that field data labels: by polygons, points or a raster of classes."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, OptionError
from quantize.raster.geometry.grid import Window
from quantize.raster.geometry.shapes import Shapes
from quantize.raster.geometry.vectors import Vectors
from quantize.raster.maps.geotiff import class_names_in
from quantize.raster.pixels.features import Features
from quantize.raster.pixels.sampling import FIXED_SIDE
from quantize.raster.scenes.scene import Scene
from quantize.raster.vectors.fields import Label, class_labels
from quantize.raster.vectors.reading import is_vector_file, read_vectors, vector_files
from quantize.running.parallel import ordered_map
from quantize.support.files import PathLike
from quantize.support.limits import MAX_CLASS_VALUE, MAX_REFINED_CLASSES
from quantize.support.phrases import phrase

FieldDataLike = PathLike | Array
# Of each class, so many pixels are kept from all windows together, or else from each.
KEPT_PIXELS, KEPT_IN_A_WINDOW = 20_000, 200


def field_data_files(source: FieldDataLike | None) -> tuple[str, ...]:
    """The files that it consists of, which no output may replace."""
    if source is None or isinstance(source, np.ndarray):
        return ()
    return vector_files(source) if is_vector_file(source) else Scene.of_classes(source).files


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled pixels. The classes count from 0, and each has some."""

    points: Array
    labels: Array
    sites: Array  # the same number for the pixels of one polygon, or of one patch of a raster
    names: tuple[str, ...]
    values: tuple[int, ...]  # what the map is to hold for each class


@dataclass(frozen=True, eq=False)
class FieldData:
    """Either a raster of classes, or shapes with the class of each feature."""

    source: Scene | Vectors
    classes: Sequence[Label | None] = ()

    @classmethod
    def read(cls, source: FieldDataLike, field: str | None, notes: list[str]) -> "FieldData":
        if is_vector_file(source):
            vectors = read_vectors(source)
            return cls(vectors, class_labels(vectors, field, notes))
        if field is not None:
            raise OptionError("the field data is a raster, which has no fields")
        return cls(Scene.of_classes(source, notes))

    def examples(self, scenes: Sequence[Scene], features: Features, notes: list[str]) -> Examples:
        """The features of the labelled pixels of one scene, or of many tiles."""
        parts: list[_Part] = []
        for scene in scenes:
            parts += self._parts_in(replace(features, scene=scene), len(scenes), notes)
        if not any(len(part.points) for part in parts):
            raise InputError("none of the field data lies where the scene has data")
        points, codes = (np.concatenate([part[at] for part in parts]) for at in (0, 1))
        if isinstance(self.source, Vectors):
            labels, sites = [self.classes[code] for code in codes.tolist()], codes
            listed = {label for label in self.classes if label is not None}
        else:
            labels, sites = codes.tolist(), _joined_sites(parts)
            listed = {code for part in parts for code in part.seen}
        found = sorted(set(labels), key=lambda label: (isinstance(label, str), label))
        if lost := sorted(map(str, listed - set(found))):
            notes.append(
                phrase(
                    "These classes cover no pixel that has data, and are left out: {names}.",
                    names=", ".join(lost),
                )
            )
        if len(found) > MAX_REFINED_CLASSES:
            raise InputError(
                f"the field data has {len(found):,} classes; the most is {MAX_REFINED_CLASSES}"
            )
        numbers = {label: number for number, label in enumerate(found)}
        classes = np.array([numbers[label] for label in labels])
        return Examples(points, classes, sites, self._names(found), _values(found))

    def _parts_in(self, features: Features, tiles: int, notes: list[str]) -> list["_Part"]:
        with closing(features.scene) as scene:
            windows = scene.windows(FIXED_SIDE)
            most = max(KEPT_IN_A_WINDOW, KEPT_PIXELS // len(windows) // tiles)
            try:
                if isinstance(self.source, Vectors):
                    shapes = Shapes.on(scene.grid, self.source, notes)
                    work = partial(_under_shapes, features, shapes, _numbered(self.classes), most)
                    return list(ordered_map(work, windows, portable=True))
                raster = self.source.on(scene.grid)
            except InputError as error:
                if tiles > 1:  # Field data need not reach every tile.
                    return []
                raise InputError(f"the field data does not suit the scene: {error}") from error
            with closing(raster):
                work = partial(_under_raster, features, raster, most)
                return list(ordered_map(work, windows, portable=True))

    def _names(self, found: Sequence[Label | None]) -> tuple[str, ...]:
        known = class_names_in(self.source) if isinstance(self.source, Scene) else []
        by_value: dict[Label | None, str] = dict(enumerate(known, 1))
        return tuple(by_value.get(label) or str(label) for label in found)


class _Part(NamedTuple):
    """The examples of one window."""

    points: Array
    codes: Array  # a feature's number, or a raster's value
    patches: Array = np.empty(0, int)  # of a raster: the number of each pixel's patch, from 1
    window: Window | None = None
    rims: tuple[Array, ...] = ()  # the patches and values along the top, left, bottom and right
    seen: tuple[int, ...] = ()


def _under_shapes(
    features: Features, shapes: Shapes, classes: Array, most: int, window: Window
) -> _Part:
    numbers, rows, columns = shapes.pixels_in(window)
    points, kept = _read(features, window, rows, columns, classes[numbers], most)
    return _Part(points, numbers[kept])


def _under_raster(features: Features, raster: Scene, most: int, window: Window) -> _Part:
    from skimage.measure import label

    chip = raster.read(window)
    values = np.where(chip.valid, chip.raw[0], 0)
    if (values % 1).any() or values.min() < 0 or values.max() > MAX_CLASS_VALUE:
        raise InputError(
            f"a raster of field data holds whole numbers up to {MAX_CLASS_VALUE:,}, "
            "and 0 or its nodata value where it has no label"
        )
    values = values.astype(np.int32)
    rows, columns = np.nonzero(values)
    codes, patches = values[rows, columns], label(values, connectivity=2)
    points, kept = _read(features, window, rows, columns, codes, most)
    both = np.array([patches, values])
    rims = both[:, 0].copy(), both[:, :, 0].copy(), both[:, -1].copy(), both[:, :, -1].copy()
    seen = tuple(np.unique(codes).tolist())
    return _Part(points, codes[kept], patches[rows, columns][kept], window, rims, seen)


def _read(
    features: Features, window: Window, rows: Array, columns: Array, classes: Array, most: int
) -> tuple[Array, Array]:
    """The features of up to `most` valid pixels of each class above 0, and which those are."""
    if not classes.any():
        return np.empty((0, features.count), np.float32), np.empty(0, int)
    wider = features.scene.grid.widened(window, features.halo)
    chip, own = features.scene.read(wider), window.within(wider)
    usable = np.flatnonzero(chip.valid[own][rows, columns] & (classes > 0))
    usable = usable[classes[usable].argsort(kind="stable")]
    groups = np.split(usable, np.flatnonzero(np.diff(classes[usable])) + 1)
    kept = np.concatenate([group[:: 1 + len(group) // most] for group in groups])
    return features(chip)[:, *own][:, rows[kept], columns[kept]].T, kept


def _joined_sites(parts: Sequence[_Part]) -> Array:
    """One number for each patch, even if the edge of a window cuts it."""
    from scipy.sparse import coo_array, csgraph

    # No window has more patches than pixels.
    firsts = np.arange(len(parts)) * (FIXED_SIDE**2 + 1)
    links, ending = [np.empty((2, 0), int)], dict[tuple[int, ...], Array]()
    for first, part in zip(firsts, parts, strict=True):
        assert part.window
        (top, bottom), (left, right) = part.window.ranges()
        if top == left == 0:
            ending = {}  # Another tile begins.
        rims = [rim + np.array([[first], [0]]) for rim in part.rims]
        for side, rim in enumerate(rims[:2]):
            if (other := ending.get((side, top, left))) is not None:
                links.append(np.array([rim[0], other[0]])[:, (rim[1] == other[1]) & (rim[1] > 0)])
        ending[0, bottom, left], ending[1, top, right] = rims[2:]
    patches = np.concatenate([p.patches + first for first, p in zip(firsts, parts, strict=True)])
    known, places = np.unique(np.append(patches, np.hstack(links)), return_inverse=True)
    ends = places[len(patches) :].reshape(2, -1)
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), (len(known), len(known)))
    return np.asarray(csgraph.connected_components(graph)[1][places[: len(patches)]])


def _numbered(classes: Sequence[Label | None]) -> Array:
    """A number above 0 for each feature's class, and 0 if it has none."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys([None, *classes]))}
    return np.array([numbers[label] for label in classes])


def _values(found: Sequence[Label | None]) -> tuple[int, ...]:
    """The classes' own numbers, if a map can hold them all."""
    own = [label for label in found if isinstance(label, int) and 0 < label <= MAX_CLASS_VALUE]
    return tuple(own if len(own) == len(found) else range(1, len(found) + 1))
