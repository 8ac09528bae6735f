"""What turned into what: both dates classified by one model."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from quantize._typing import Array
from quantize.cluster.fit import kmeans
from quantize.cluster.result import Model
from quantize.errors import InputError
from quantize.raster.changes.differences import Difference
from quantize.raster.changes.matching import FITTED_PIXELS, matched_scaling
from quantize.raster.changes.pair import PairSample
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Window
from quantize.raster.pixels.features import Features
from quantize.raster.pixels.sampling import thinned
from quantize.raster.scenes.bands import short_names
from quantize.raster.scenes.halos import HaloReader
from quantize.running.parallel import ordered_map
from quantize.support.csv_text import write_csv
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs


@dataclass(frozen=True, eq=False)
class FromTo:
    """Rows are the classes before and columns those after, from dark to bright."""

    pixels: Array
    hectares: Array | None
    means: Array  # (classes, bands), in the units of the first date
    bands: list[str]
    inputs: tuple[str, ...] = ()  # the files that it was made from, which it must not replace

    def rows(self) -> list[list[object]]:
        """With headings; in hectares, or in pixels if those are not known."""
        unit, values = (
            ("pixels", self.pixels)
            if self.hectares is None
            else ("hectares", self.hectares.round(4))
        )
        numbers = range(1, len(values) + 1)
        body: list[list[object]] = [
            [f"from {n}", *row] for n, row in zip(numbers, values.tolist(), strict=True)
        ]
        return [[unit, *(f"to {number}" for number in numbers)], *body]

    def mean_rows(self) -> list[list[object]]:
        """Each class's band means, with headings. They tell what the classes are."""
        rows: list[list[object]] = [[n, *row] for n, row in enumerate(self.means.tolist(), 1)]
        return [["class", *self.bands], *rows]

    def save(self, path: PathLike) -> None:
        """Write the table as CSV."""
        with guarding_inputs(*self.inputs):
            write_csv(path, self.rows())


def from_to_table(
    sample: PairSample, k: int, seed: int, difference: Difference, threshold: float
) -> FromTo:
    """The second date is first matched to the first, so that haze or gain moves no pixel.

    A pixel that the change map calls unchanged keeps its class, though noise may tip it over.
    """
    pair, values, count = sample.pair, sample.drawn.rows, sample.bands_before
    if len(pair.bands) != 2 * count:
        raise InputError("one model needs the same bands at both dates; choose them with --bands")
    scaling = matched_scaling(thinned(sample.unchanged, FITTED_PIXELS))
    result = kmeans(np.vstack(np.hsplit(scaling.apply(values), 2)).astype(np.float32), k, seed=seed)
    k, areas = len(result.centers), Areas.of(pair.grid)
    reader = HaloReader(pair, difference.halo)
    work = partial(
        _count_pairs, reader, Features(pair, scaling), result.model, difference, threshold, areas
    )
    totals = sum(ordered_map(work, reader.windows, portable=True), np.zeros(1))
    pixels, hectares = totals[:, 1:].reshape(2, k, k)
    # The centres, since a class such as a flood's water may be absent at the first date.
    means = result.centers * scaling.spreads[:count] + scaling.offsets[:count]
    bands = short_names(pair.dates[0].names)
    return FromTo(pixels.astype(np.int64), hectares if areas else None, means, bands, pair.files)


def _count_pairs(
    reader: HaloReader,
    features: Features,
    model: Model,
    difference: Difference,
    threshold: float,
    areas: Areas | None,
    window: Window,
) -> Array:
    (chip, own) = reader.read(window)
    k = len(model.centers)
    changed = difference(chip)[0][own].ravel() > threshold
    chip = chip.part(own)
    before, after = (
        model.label(d.reshape(len(d), -1).T, np.float32) for d in np.split(features(chip), 2)
    )
    pairs = (before * k + np.where(changed, after, before) + 1) * chip.valid.ravel()
    pixels = np.bincount(pairs, minlength=k * k + 1)
    return np.array([pixels, areas.by_label(window, pairs, pixels) if areas else pixels])
