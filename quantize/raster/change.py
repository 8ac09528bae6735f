"""`detect_change`: where two dates differ."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from quantize.choices import CHANGE_METHODS
from quantize.cluster.fit import kmeans
from quantize.errors import require_choice, require_number, require_whole
from quantize.files import PathLike
from quantize.kernels.native import Array
from quantize.limits import MAX_SIGMA
from quantize.parallel import ordered_map, using_jobs
from quantize.raster import differences
from quantize.raster.areas import Areas
from quantize.raster.bands import SceneLike
from quantize.raster.census import Census, CensusTaker, Count
from quantize.raster.class_map import ClassMap, joined, stored
from quantize.raster.differences import Difference
from quantize.raster.from_to import FromTo, from_to_table
from quantize.raster.gdal import environment
from quantize.raster.geotiff import require_tiff, write_planes
from quantize.raster.grid import Window
from quantize.raster.legend import Legend
from quantize.raster.opening import Opening, on_cluster
from quantize.raster.pairing import Pair
from quantize.raster.sampling import Sampler, require_pixels
from quantize.raster.tiling import Tiling

LEGEND = Legend(("unchanged", "changed"), ("#e3e3dc", "#d7301f"), np.array([1, 2], np.uint8))
DEFAULT_SIGMA = {"irmad": 0.7, "cva": 0.7, "log-ratio": 1.2, "pca": 0.0}
# A change lies at least this many deviations above the magnitudes that noise gives. If hardly any
# pixels are surely above the noise, only those count.
NOISE_DEVIATIONS, SURE_DEVIATIONS, HARDLY_ANY = 2.5, 4.0, 0.005
# All magnitudes this far above the noise count the same, so that the largest do not set the bar.
CEILING_IN_FLOORS = 3
LEAST_FLOOR = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Change(ClassMap):
    """The result of `detect_change`: 1 is unchanged and 2 is changed."""

    method: str
    threshold: float
    pictures: tuple[Array, Array]  # each date as small RGBA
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
            unbounded = replace(self.difference, ceiling=np.inf)
            windows = tiling.windows
            yield from joined(
                windows,
                ordered_map(partial(_magnitude, tiling, unbounded), windows, portable=True),
                scene.grid.width,
            )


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
    window = None if window is None else require_whole("window", window, 16, 8192)
    notes: list[str] = []
    with using_jobs(jobs), on_cluster(client, before, after), environment():
        pair = Pair.open(before, after, Opening(**opening), align, notes)
        with closing(pair):
            sampler, raw = Sampler.of(pair)
            require_pixels(raw)
            values = pair.measurements(raw)
            count = len(pair.dates[0].bands)
            method = method or ("irmad" if min(count, len(pair.bands) - count) > 1 else "cva")
            sigma = (
                DEFAULT_SIGMA[method]
                if smooth is None
                else require_number("smooth", smooth, 0, MAX_SIGMA)
            )
            difference = _difference(method, sampler, values, count, sigma)
            if threshold is None:
                difference, threshold = _with_threshold(difference, sampler, notes)
            threshold = require_number("threshold", threshold, 0)
            table = (
                None if k is None else from_to_table(pair, values, k, seed, difference, threshold)
            )
            censuses = [Census(CensusTaker(date, 2, Areas.of(pair.grid))) for date in pair.dates]
            tiling = Tiling(pair, difference.halo, window)
            windows = tiling.windows

            def parts() -> Iterator[Array]:
                work = partial(
                    _label_and_count, tiling, difference, threshold, [c.taker for c in censuses]
                )
                for labels, counts in ordered_map(work, windows, portable=True):
                    for census, counted in zip(censuses, counts, strict=True):
                        census.add(counted)
                    yield labels

            store = stored(output, pair.grid, joined(windows, parts(), pair.grid.width), LEGEND)
    census = censuses[0]
    pictures = (censuses[0].picture(), censuses[1].picture())
    notes = [*dict.fromkeys(notes), *census.describe_removed()]
    return Change(
        *(pair.grid, LEGEND, store, census.pixels[1:], census.class_hectares(), tuple(notes)),
        *(method, threshold, pictures, table, difference),
    )


def _difference(
    method: str, sampler: Sampler, values: Array, count: int, sigma: float
) -> Difference:
    fit = {"irmad": differences.irmad, "log-ratio": differences.log_ratio}
    difference = fit.get(method, differences.change_vectors)(sampler.scene, values, count, sigma)
    return differences.with_patch_pattern(difference, sampler) if method == "pca" else difference


def _with_threshold(
    difference: Difference, sampler: Sampler, notes: list[str]
) -> tuple[Difference, float]:
    """Split the magnitudes by two-means, but never within the noise."""
    magnitudes = sampler.rows(difference, difference.halo).clip(0)
    # The 2/3 power of a noise vector's length is close to normal (Wilson and Hilferty). Its lower
    # half, which change does not reach, gives the deviation.
    low, middle = np.quantile(magnitudes ** (2 / 3), [0.16, 0.5])
    levels = (middle + np.array([NOISE_DEVIATIONS, SURE_DEVIATIONS]) * (middle - low)) ** 1.5
    least = max(LEAST_FLOOR, NOISE_DEVIATIONS * difference.rounding)
    floor, sure = np.maximum(levels, least).tolist()
    difference = replace(difference, ceiling=CEILING_IN_FLOORS * floor)
    if (magnitudes > sure).mean() < HARDLY_ANY:
        notes.append(
            "The dates differ little, so only pixels that stand out from the noise are marked."
        )
        return difference, sure
    magnitudes = sampler.rows(difference, difference.halo)
    return difference, max(
        floor, float(kmeans(magnitudes, 2, algorithm="fast", tol=0).centers.mean())
    )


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
