"""A series of dates with gaps: estimate what each pixel lacks from the dates that it has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from quantize._typing import Array
from quantize.cluster.models.gaussians import fit_gaussians
from quantize.cluster.models.saved import BandRelations
from quantize.kernels.bands import estimate_missing
from quantize.raster.geometry.grid import Window
from quantize.raster.pixels.sampling import thinned
from quantize.raster.scenes.chip import Chip
from quantize.raster.scenes.scene import Scene
from quantize.support.phrases import phrase

DATE = re.compile(r"(?:19|20)\d\d[-_./]?(?:0[1-9]|1[0-2])(?:[-_./]?[0-3]\d)?")
# The bands of one date differ in their nodata too, but only along the edges, or in one band.
SERIES_SHARE, FEWEST_DATES = 0.1, 4
ROUNDS, FITTED_PIXELS = 6, 8000
# Of each band's variance: keeps a date from being inferred from the noise of others.
NOISE_SHARE = 0.02
EVERY_DATE = phrase("every date")


@dataclass(frozen=True, eq=False, kw_only=True)
class Series(Scene):
    """A scene in which a pixel holds data if any band does. Without `relations`, gaps are NaN."""

    scene: Scene
    relations: BandRelations | None

    @classmethod
    def around(cls, scene: Scene, relations: BandRelations | None = None) -> "Series":
        return cls(
            scene.bands,
            scene.grid,
            other_files=scene.files,
            scene=scene,
            relations=relations,
            zero_is_nodata=scene.zero_is_nodata,
            quality=scene.quality,
        )

    def read(self, window: Window) -> Chip:
        chip = self.scene.read(window)
        raw, causes = chip.raw.astype(np.result_type(chip.raw, np.float32)), dict(chip.causes)
        for name, plane in zip(self.names, raw, strict=True):
            if name in causes:
                plane[~causes.pop(name)] = np.nan
        is_missing = np.isnan(raw)
        filled = Chip.of(raw, causes | {EVERY_DATE: ~is_missing.all(axis=0)})
        if self.relations and (gappy := filled.valid & ~chip.valid).any():
            rows = estimated(self.measurements(raw[:, gappy].T), self.relations)
            raw[:, gappy] = np.where(is_missing[:, gappy], self.as_stored(rows).T, raw[:, gappy])
        return filled

    def released(self) -> "Series":
        return replace(self, scene=self.scene.released())

    def close(self) -> None:
        self.scene.close()


def are_dates(names: Sequence[str]) -> bool:
    return len({found[0] for name in names if (found := DATE.search(name))}) > 1


def is_series(is_missing: Array, names: Sequence[str]) -> bool:
    """From rows of which bands a pixel lacks. No band is empty."""
    if are_dates(names):
        return bool(is_missing.any())
    others = np.delete(is_missing, is_missing.sum(axis=0).argmax(), axis=1)
    return len(names) >= FEWEST_DATES and bool(others.any(axis=1).mean() > SERIES_SHARE)


def fit_relations(rows: Array) -> BandRelations:
    """How the bands vary together, from rows with NaN, by estimating the gaps again and again."""
    means, spreads = np.nanmean(rows, axis=0), np.nanstd(rows, axis=0)
    spreads[spreads == 0] = 1
    scaled = (thinned(rows, FITTED_PIXELS) - means) / spreads
    filled, labels = np.nan_to_num(scaled), np.zeros(len(scaled), int)
    for _ in range(ROUNDS):
        fit = fit_gaussians(filled, labels, noise=NOISE_SHARE**0.5)
        # Unlike a library's inverse, this one rounds alike for any number of threads.
        whitening = fit.densities.whitening[0] * fit.densities.scales
        precision = np.einsum("ki,kj->ij", whitening, whitening)
        filled = estimated(scaled, BandRelations(fit.means[0], np.ones(len(means)), precision))
    return BandRelations(means + fit.means[0] * spreads, spreads, precision)


def estimated(rows: Array, relations: BandRelations) -> Array:
    """The rows with each NaN replaced by its most likely value."""
    steps, columns = np.subtract(rows, relations.means, order="C"), rows.shape[1]
    steps /= relations.spreads
    scratch = np.empty(columns, np.int64), np.empty((columns, columns + 1))
    estimate_missing(steps, relations.precision, *scratch)
    steps *= relations.spreads
    return np.add(steps, relations.means, out=steps)
