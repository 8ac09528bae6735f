"""Draw pixels from all over a scene, without reading all of a large one."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import NamedTuple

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
# Around one sampled pixel in so many, a square is kept too, to show what lies side by side.
PIXELS_PER_PATCH, PATCH_SIDE = 100, 7
FEWEST_PATCHES = 600
FIXED_SIDE = 512
GOLDEN = (math.sqrt(5) - 1) / 2

# Turns a chip into planes of the same size, along any leading axes.
Planes = Callable[[Chip], Array]


class Drawn(NamedTuple):
    """Pixels and patches, with a column for each plane."""

    rows: Array
    patches: Array  # (patches, pixels, columns), in reading order; the centre stands in for nodata
    places: Array  # the row and column of each patch
    incomplete: float = 0  # about how many more rows there would be if one band were enough

    @classmethod
    def joined(cls, parts: Sequence["Drawn"]) -> "Drawn":
        rows, patches, places, incomplete = zip(*parts, strict=True)
        return cls(
            np.concatenate(rows), np.concatenate(patches), np.concatenate(places), sum(incomplete)
        )

    @classmethod
    def nothing(cls, columns: int) -> "Drawn":
        return cls(np.empty((0, columns)), np.empty((0, PATCH_SIDE**2, columns)), np.empty((0, 2)))

    def mapped(self, function: Callable[[Array], Array]) -> "Drawn":
        """With a function of rows applied to all the pixels."""
        flat = function(self.patches.reshape(-1, self.patches.shape[2]))
        patches = flat.reshape(*self.patches.shape[:2], flat.shape[1])
        return self._replace(rows=function(self.rows), patches=patches)


@dataclass(frozen=True, eq=False)
class Sampler:
    """Gives the same pixels each time it is asked."""

    scene: Scene
    windows: list[Window]
    stride: float
    patch_stride: float = math.inf

    @classmethod
    def of(cls, scene: Scene, share: float = 1) -> tuple["Sampler", Drawn]:
        """A sampler of about `share` of the usual number of pixels, and their stored values."""
        wanted = share * min(SAMPLE_PIXELS, SAMPLE_VALUES // len(scene.bands))
        patches = max(
            wanted / PIXELS_PER_PATCH, min(share * FEWEST_PATCHES, wanted / PATCH_SIDE**2)
        )

        def among(windows: list[Window], pixels: int) -> "Sampler":
            return cls(scene, windows, max(1, pixels / wanted), max(1, pixels / patches))

        values = scene.grid.height * scene.grid.width * len(scene.bands)
        # A fixed cut gives a scene the same sample whichever way its file is laid out.
        every = scene.windows(FIXED_SIDE if values <= WHOLE_VALUES else None)
        windows = _spread(every, max(READ_SHARE, WHOLE_VALUES / values))
        sampler = among(windows, sum(math.prod(window.shape) for window in windows))
        # The map of a large scene reads these very windows again. Tiles are too many to hold.
        is_reused = share == 1 and values > WHOLE_VALUES and type(scene) is Scene
        drawn = first = sampler.draw(stored_planes, keep=is_reused)
        if len(drawn.rows) < wanted / 4 and (sampler.stride > 1 or len(windows) < len(every)):
            # Most of it is masked, so find where the data is.
            counts = list(ordered_map(partial(_valid_count, scene), every, portable=True))
            windows = [window for window, count in zip(every, counts, strict=True) if count]
            sampler = among(windows, sum(counts))
            drawn = sampler.draw(stored_planes) if windows else first
        return sampler, drawn

    def draw(self, planes: Planes, halo: int = 0, keep: bool = False) -> Drawn:
        """The pixels and the patches. `planes` sees `halo` more pixels on every side."""
        work = partial(pick, self.scene, planes, halo, self.stride, self.patch_stride, keep=keep)
        return Drawn.joined(list(ordered_map(work, self.windows, portable=True)))

    def rows(self, planes: Planes, halo: int = 0) -> Array:
        """Only the pixels."""
        return replace(self, patch_stride=math.inf).draw(planes, halo).rows


@dataclass(frozen=True, eq=False)
class Sample:
    """Pixels from one scene, or from many tiles in proportion to their sizes."""

    samplers: list[Sampler]  # of the scenes that have data
    drawn: Drawn  # in the bands' own units
    _scaled: dict[int, tuple[Scaling, Array]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, scenes: Sequence[Scene]) -> "Sample":
        pixels = np.array([scene.grid.height * scene.grid.width for scene in scenes])
        shares = zip(scenes, pixels / pixels.sum(), strict=True)
        each = list(ordered_map(_sample, shares, portable=len(scenes) > 1))
        drawn = Drawn.joined([drawn.mapped(sampler.scene.measurements) for sampler, drawn in each])
        return cls([sampler for sampler, drawn in each if len(drawn.rows)], drawn)

    @property
    def values(self) -> Array:
        """A row for each pixel."""
        return self.drawn.rows

    @property
    def scene(self) -> Scene:
        """The first scene, whose bands are those of all."""
        return self.samplers[0].scene

    def scaled(self, scaling: Scaling) -> Array:
        """The values under a scaling, which is applied only once."""
        if id(scaling) not in self._scaled:
            self._scaled[id(scaling)] = scaling, scaling.apply(self.values)
        return self._scaled[id(scaling)][1]

    def draw(self, planes: Callable[[Scene, Chip], Array], halo: int) -> Drawn:
        """Read the same pixels again, from planes that see `halo` more pixels on every side."""
        work, is_many = partial(_draw, planes, halo), len(self.samplers) > 1
        return Drawn.joined(list(ordered_map(work, self.samplers, portable=is_many)))


def pick(
    scene: Scene,
    planes: Planes,
    halo: int,
    stride: float,
    patch_stride: float,
    window: Window,
    keep: bool = False,
) -> Drawn:
    """One valid pixel of each `stride` in a window, and a patch around one of each other stride."""
    wider = scene.grid.widened(window, halo)
    chip, own = scene.read(wider), window.within(wider)
    valid, values = chip.valid[own], planes(chip)[..., *own]
    total = int(np.count_nonzero(valid))
    if keep:
        scene.keep(wider, chip)

    def chosen(stride: float) -> tuple[Array, Array]:
        places = _one_of_each(stride, total, window)
        flat = places if total == valid.size else np.flatnonzero(valid)[places]
        return np.divmod(flat, valid.shape[1])

    def gathered(rows: Array, columns: Array) -> Array:
        each = [values[at][rows, columns] for at in np.ndindex(values.shape[:-2])]
        return np.moveaxis(np.array(each), 0, -1)

    is_all = total == valid.size and stride == 1
    rows = values.reshape(-1, valid.size).T if is_all else gathered(*chosen(stride))
    centers = np.array(chosen(patch_stride))
    patches = gathered(*_patches_around(centers[:, :, None], valid))
    places = centers.T + np.array([side.start for side in window])
    incomplete = 0 if total == valid.size else _count_with_a_band(chip, scene.names, own) - total
    return Drawn(rows, patches, places, incomplete / stride)


def _patches_around(centers: Array, valid: Array) -> tuple[Array, Array]:
    """A row of places for each patch."""
    steps = np.indices((PATCH_SIDE, PATCH_SIDE)).reshape(2, 1, -1) - PATCH_SIDE // 2
    places = (centers + steps).clip(0, np.reshape(valid.shape, (2, 1, 1)) - 1)
    rows, columns = np.where(valid[*places], places, centers)
    return rows, columns


def _count_with_a_band(chip: Chip, names: Sequence[str], own: Window) -> int:
    """The pixels that no mask removes, and that hold data in at least one band."""
    bands = [chip.causes[name] for name in names if name in chip.causes]
    masks = [mask for name, mask in chip.causes.items() if name not in names]
    masks += [reduce(np.logical_or, bands)] if len(bands) == len(names) else []
    return int(np.count_nonzero(reduce(np.logical_and, masks, np.ones_like(chip.valid))[own]))


def _one_of_each(stride: float, total: int, window: Window) -> Array:
    if stride == 1:
        return np.arange(total)
    rng = np.random.default_rng([window.rows.start, window.columns.start])
    count = min(total, int(total / stride + rng.random()))
    return ((np.arange(count) + rng.random(count)) * (total / max(count, 1))).astype(int)


def stored_planes(chip: Chip) -> Array:
    return chip.raw


def _sample(scene_and_share: tuple[Scene, float]) -> tuple[Sampler, Drawn]:
    scene, share = scene_and_share
    try:
        with closing(scene):
            return Sampler.of(scene, share)
    except InputError:
        if share == 1:
            raise
        # One damaged tile among many is reported when it is mapped.
        return Sampler(scene, [], 1), Drawn.nothing(len(scene.bands))


def _draw(planes: Callable[[Scene, Chip], Array], halo: int, sampler: Sampler) -> Drawn:
    with closing(sampler.scene) as scene:
        return sampler.draw(partial(planes, scene), halo)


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
