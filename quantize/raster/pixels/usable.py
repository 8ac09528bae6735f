"""Sample the bands that say something, and explain a scene that has no pixel to give."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from quantize._typing import Array
from quantize.errors import InputError
from quantize.raster.pixels.gaps import SERIES_SHARE, Series, are_dates, fit_relations, is_series
from quantize.raster.pixels.sampling import Sample
from quantize.raster.scenes.bands import describe_names
from quantize.raster.scenes.quality import describe_clouds
from quantize.raster.scenes.scene import Scene
from quantize.support.phrases import phrase


def sample_scenes(scenes: Sequence[Scene], notes: list[str], *, keep_bands: bool) -> Sample:
    """A sample of one scene or many tiles. Unless `keep_bands`, empty and constant bands go.

    If they are a series with gaps, the sample is of `Series` that fill those.
    """
    sample = Sample.of(scenes)
    least = 0 if are_dates(scenes[0].names) else SERIES_SHARE * len(sample.values)
    if sample.drawn.incomplete > least and (series := _as_series(scenes, notes, keep_bands)):
        return Sample.of(series)
    if not sample.samplers and not keep_bands and (empty := empty_bands(scenes)):
        notes.append(describe_empty(empty))
        scenes = [scene.without_bands(empty) for scene in scenes]
        sample = Sample.of(scenes)
    if not sample.samplers:
        raise nothing_left(scenes[0])
    if keep_bands or not (constant := _constant_bands(sample.values, scenes[0].names, notes)):
        return sample
    return sample_scenes([s.without_bands(constant) for s in scenes], notes, keep_bands=True)


def _as_series(scenes: Sequence[Scene], notes: list[str], keep_bands: bool) -> list[Series]:
    """None of them, unless the gaps are those of a series. A date without data always goes."""
    rows = Sample.of([Series.around(scene) for scene in scenes]).values
    has_data = ~np.isnan(rows).all(axis=0)
    rows, names = rows[:, has_data], np.compress(has_data, scenes[0].names).tolist()
    if not names or not is_series(np.isnan(rows), names):
        return []
    if not has_data.all():
        notes.append(describe_empty([name for name in scenes[0].names if name not in names]))
    constant = [] if keep_bands else _constant_bands(rows, names, notes)
    rows, names = rows[:, ~np.isin(names, constant)], [n for n in names if n not in constant]
    notes.append(
        phrase(
            "The bands are a series with gaps: {share:.1%} of the values are missing, and are "
            "estimated from each pixel's other dates.",
            share=np.isnan(rows).mean(),
        )
    )
    relations = fit_relations(rows)
    return [Series.around(scene.with_bands(names), relations) for scene in scenes]


def _constant_bands(rows: Array, names: Sequence[str], notes: list[str]) -> list[str]:
    """None of them if all are."""
    is_constant = np.fmin.reduce(rows) == np.fmax.reduce(rows)
    if is_constant.all() or not is_constant.any():
        return []
    constant: list[str] = np.compress(is_constant, names).tolist()
    notes.append(phrase("Left out as constant: {bands}.", bands=describe_names(constant)))
    return constant


def empty_bands(scenes: Sequence[Scene]) -> list[str]:
    """The bands with no data where the masks keep any scene; none if that is true of all."""
    empty = list(scenes[0].names)
    for scene in scenes:
        with closing(scene):
            for window in scene.windows():
                causes = scene.read(window).causes
                kept = np.all([mask.keeps(window) for mask in scene.masks], axis=0)
                if not (empty := [n for n in empty if not np.any(kept & causes.get(n, True))]):
                    return []
    return empty if len(empty) < len(scenes[0].names) else []


def describe_empty(names: Sequence[str]) -> str:
    return phrase("Left out as empty: {bands}.", bands=describe_names(names))


def nothing_left(scene: Scene) -> InputError:
    """The error for a scene without a valid pixel. It names what alone removes them all."""
    with closing(scene):
        removed = sum((scene.read(window).removed() for window in scene.windows()), Counter[str]())
    pixels = scene.grid.height * scene.grid.width
    if clouds := describe_clouds(removed, pixels):
        return InputError(f"no clear pixel is left. {' '.join(clouds)}")
    causes = [name for name, count in removed.items() if count == pixels]
    if causes and not set(causes) >= set(scene.names):
        return InputError(f"no pixel holds data: all are removed by {', '.join(causes)}")
    return InputError("no pixel holds data in every band; check the nodata values and any mask")
