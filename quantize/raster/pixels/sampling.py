"""Draw pixels from all over a scene, without reading all of a large one."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from quantize._typing import Array
from quantize.cluster.models.scaling import Scaling
from quantize.errors import InputError
from quantize.raster.geometry.grid import Window
from quantize.raster.scenes.chip import Chip
from quantize.raster.scenes.scene import Scene
from quantize.running.parallel import ordered_map

# A class that covers 0.1% of a scene has 100 pixels in the sample. Many bands make it smaller, to
# bound its memory.
SAMPLE_PIXELS, SAMPLE_VALUES = 100_000, 5_000_000
# A scene with fewer values is read whole; of a larger one, this many or this share.
WHOLE_VALUES, READ_SHARE = 24_000_000, 1 / 14
FIXED_SIDE = 512
GOLDEN = (math.sqrt(5) - 1) / 2

# Turns a chip into planes of the same size, along any leading axes.
Planes = Callable[[Chip], Array]


@dataclass(frozen=True, eq=False)
class Sampler:
    """Gives the same pixels each time it is asked."""

    scene: Scene
    windows: list[Window]
    stride: float

    @classmethod
    def of(cls, scene: Scene, share: float = 1) -> tuple["Sampler", Array]:
        """A sampler of about `share` of the usual number of pixels, and their stored values."""
        wanted = share * min(SAMPLE_PIXELS, SAMPLE_VALUES // len(scene.bands))
        values = scene.grid.height * scene.grid.width * len(scene.bands)
        # A fixed cut gives a scene the same sample whichever way its file is laid out.
        every = scene.windows(FIXED_SIDE if values <= WHOLE_VALUES else None)
        windows = _spread(every, max(READ_SHARE, WHOLE_VALUES / values))
        sampler = cls(scene, windows, max(1, sum(math.prod(w.shape) for w in windows) / wanted))
        rows = sampler.rows(stored_planes)
        if len(rows) < wanted / 4 and (sampler.stride > 1 or len(windows) < len(every)):
            # Most of it is masked, so find where the data is.
            counts = list(ordered_map(partial(_valid_count, scene), every, portable=True))
            windows = [window for window, count in zip(every, counts, strict=True) if count]
            sampler = cls(scene, windows, max(1, sum(counts) / wanted))
            rows = sampler.rows(stored_planes)
        return sampler, rows

    def rows(self, planes: Planes, halo: int = 0) -> Array:
        """A row for each pixel. `planes` sees `halo` more pixels on every side."""
        work = partial(pick, self.scene, planes, halo, self.stride)
        parts = list(ordered_map(work, self.windows, portable=True))
        return np.concatenate(parts) if parts else np.empty((0, len(self.scene.bands)))


@dataclass(frozen=True, eq=False)
class Sample:
    """Pixels from one scene, or from many tiles in proportion to their sizes."""

    samplers: list[Sampler]  # of the scenes that have data
    values: Array  # a row for each pixel, in the bands' own units
    _scaled: dict[int, tuple[Scaling, Array]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, scenes: Sequence[Scene]) -> "Sample":
        pixels = np.array([scene.grid.height * scene.grid.width for scene in scenes])
        shares = zip(scenes, pixels / pixels.sum(), strict=True)
        drawn = list(ordered_map(_sample, shares, portable=len(scenes) > 1))
        values = np.concatenate([sampler.scene.measurements(rows) for sampler, rows in drawn])
        return cls([sampler for sampler, rows in drawn if len(rows)], values)

    @property
    def scene(self) -> Scene:
        """The first scene, whose bands are those of all."""
        return self.samplers[0].scene

    def scaled(self, scaling: Scaling) -> Array:
        """The values under a scaling, which is applied only once."""
        if id(scaling) not in self._scaled:
            self._scaled[id(scaling)] = scaling, scaling.apply(self.values)
        return self._scaled[id(scaling)][1]

    def rows(self, planes: Callable[[Scene, Chip], Array], halo: int) -> Array:
        """Read the same pixels again, from planes that see `halo` more pixels on every side."""
        work, is_many = partial(_rows, planes, halo), len(self.samplers) > 1
        return np.concatenate(list(ordered_map(work, self.samplers, portable=is_many)))


def pick(scene: Scene, planes: Planes, halo: int, stride: float, window: Window) -> Array:
    """One valid pixel of each `stride` in a window."""
    wider = scene.grid.widened(window, halo)
    chip, own = scene.read(wider), window.within(wider)
    valid = chip.valid[own]
    is_full = valid.all()
    values = planes(chip)[..., *own]
    if is_full and stride == 1:
        return values.reshape(-1, valid.size).T
    places = _one_of_each(stride, int(np.count_nonzero(valid)), window)
    rows, columns = np.divmod(places if is_full else np.flatnonzero(valid)[places], valid.shape[1])
    return np.array([values[at][rows, columns] for at in np.ndindex(values.shape[:-2])]).T


def _one_of_each(stride: float, total: int, window: Window) -> Array:
    if stride == 1:
        return np.arange(total)
    rng = np.random.default_rng([window.rows.start, window.columns.start])
    count = min(total, int(total / stride + rng.random()))
    return ((np.arange(count) + rng.random(count)) * (total / max(count, 1))).astype(int)


def stored_planes(chip: Chip) -> Array:
    return chip.raw


def _sample(scene_and_share: tuple[Scene, float]) -> tuple[Sampler, Array]:
    scene, share = scene_and_share
    try:
        with closing(scene):
            return Sampler.of(scene, share)
    except InputError:
        if share == 1:
            raise
        # One damaged tile among many is reported when it is mapped.
        return Sampler(scene, [], 1), np.empty((0, len(scene.bands)))


def _rows(planes: Callable[[Scene, Chip], Array], halo: int, sampler: Sampler) -> Array:
    with closing(sampler.scene) as scene:
        return sampler.rows(partial(planes, scene), halo)


def _valid_count(scene: Scene, window: Window) -> int:
    return int(np.count_nonzero(scene.read(window).valid))


def _spread(windows: list[Window], share: float) -> list[Window]:
    """About that share of the windows, on a lattice that favours no row or column."""
    if share >= 1:
        return windows
    count = math.ceil(share * len(windows))
    across = sum(w.rows == windows[0].rows for w in windows)
    steps = np.arange(count) + 0.5
    rows = steps / count * (len(windows) // across)
    columns = steps * GOLDEN % 1 * across
    return [windows[at] for at in np.unique(rows.astype(int) * across + columns.astype(int))]


def thinned(values: Array, most: int) -> Array:
    """A view of evenly spaced rows."""
    return values[:: 1 + len(values) // most]
