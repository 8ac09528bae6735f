"""`detect_change`: where two dates differ."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import require_choice, require_number
from quantize.raster.changes import differences
from quantize.raster.changes.differences import Difference
from quantize.raster.changes.from_to import FromTo, from_to_table
from quantize.raster.changes.pair import Pair
from quantize.raster.changes.threshold import with_threshold
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Window
from quantize.raster.io.gdal import environment
from quantize.raster.maps.class_map import ClassMap, joined, stored
from quantize.raster.maps.geotiff import require_tiff, write_planes
from quantize.raster.maps.legend import Legend
from quantize.raster.maps.statistics import Census, CensusTaker, Count
from quantize.raster.pixels.sampling import Sampler, nothing_left
from quantize.raster.scenes.bands import SceneLike
from quantize.raster.scenes.halos import Tiling, checked_window
from quantize.raster.scenes.opening import Opening, on_cluster
from quantize.running.parallel import ordered_map, using_jobs
from quantize.support.choices import CHANGE_METHODS
from quantize.support.files import PathLike
from quantize.support.limits import MAX_SIGMA

LEGEND = Legend(("unchanged", "changed"), ("#e3e3dc", "#d7301f"), np.array([1, 2], np.uint8))
DEFAULT_SIGMA = {"irmad": 0.7, "cva": 0.7, "log-ratio": 1.2, "pca": 0.0}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Change(ClassMap):
    """The result of `detect_change`: 1 is unchanged and 2 is changed."""

    method: str
    threshold: float
    from_to: FromTo | None
    difference: Difference

    def magnitude(self) -> Array:
        """How much each pixel differs; NaN for nodata. It reads the scenes again."""
        with environment():
            return np.concatenate(list(self._magnitudes()), axis=1)[0]

    def save_magnitude(self, path: PathLike) -> None:
        with environment():
            write_planes(path, self.grid, self._magnitudes(), ["magnitude"], np.float32, np.nan)

    def _magnitudes(self) -> Iterator[Array]:
        with closing(self.difference.features.scene) as scene:
            tiling = Tiling(scene, self.difference.halo)
            work = partial(_magnitude, tiling, replace(self.difference, ceiling=np.inf))
            parts = ordered_map(work, tiling.windows, portable=True)
            yield from joined(tiling.windows, parts, scene.grid.width)


def detect_change(
    before: SceneLike,
    after: SceneLike,
    *,
    method: str | None = None,
    smooth: float | None = None,
    threshold: float | None = None,
    align: bool = False,
    k: int | None = None,
    output: PathLike | None = None,
    window: int | None = None,
    seed: int = 0,
    client: Any = None,
    jobs: int | None = None,
    **opening: Any,
) -> Change:
    """Map where two dates differ by more than gain, offset and noise.

    `method` is irmad (the default for several bands), cva, log-ratio (for radar) or pca. The
    magnitudes are split by two-means unless a `threshold` is given. With `k`, both dates are also
    classified by one model for a from-to table. The input options are those of `classify`.
    """
    if method is not None:
        require_choice("method", method, CHANGE_METHODS)
    if output is not None:
        require_tiff(output)
    if smooth is not None:
        require_number("smooth", smooth, 0, MAX_SIGMA)
    if threshold is not None:
        threshold = require_number("threshold", threshold, 0)
    window, notes = checked_window(window), list[str]()
    with (
        using_jobs(jobs),
        on_cluster(client, before, after),
        environment(),
        closing(Pair.open(before, after, Opening(**opening), align, notes)) as pair,
    ):
        pair.require_other_file(output)
        sampler, raw = Sampler.of(pair)
        if not len(raw):
            raise nothing_left(pair)
        values, count = pair.measurements(raw), len(pair.dates[0].bands)
        method = method or ("irmad" if min(count, len(pair.bands) - count) > 1 else "cva")
        sigma = DEFAULT_SIGMA[method] if smooth is None else smooth
        difference = _difference(method, sampler, values, count, sigma)
        if threshold is None:
            difference, threshold = with_threshold(difference, sampler, notes)
        table = None if k is None else from_to_table(pair, values, k, seed, difference, threshold)
        store, censuses = _map(pair, difference, threshold, window, output)
    return Change(
        grid=pair.grid,
        legend=LEGEND,
        store=store,
        pixels=censuses[0].pixels[1:],
        hectares=censuses[0].class_hectares(),
        notes=(*dict.fromkeys(notes), *censuses[0].describe_removed()),
        glimpses=tuple(census.glimpse for census in censuses),
        method=method,
        threshold=threshold,
        from_to=table,
        difference=replace(
            difference, features=replace(difference.features, scene=pair.released())
        ),
    )


def _map(
    pair: Pair,
    difference: Difference,
    threshold: float,
    window: int | None,
    output: PathLike | None,
) -> tuple[Array | Path, list[Census]]:
    areas = Areas.of(pair.grid)
    takers = [CensusTaker(date, len(LEGEND.names), areas) for date in pair.dates]
    censuses = [Census(taker) for taker in takers]
    tiling = Tiling(pair, difference.halo, window)

    def parts() -> Iterator[Array]:
        work = partial(_label_and_count, tiling, difference, threshold, takers)
        for labels, counts in ordered_map(work, tiling.windows, portable=True):
            for census, count in zip(censuses, counts, strict=True):
                census.add(count)
            yield labels

    strips = joined(tiling.windows, parts(), pair.grid.width)
    return stored(output, pair.grid, strips, LEGEND), censuses


def _difference(
    method: str, sampler: Sampler, values: Array, count: int, sigma: float
) -> Difference:
    fit = {"irmad": differences.irmad, "log-ratio": differences.log_ratio}
    difference = fit.get(method, differences.change_vectors)(sampler, values, count, sigma)
    return differences.with_patch_pattern(difference, sampler) if method == "pca" else difference


def _magnitude(tiling: Tiling, difference: Difference, window: Window) -> Array:
    piece, own = tiling.read(window)
    return np.where(piece.valid, difference(piece), np.float32("nan"))[:, *own]


def _label_and_count(
    tiling: Tiling,
    difference: Difference,
    threshold: float,
    takers: list[CensusTaker],
    window: Window,
) -> tuple[Array, list[Count]]:
    piece, own = tiling.read(window)
    labels = (((difference(piece)[0] > threshold) + np.uint8(1)) * piece.valid)[own]
    piece = piece.part(own)
    count = len(takers[0].scene.bands)
    dates = replace(piece, raw=piece.raw[:count]), replace(piece, raw=piece.raw[count:], causes={})
    return labels, [
        taker.count(window, date, labels) for taker, date in zip(takers, dates, strict=True)
    ]
