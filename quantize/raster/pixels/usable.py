"""Sample the bands that say something, and explain a scene that has no pixel to give."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from quantize.errors import InputError
from quantize.raster.pixels.sampling import Sample
from quantize.raster.scenes.bands import describe_names
from quantize.raster.scenes.quality import describe_clouds
from quantize.raster.scenes.scene import Scene
from quantize.support.phrases import phrase


def sample_scenes(scenes: Sequence[Scene], notes: list[str], *, keep_bands: bool) -> Sample:
    """A sample of one scene or many tiles. Unless `keep_bands`, empty and constant bands go."""
    sample = Sample.of(scenes)
    if not sample.samplers and not keep_bands and (empty := empty_bands(scenes)):
        notes.append(describe_empty(empty))
        scenes = [scene.without_bands(empty) for scene in scenes]
        sample = Sample.of(scenes)
    if not sample.samplers:
        raise nothing_left(scenes[0])
    is_constant = sample.values.min(axis=0) == sample.values.max(axis=0)
    if keep_bands or is_constant.all() or not is_constant.any():
        return sample
    constant = np.compress(is_constant, scenes[0].names).tolist()
    notes.append(phrase("Left out as constant: {bands}.", bands=describe_names(constant)))
    return sample_scenes([s.without_bands(constant) for s in scenes], notes, keep_bands=True)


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
