"""`sample`: a stratified random sample of a map's pixels, to be labelled."""

import json
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError, OptionError, require_choice, require_whole
from quantize.raster.assessing.strata import Strata, class_names, classes_in, open_map
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Grid
from quantize.raster.io.gdal import environment
from quantize.raster.maps.class_map import ClassMap
from quantize.raster.scenes.scene import Scene
from quantize.raster.scenes.sources import SceneLike
from quantize.running.parallel import using_jobs
from quantize.support.csv_text import write_csv
from quantize.support.files import PathLike, write_bytes
from quantize.support.inputs import guarding_inputs, protect
from quantize.support.limits import DEFAULT_SEED, MAX_SAMPLE_POINTS
from quantize.support.phrases import phrase

# Olofsson et al. advise 50 to 100 points for each rare class. A variance needs two.
RARE_CLASS_POINTS, FEWEST_POINTS = 50, 2
# Where pixels differ in area, each point is chosen by area from among this many.
CANDIDATES = 20
SUFFIXES = (".gpkg", ".geojson", ".csv")
STRATUM, STRATUM_PIXELS, STRATUM_HECTARES = "stratum", "stratum_px", "stratum_ha"


@dataclass(frozen=True, eq=False)
class ReferenceSample:
    """Pixels to label, in random order.

    Attributes
    ----------
    rows, columns : ndarray of shape (points,)
        The pixel of each point.
    values : ndarray of shape (points,)
        The map's value there, which is the point's stratum.
    notes : tuple of str
        What was left out or assumed.

    Examples
    --------
    >>> points = sample(np.repeat([[1, 2]], [990, 10], axis=1), 40)
    >>> [row["points"] for row in points.classes()]
    [30, 10]
    """

    grid: Grid
    rows: Array
    columns: Array
    values: Array
    strata: Strata
    names: dict[int, str]  # of the map's values, if it has any
    notes: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()  # the files that it was made from, which it must not replace

    def classes(self) -> list[dict[str, Any]]:
        """For each class of the map, its size and its number of points."""
        hectares, total = self.strata.hectares, sum(self.strata.pixels.values())
        return [
            {
                "class": value,
                "name": self.names.get(value, f"class {value}"),
                "pixels": pixels,
                "share": round(pixels / total, 6),
                "hectares": hectares and round(hectares[value], 6),
                "points": int(np.count_nonzero(self.values == value)),
            }
            for value, pixels in self.strata.pixels.items()
        ]

    def save(self, path: PathLike) -> None:
        """Write a GeoPackage, GeoJSON or CSV file of pixel centres, with an empty field "class"."""
        suffix, fields = sample_suffix(path), self._fields()
        centres = self.rows + 0.5, self.columns + 0.5
        with guarding_inputs(*self.inputs):
            if suffix == ".gpkg":
                _write_geopackage(path, np.array(self.grid.to_map(*centres)), self.grid, fields)
                return
            places = self.grid.to_earth(*centres).round(8).T.tolist()
            rows = list(zip(*(column.tolist() for column in fields.values()), strict=True))
            if suffix == ".csv":
                axes = ["longitude", "latitude"] if self.grid.place_crs else ["x", "y"]
                lines = ([*row, *place] for row, place in zip(rows, places, strict=True))
                write_csv(path, [[*fields, *axes], *lines])
            else:
                _write_geojson(path, places, [dict(zip(fields, row, strict=True)) for row in rows])

    def _fields(self) -> dict[str, Array]:
        """With the strata, the sample can also assess a later map, as of merged classes."""
        sizes = {STRATUM_PIXELS: self.strata.pixels, STRATUM_HECTARES: self.strata.hectares}
        return {
            "id": np.arange(1, len(self.values) + 1),
            "class": np.full(len(self.values), None),
            STRATUM: self.values,
            **{
                name: np.array([size[value] for value in self.values.tolist()]).round(6)
                for name, size in sizes.items()
                if size
            },
        }


def sample(
    class_map: ClassMap | SceneLike, n: int, *, seed: int = DEFAULT_SEED, jobs: int | None = None
) -> ReferenceSample:
    """Draw a stratified random sample of a map's pixels, to label and give to `assess`.

    Each class gets points in proportion to its area, but at least 50, as far as `n` allows [1]_.

    Parameters
    ----------
    class_map : Classification, Change, path, ndarray or xarray.DataArray
        The map, in which 0 is nodata.
    n : int
        The number of points.
    seed : int
        For the random choices.
    jobs : int, optional
        The number of threads; by default, one for each core.

    Returns
    -------
    ReferenceSample
        The points, which `save` writes.

    References
    ----------
    .. [1] P. Olofsson et al., "Good practices for estimating area and assessing accuracy of land
       change", Remote Sensing of Environment 148 (2014).

    Examples
    --------
    >>> sample(np.array([[1, 1, 2, 2, 0]]), 4).values.sum().item()
    6
    """
    require_whole("n", n, 1, MAX_SAMPLE_POINTS)
    rng, notes = np.random.default_rng(require_whole("seed", seed, 0)), list[str]()
    with using_jobs(jobs), environment(), closing(open_map(class_map, notes)) as scene:
        protect(*scene.files)
        strata = Strata.of(scene)
        counts = _allocated(strata, n, notes)
        values, rows, columns = rng.permutation(_drawn(scene, strata, counts, rng)).T
        names = dict(enumerate(class_names(class_map, scene), 1))
    return ReferenceSample(scene.grid, rows, columns, values, strata, names, (*notes,), scene.files)


def sample_suffix(path: PathLike) -> str:
    """Raises unless a sample can be written under this name."""
    return require_choice("the output's suffix", Path(path).suffix.lower(), SUFFIXES)


def _allocated(strata: Strata, n: int, notes: list[str]) -> dict[int, int]:
    """The points of each class: in proportion, but with a floor, and no more than its pixels."""
    if not strata.pixels:
        raise InputError("the map holds only nodata")
    pixels = np.array(list(strata.pixels.values()))
    sizes = np.array([strata.sizes[value] for value in strata.pixels], float)
    if n > pixels.sum():
        raise OptionError(f"the map has only {pixels.sum():,} pixels, so it has no {n:,} points")
    if n < (fewest := np.minimum(pixels, FEWEST_POINTS).sum()):
        raise OptionError(f"{len(pixels)} classes need at least {fewest} points")
    floor = next(f for f in range(RARE_CLASS_POINTS, 0, -1) if np.minimum(pixels, f).sum() <= n)
    if floor < RARE_CLASS_POINTS:
        notes.append(
            phrase(
                "Rare classes get only {floor} points each; "
                "with {wanted:,} in all, they get {least}.",
                floor=floor,
                wanted=np.minimum(pixels, RARE_CLASS_POINTS).sum(),
                least=RARE_CLASS_POINTS,
            )
        )
    counts = np.minimum(pixels, floor)
    while (left := n - counts.sum()) > 0:
        # Sainte-Laguë's rule, in steps that are too small to overshoot a class's share by much.
        neediest = np.where(counts < pixels, sizes / (counts + 0.5), -1).argmax()
        counts[neediest] += min(
            max(1, left // (100 * len(counts))), pixels[neediest] - counts[neediest]
        )
    return dict(zip(strata.pixels, counts.tolist(), strict=True))


def _drawn(scene: Scene, strata: Strata, counts: dict[int, int], rng: np.random.Generator) -> Array:
    """Rows of a value, a row and a column. Within a class, every hectare is equally likely."""
    areas = Areas.of(scene.grid)
    surplus = CANDIDATES if areas and areas.lattice.size > 1 else 1
    ranks = {
        value: rng.choice(pixels, min(pixels, surplus * counts[value]), replace=False)
        for value, pixels in strata.pixels.items()
    }
    chosen = []
    for value, places in _located(scene, strata, ranks).items():
        if areas and surplus > 1:
            waits = rng.exponential(size=len(places)) / areas.at(*places.T)
            places = places[waits.argsort()[: counts[value]]]
        chosen.append(np.column_stack([np.full(len(places), value), places]))
    return np.concatenate(chosen)


def _located(scene: Scene, strata: Strata, ranks: dict[int, Array]) -> dict[int, Array]:
    """The rows and columns of the pixels that have these ranks among those of their value."""
    found: dict[int, list[Array]] = {value: [] for value in ranks}
    for window, pixels in strata.strips:
        classes = None
        for value, count in pixels.items():
            if len(own := ranks[value][ranks[value] < count]):
                classes = classes_in(scene, window) if classes is None else classes
                rows, columns = np.divmod(np.flatnonzero(classes == value)[own], window.shape[1])
                found[value].append(np.column_stack([rows + window.rows.start, columns]))
            ranks = ranks | {value: ranks[value][ranks[value] >= count] - count}
    return {value: np.concatenate(parts) for value, parts in found.items()}


def _write_geopackage(path: PathLike, places: Array, grid: Grid, fields: dict[str, Array]) -> None:
    import shapely

    from quantize.raster.vectors.writing import write_geopackage

    write_geopackage(path, "sample", "Point", grid.place_crs, [(shapely.points(places.T), fields)])


def _write_geojson(path: PathLike, places: list[Any], properties: list[dict[str, Any]]) -> None:
    features = [
        {"type": "Feature", "properties": own, "geometry": {"type": "Point", "coordinates": place}}
        for place, own in zip(places, properties, strict=True)
    ]
    write_bytes(path, json.dumps({"type": "FeatureCollection", "features": features}).encode())
