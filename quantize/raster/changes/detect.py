"""`detect_change`: where two dates differ."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from quantize._typing import Array
from quantize.errors import require_choice, require_number, require_whole
from quantize.raster.changes.differences import Difference, fit_difference
from quantize.raster.changes.from_to import from_to_table
from quantize.raster.changes.pair import Pair, sample_pair
from quantize.raster.changes.result import Change
from quantize.raster.changes.threshold import with_threshold
from quantize.raster.geometry.areas import Areas
from quantize.raster.geometry.grid import Window
from quantize.raster.io.gdal import environment
from quantize.raster.maps.class_map import joined, stored
from quantize.raster.maps.geotiff import check_tiff_output
from quantize.raster.maps.legend import Legend
from quantize.raster.maps.provenance import note_scenes, recorded
from quantize.raster.maps.statistics import ClassStatistics, WindowCounter, WindowCounts, counting
from quantize.raster.scenes.bands import BandsLike
from quantize.raster.scenes.halos import HaloReader, check_window
from quantize.raster.scenes.masks import MaskBits, MaskInversions, MasksLike, MaskValues, mask_rules
from quantize.raster.scenes.matching import paired_dates
from quantize.raster.scenes.opening import PixelOptions, on_cluster, open_scene
from quantize.raster.scenes.sources import SceneLike
from quantize.running.parallel import using_jobs
from quantize.support.choices import CHANGE_METHODS, ChangeMethod
from quantize.support.files import PathLike
from quantize.support.inputs import guarding_inputs
from quantize.support.limits import DEFAULT_SEED, FROM_TO_CLASSES, MAX_SIGMA

LEGEND = Legend(("unchanged", "changed"), ("#e3e3dc", "#d7301f"), np.array([1, 2], np.uint8))


class ChangeOptions(PixelOptions, total=False):
    """The options of `detect_change` that its verb hands on."""

    method: ChangeMethod | None
    smooth: float | None
    threshold: float | None
    align: bool
    k: int | None
    seed: int
    window: int | None


@recorded
def detect_change(
    before: SceneLike,
    after: SceneLike,
    *,
    method: ChangeMethod | None = None,
    smooth: float | None = None,
    threshold: float | None = None,
    align: bool = False,
    k: int | None = None,
    seed: int = DEFAULT_SEED,
    bands: BandsLike | None = None,
    nodata: float | None = None,
    keep_zeros: bool = False,
    keep_clouds: bool = False,
    mask: MasksLike | None = None,
    mask_values: MaskValues | None = None,
    mask_bits: MaskBits | None = None,
    invert_mask: MaskInversions = False,
    output: PathLike | None = None,
    window: int | None = None,
    client: Any = None,
    jobs: int | None = None,
) -> Change:
    """Map where two dates differ by more than gain, offset, noise, haze and a small shift.

    Parameters
    ----------
    before, after : path, list of paths, ndarray or xarray.DataArray
        The two dates, each a scene as for `classify`. Only their overlap is used.
    method : {"irmad", "cva", "log-ratio", "pca"}, optional
        How a pixel's difference is measured: by IR-MAD [1]_, the default for several bands; by
        change vectors, the default for one; by the log ratio, for radar; or by principal
        components of patches [2]_.
    smooth : float, optional
        The sigma, in pixels, of a blur of the differences. Each method has its own default.
    threshold : float, optional
        The magnitude above which a pixel has changed. By default, two-means splits the magnitudes.
    align : bool
        Resample the second date to the grid of the first, instead of refusing another grid.
    k : int, optional
        Also put both dates into so many classes, for a table of what turned into what.
    seed : int
        For the random choices in finding those classes.
    bands, nodata, keep_zeros, keep_clouds, mask, mask_values, mask_bits, invert_mask
        Which bands and pixels to use, as for `classify`.
    output, window, client, jobs
        Where the map goes and how the work is shared, as for `classify`.

    Returns
    -------
    Change
        The map, in which 1 is unchanged, 2 is changed and 0 is nodata.

    References
    ----------
    .. [1] A. A. Nielsen, "The regularized iteratively reweighted MAD method for change detection
       in multi- and hyperspectral data", IEEE Transactions on Image Processing 16 (2007).
    .. [2] T. Celik, "Unsupervised change detection in satellite images using principal component
       analysis and k-means clustering", IEEE Geoscience and Remote Sensing Letters 6 (2009).

    Examples
    --------
    >>> before = np.random.default_rng(0).random((3, 40, 40))
    >>> after = before.copy()
    >>> after[:, :10] += 5
    >>> detect_change(before, after, smooth=0).pixels.tolist()
    [1200, 400]
    """
    _check_method(method, smooth, threshold, k)
    check_window(window)
    masks, notes = mask_rules(mask, mask_values, invert_mask, mask_bits), list[str]()
    with using_jobs(jobs), guarding_inputs(), on_cluster(client, before, after), environment():
        dates = [
            open_scene(
                date,
                notes,
                bands=bands,
                nodata=nodata,
                keep_zeros=keep_zeros,
                keep_clouds=keep_clouds,
            )
            for date in (before, after)
        ]
        dates = paired_dates(dates, notes, keep_bands=bands is not None)
        pair = Pair.of_dates(dates, masks, notes, align=align)
        check_tiff_output(output)
        sample = sample_pair(pair, method, notes, keep_bands=bands is not None)
        with closing(pair := sample.pair):
            method = method or ("irmad" if min(len(d.bands) for d in pair.dates) > 1 else "cva")
            difference = fit_difference(method, sample, smooth)
            if threshold is None:
                difference, threshold = with_threshold(difference, sample, notes)
            table = from_to_table(sample, k, seed, difference, threshold) if k else None
            store, statistics = _map_change(pair, difference, threshold, window, output)
    return Change(
        grid=pair.grid,
        legend=LEGEND,
        store=store,
        pixels=statistics[0].pixels,
        hectares=statistics[0].hectares,
        notes=(
            *dict.fromkeys(filter(None, [sample.stability.doubt, *notes])),
            *statistics[0].describe_removed(),
        ),
        quicklooks=tuple(date.quicklook for date in statistics),
        inputs=pair.files,
        method=method,
        threshold=float(threshold),
        from_to=table,
        is_reliable=not sample.stability.doubt,
        difference=replace(
            difference, features=replace(difference.features, scene=pair.released())
        ),
    )


def _check_method(
    method: str | None, smooth: float | None, threshold: float | None, k: int | None
) -> None:
    if method is not None:
        require_choice("method", method, CHANGE_METHODS)
    if smooth is not None:
        require_number("smooth", smooth, 0, MAX_SIGMA)
    if threshold is not None:
        require_number("threshold", threshold, 0)
    if k is not None:
        require_whole("k", k, *FROM_TO_CLASSES)


def _map_change(
    pair: Pair,
    difference: Difference,
    threshold: float,
    window: int | None,
    output: PathLike | None,
) -> tuple[Array | Path, list[ClassStatistics]]:
    """The map, and its statistics at each date."""
    note_scenes(*pair.dates)
    areas = Areas.of(pair.grid)
    counters = [WindowCounter(date, len(LEGEND.names), areas) for date in pair.dates]
    statistics = list(map(ClassStatistics, counters))
    reader = HaloReader(pair, difference.halo, window)
    work = partial(_label_and_count, reader, difference, threshold, counters)
    strips = joined(reader.windows, counting(work, reader.windows, statistics), pair.grid.width)
    return stored(output, pair.grid, strips, LEGEND), statistics


def _label_and_count(
    reader: HaloReader,
    difference: Difference,
    threshold: float,
    counters: Sequence[WindowCounter],
    window: Window,
) -> tuple[Array, list[WindowCounts]]:
    chip, own = reader.read(window)
    labels = (((difference(chip)[0] > threshold) + np.uint8(1)) * chip.valid)[own]
    chip, count = chip.part(own), len(counters[0].scene.bands)
    dates = replace(chip, raw=chip.raw[:count]), replace(chip, raw=chip.raw[count:], causes={})
    return labels, [
        counter(window, date, labels) for counter, date in zip(counters, dates, strict=True)
    ]
